#!/bin/bash
# Tracing with no agent, beside plain QEMU on the same image.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/bench.sh
. tests/bench/bench.sh

emulation() {
    echo "$RTSCOPE emulate $WORK/$1.elf --db $WORK/$1.db ${*:2}"
}

# beside_qemu WHAT NAME [OPTION ...]
beside_qemu() {
    compare "$1" "$(seconds "$(emulation "${@:2}")" "rm -f $WORK/$2.db*")" \
        "$(seconds "$BARE_QEMU -smp 4 -kernel $WORK/$2.elf")" 3
}

heading 'With no agent, in seconds' QEMU
make --silent firmware APP=tests/firmware/sampled OUT="$WORK/loops.elf" AGENT=off APP_CFLAGS='-O2 -DSCENARIO=four_cores -DROUNDS=10000'
beside_qemu 'Tight loops' loops
make --silent firmware APP=tests/firmware/sampled OUT="$WORK/library.elf" AGENT=off APP_CFLAGS='-O2 -DSCENARIO=library -DROUNDS=40000'
beside_qemu 'printf, qsort and strtod' library
workload seeded 62000
firmware seeded AGENT=off APP_CFLAGS="$PINNED_FLAGS -DCALLS=10000000"
beside_qemu 'The seeded program, ten million calls' seeded
beside_qemu 'The same, with one function chosen' seeded --only main
heading 'Resident MB of the largest process' QEMU
for calls in 10000000 100000000; do
    firmware seeded AGENT=off APP_CFLAGS="$PINNED_FLAGS -DCALLS=$calls"
    printf '%-52s %10.1f %10.1f\n' "$calls calls" "$(resident_megabytes seeded "$(emulation seeded)")" \
        "$(resident_megabytes seeded "$BARE_QEMU -smp 4 -kernel $WORK/seeded.elf")"
done
rm -f "$WORK"/seeded.db*
