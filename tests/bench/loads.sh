#!/bin/bash
# Every report and export, once each, on loads of awkward shapes at three lengths.
# SHAPES and LENGTHS choose others.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/bench.sh
. tests/bench/bench.sh

read -ra lengths <<<"${LENGTHS:-10000 1000000 10000000}"
commands=(summary functions 'functions --by thread' 'functions --raw' 'functions --from 1ms --to 2ms' threads load
    'load --interval 10ms' graph 'graph --format csv' jobs 'explain worker' locks irqs marks heap 'replay --from 1ms' runs
    'diff run run' "check $WORK/rules" "sql 'SELECT count(*) FROM functions'" "sql 'SELECT count(*) FROM job_list'"
    "sql 'SELECT count(*) FROM calls'" "sql 'SELECT count(*) FROM slices'")
for format in html perfetto ctf pprof callgrind folded dot; do
    commands+=("export $format -o $WORK/exported.$format")
done

# Prints its milliseconds and megabytes.
measure() {
    local start=$EPOCHREALTIME
    if /usr/bin/time -f %M -o "$WORK/resident" sh -c "exec $1" >/dev/null 2>&1; then
        printf ' %9.0f %5.0f' "$(calculate "($EPOCHREALTIME - $start) * 1000")" "$(calculate "$(cat "$WORK/resident") / 1000")"
    else
        printf ' %15s' refused
    fi
}

# row TITLE FUNCTION ARGUMENT: the function prints the command for a run's name.
row() {
    printf '%-42.42s' "${1//$WORK\//}"
    for length in "${lengths[@]}"; do
        measure "$("$2" "$shape$length" "${@:3}")"
    done
    echo
}

through_daemon() {
    local options="--db $WORK/daemon.db"
    rm -f "$WORK"/daemon.db*
    echo "sh -c '$RTSCOPE daemon $WORK/$1.elf --input $WORK/$1.raw $options &" \
        "until $RTSCOPE status $options | grep -q ended; do sleep 0.02; done; $RTSCOPE shutdown $options; wait'"
}

through_shell() {
    echo "sqlite3 $WORK/$1.db '$(printf 'SELECT * FROM %s;' functions threads core_load edges)'"
}

mkdir -p "$WORK"
printf '%s\n' 'function * max <= 1000s' 'load * <= 100%' >"$WORK/rules"
for shape in ${SHAPES:-threads recursion switches locks paths}; do
    for length in "${lengths[@]}"; do
        if [[ $shape == paths ]]; then
            capture "$shape$length" 2850000 "$length" >/dev/null
        else
            ln -sfn "$PWD/tests/bench/loads" "$WORK/$shape$length"
            firmware "$shape$length" APP_CFLAGS="-O2 -DSHAPE=$shape -DROUNDS=$length"
            record "$shape$length" --save-raw "$WORK/$shape$length.raw"
        fi
        rm "$WORK/$shape$length.db"*
    done
    printf '\n%-42s' "$shape, in ms and MB" && printf ' %15s' "${lengths[@]}" && echo
    row 'record --input' ingest --run run
    row 'daemon --input, until shutdown' through_daemon
    row 'sqlite3, on four views' through_shell
    for command in "${commands[@]}"; do
        row "$command" report "$command"
    done
    rm -f "$WORK/$shape"[0-9]*.{db,raw}
done
rm -rf "$WORK"/exported.* "$WORK"/daemon.db*
