#!/bin/bash
# Recording a Linux program, beside uftrace with -pg and with its dynamic patching.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/bench.sh
. tests/bench/bench.sh

# Prints the median of the time that passes, and the mean CPU time of all processes.
elapsed_and_cpu() {
    seconds "cd $WORK && $1" "rm -rf $WORK/linux.db* $WORK/linux.uftrace*" | tr '\n' ' '
    awk -F, 'NR == 2 { print $5 + $6 }' "$WORK/times.csv"
}

# added COMMAND prints both in ns for each call, beyond those of the plain program.
added() {
    local elapsed cpu
    read -r elapsed cpu < <(elapsed_and_cpu "$1")
    calculate "($elapsed - $plain_elapsed) * 1e9 / $calls, ($cpu - $plain_cpu) * 1e9 / $calls"
}

# measure TITLE ARGUMENT ... builds a program from those, and compares.
measure() {
    local ours_elapsed ours_cpu elapsed cpu peer
    cc -O2 -pthread "${@:2}" -o "$WORK/plain"
    cc -O2 -pthread -pg "${@:2}" -o "$WORK/with_pg"
    "$RTSCOPE" instrument "$WORK/plain" -o "$WORK/probed" --skip library:shared >/dev/null
    read -r plain_elapsed plain_cpu < <(elapsed_and_cpu ./plain)
    "$RTSCOPE" record "$WORK/probed" --exec --db "$WORK/linux.db" >/dev/null 2>&1
    calls=$(ask linux 'SELECT sum(calls) FROM functions')
    read -r ours_elapsed ours_cpu < <(added "$RTSCOPE record probed --exec --db linux.db")
    heading "$1, ns added to each of $calls calls" uftrace
    for peer in './with_pg:-pg' '-P . ./plain:dynamic patching'; do
        # A library that is already built has no -pg.
        [[ $peer != *-pg || $* != *-l:* ]] || continue
        read -r elapsed cpu < <(added "uftrace record --no-libcall -d linux.uftrace ${peer%:*}")
        compare "Elapsed, against ${peer#*:}" "$ours_elapsed" "$elapsed" 0.5
        compare "CPU time of program and host, against ${peer#*:}" "$ours_cpu" "$cpu" 0.5
    done
    compare 'Elapsed with the first report, against dynamic patching' "$ours_elapsed" \
        "$(calculate "$elapsed + $(seconds "uftrace report -d $WORK/linux.uftrace") * 1e9 / $calls")" 0.5
}

workload usual 62000
measure 'The seeded program' -DCALLS=10000000 -I"$WORK/usual" "$WORK/usual/generated.c" tests/bench/workload/linux_main.c
measure 'SQLite' -DROWS=25000 tests/programs/sqlite.c -l:libsqlite3.a -lm
measure 'One recursive function' tests/bench/recursion.c
rm -rf "$WORK"/linux.db* "$WORK"/linux.uftrace*
