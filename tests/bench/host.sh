#!/bin/bash
# The host tool on ten million calls, beside uftrace on the same program.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/bench.sh
. tests/bench/bench.sh

first_report_seconds() {
    seconds "$(ingest "$1") && $(report "$1" functions)" "rm -f $WORK/$1.db*"
}

window_seconds() {
    seconds "$(report "$1" functions --from 500ms --to 501ms)"
}

calls=$(capture usual 62000 10000000)
record_with_uftrace usual
peer=$(seconds "uftrace report -d $WORK/usual.uftrace")

heading 'On the host, in seconds' uftrace
compare 'Ingest and first report' "$(first_report_seconds usual)" "$peer" 0.4
compare 'A later report' "$(seconds "$(report usual functions)")" "$peer" 0.01
compare 'Call graph' "$(seconds "$(report usual graph)")" \
    "$(seconds "uftrace graph -d $WORK/usual.uftrace")" 0.1
compare 'An explanation' "$(seconds "$(report usual explain watcher)")" "$peer" 0.1
bound 'Bytes on disk, per call' "$(calculate "$(stat -c %s "$WORK/usual.db") / $calls")" 3.5
bound 'Resident MB while recording' "$(resident_megabytes usual "$(ingest usual)")" 32

capture wide 2850000 10000000 >/dev/null
record_with_uftrace wide
compare 'Ingest and first report, millions of paths' "$(first_report_seconds wide)" \
    "$(seconds "uftrace report -d $WORK/wide.uftrace")" 1
bound 'Resident MB, millions of paths' "$(resident_megabytes wide "$(ingest wide)")" 32

capture long 62000 100000000 >/dev/null
bound 'Resident MB, ten times the length' "$(resident_megabytes long "$(ingest long)")" 32
heading 'Ten times the length, in seconds' usual
compare 'A report on a window of 1 ms' "$(window_seconds long)" "$(window_seconds usual)" 1.5
compare 'An explanation' "$(seconds "$(report long explain watcher)")" \
    "$(seconds "$(report usual explain watcher)")" 1.5

# reports NAME DESCRIPTION
reports() {
    printf '%-28s' "$2"
    for command in summary functions threads load graph jobs locks irqs stat; do
        printf ' %10.1f' "$(calculate "1000 * $(seconds "$(report "$1" "$command")")")"
    done
    echo
}

live() {
    "$RTSCOPE" "$1" --db "$WORK/live.db"
}

VERBS=(status dump describe stop start reset)
verbs() {
    printf '%-28s' "$1"
    for verb in "${VERBS[@]}"; do
        local start=$EPOCHREALTIME
        if live "$verb" >/dev/null 2>&1; then
            printf ' %10.1f' "$(calculate "1000 * ($EPOCHREALTIME - $start)")"
        else
            printf ' %10s' refused
        fi
    done
    printf '\n\n'
}

# daemon NAME OPTION ... records that image into $WORK/live.db, in the background.
daemon() {
    rm -f "$WORK"/live.db*
    /usr/bin/time -f %M -o "$WORK/resident" "$RTSCOPE" daemon "$WORK/$1.elf" --db "$WORK/live.db" "${@:2}" >/dev/null 2>&1 &
    until live graph >/dev/null 2>&1; do sleep 0.1; done
}

printf '\n%-28s' 'Reports, in ms'
printf ' %10s' summary functions threads load graph jobs locks irqs stat
echo
make --silent firmware APP=target/demos/drone OUT="$WORK/demo.elf"
record demo >/dev/null
reports demo 'Small, finished'
reports long 'Large, finished'
firmware usual BAUD=115200 APP_CFLAGS="$PINNED_FLAGS -DCALLS=10000000"
record usual >/dev/null
reports usual 'Totals, finished'
make --silent firmware APP=tests/firmware/desk OUT="$WORK/desk.elf" APP_CFLAGS='-O2 -DSCENARIO=endless'
daemon desk --qemu
reports live 'Small, live'
printf '\n%-28s' 'The daemon, in ms'
printf ' %10s' "${VERBS[@]}"
echo
verbs 'Small, live'
live shutdown
wait

# Five boots of a hundred million calls each, which QEMU would need a quarter of an hour for.
rm -f "$WORK/line"
mkfifo "$WORK/line"
cat "$WORK"/long.raw{,,,,} >"$WORK/line" &
daemon long --input "$WORK/line" --keep-events 500MB
reports live 'Large, live'
while [[ $(live status) != *ended* ]]; do
    live summary >/dev/null
    live graph >/dev/null
done
live shutdown
wait
bound "Resident MB of the daemon over $(ask live 'SELECT 2 * sum(calls) FROM functions') events" \
    "$(calculate "$(cat "$WORK/resident") * 1024 / 1e6")" 32
rm -rf "$WORK"/live.db* "$WORK"/*.{raw,uftrace} "$WORK"/long.db
