#!/bin/bash
# What samples, counters and the heap cost, and how long their reports take.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/bench.sh
. tests/bench/bench.sh

# run NAME APP FLAGS [VARIABLE=value ...]
run() {
    make --silent firmware APP="tests/firmware/$2" OUT="$WORK/$1.elf" APP_CFLAGS="-O2 $3" "${@:4}"
    record "$1" --save-raw "$WORK/$1.raw" >/dev/null
}

agent_percent() {
    ask "$1" 'SELECT 100.0 * agent_ns / elapsed_ns FROM core_load'
}

# on_both WHAT PREFIX COMMAND [OPTION ...]
on_both() {
    printf '%-52s %10.1f %10.1f\n' "$1" \
        "$(calculate "1000 * $(seconds "$(report "$2_small" "${@:3}")")")" \
        "$(calculate "1000 * $(seconds "$(report "$2_large" "${@:3}")")")"
}

mkdir -p "$WORK"
heading 'Sampling at 1 kHz, percent of a core' ''
run sampled sampled '-DSCENARIO=shares -DROUNDS=10000' MODE=sample CORES=1
bound 'Shallow stacks' "$(agent_percent sampled)" 0.2
run sampled sampled '-DSCENARIO=library -DROUNDS=40000' MODE=sample CORES=1
bound 'Inside printf, with 1 KB of stack' "$(agent_percent sampled)" 0.2

for size in small:1 large:100; do
    times=${size#*:} size=${size%:*}
    run "sampled_$size" sampled "-DSCENARIO=library -DROUNDS=$((2000 * times))" MODE=sample SAMPLE_RATE=20000 CORES=1
    run "counted_$size" sampled "-DSCENARIO=shares -DROUNDS=$((200 * times))" COUNTERS=cycles,instructions CORES=1
    run "heap_$size" memory "-DSCENARIO=random_heap -DSTEPS=$((1000 * times))"
done
printf '\n%-52s %10s %10s\n' 'Reports, in ms' small 'x 100'
on_both samples sampled samples
on_both 'samples --by line' sampled samples --by line
on_both annotate sampled annotate _dtoa_r
on_both counters counted counters
on_both heap heap heap
on_both 'heap --interval' heap heap --interval 10ms
for kind in sampled heap; do
    printf '%-52s %10.1f %10.1f\n' "Resident MB while recording: $kind" \
        "$(resident_megabytes ${kind}_small "$(ingest ${kind}_small)")" \
        "$(resident_megabytes ${kind}_large "$(ingest ${kind}_large)")"
done
