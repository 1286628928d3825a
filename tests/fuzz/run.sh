#!/bin/bash
# Runs every libFuzzer harness from real firmware as its seeds, and speaks TAP. With FUZZ_SECONDS
# each runs that long and keeps its corpus; otherwise briefly, from a fixed seed.
set -euo pipefail
BUILD=${BUILD:-build}
WORK=$BUILD/fuzz
export G_SLICE=always-malloc FUZZ_IMAGE=$WORK/trace.elf

make_seeds() {
    mkdir -p "$WORK"/seeds/{elf,instructions,decoder,commands}
    make -s firmware APP=tests/firmware/awkward OUT="$WORK/awkward.elf" PROBES=none RING=512 \
        APP_CFLAGS='-O2 -DSCENARIO=entries'
    # Small, so that most changes hit something that is read.
    arm-none-eabi-objcopy --remove-section={.debug_loclists,.debug_line_str,.debug_rnglists,.comment} \
        "$WORK/awkward.elf" "$WORK/seeds/elf/plain"
    arm-none-eabi-objcopy --strip-debug "$WORK/awkward.elf" "$WORK/seeds/elf/small"
    "$BUILD/rtscope" instrument "$WORK/seeds/elf/small" -o "$WORK/seeds/elf/probed" >/dev/null
    x86_64-linux-gnu-gcc -O2 -D_GNU_SOURCE tests/programs/{awkward.c,entries.S} -o "$WORK/seeds/elf/linux"
    arm-none-eabi-objcopy -O binary -j .text "$WORK/awkward.elf" "$WORK/text"
    printf '\xf7\xc1\x0d\0\6\0\0\0\0\0\3\x20\4\7\2\0\0abcd' >"$WORK/seeds/commands/stop"
    for mode in trace totals flight; do
        make -s firmware APP=tests/firmware/counts OUT="$WORK/$mode.elf" MODE=$mode CORES=2 RING=1024 SAMPLE_RATE=20000 \
            APP_CFLAGS='-O2 -DSCENARIO=four_busy_cores -DROUNDS=20 -Wl,--build-id=0x12345678' PROBES=compiler
        "$BUILD/rtscope" record "$WORK/$mode.elf" --qemu --db "$WORK/seeds.db" --save-raw "$WORK/seeds/decoder/$mode" 2>/dev/null
    done
    rm "$WORK/seeds.db"
    split -b 256 "$WORK/text" "$WORK/seeds/instructions/"
}

# fuzz NAME RUNS
fuzz() {
    local corpus=$WORK/corpus/$1 limits=(-max_total_time="${FUZZ_SECONDS:-0}")
    if [[ -z ${FUZZ_SECONDS:-} ]]; then
        limits=(-seed=1 -runs="$2")
        rm -rf "$corpus"
    fi
    mkdir -p "$corpus"
    if "$WORK/$1" "${limits[@]}" -timeout=20 -artifact_prefix="$WORK/$1-" "$corpus" "$WORK/seeds/$1" \
        >"$WORK/$1.log" 2>&1; then
        echo "ok - $1: $(tail -n 1 "$WORK/$1.log")"
    else
        echo "not ok - $1"
        tail -n 60 "$WORK/$1.log"
    fi
}

make_seeds
for harness in elf:200 instructions:30000 decoder:200 commands:100000; do
    if [[ ${harness%:*} == "${FUZZ:-${harness%:*}}" ]]; then
        fuzz "${harness%:*}" "${harness#*:}"
    fi
done
