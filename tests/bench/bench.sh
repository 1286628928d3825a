# shellcheck shell=bash
# What the parts of the benchmark share. docs/performance.md has the method.

BUILD=${BUILD:-build}
RTSCOPE=$PWD/$BUILD/rtscope
WORK=$PWD/$BUILD/bench
BARE_QEMU='qemu-system-arm -M virt -cpu cortex-a15,cntfrq=1000000000 -nodefaults -display none -icount shift=0,sleep=off -serial stdio'
export PINNED_FLAGS='-O2 -marm -flto=auto'

# firmware NAME [VARIABLE=value ...] builds the folder $WORK/NAME into $WORK/NAME.elf.
firmware() {
    make --silent -j"$(nproc)" firmware APP="$WORK/$1" OUT="$WORK/$1.elf" "${@:2}"
}

# workload NAME PATHS makes that folder for the seeded program.
workload() {
    mkdir -p "$WORK/$1"
    "$BUILD/generate_workload" "$2" >"$WORK/$1/generated.c"
    cp tests/bench/workload/{workload.h,firmware_main.c} "$WORK/$1"
}

# Runs a one-core image with nothing attached, and prints its console.
run_bare() {
    $BARE_QEMU -kernel "$WORK/$1.elf" </dev/null
}

# record NAME [OPTION ...] records that image into a fresh $WORK/NAME.db, and prints its console.
record() {
    rm -f "$WORK/$1.db"*
    "$RTSCOPE" record "$WORK/$1.elf" --qemu --db "$WORK/$1.db" "${@:2}" 2>/dev/null
    test "$(ask "$1" 'SELECT complete FROM runs')" = 1
}

# capture NAME PATHS CALLS leaves NAME.raw and NAME.db, and prints the number of calls.
capture() {
    workload "$1" "$2"
    firmware "$1" PROBES=compiler APP_CFLAGS="$PINNED_FLAGS -DCALLS=$3"
    record "$1" --clock 62500000 --save-raw "$WORK/$1.raw" | cut -d' ' -f1
}

record_with_uftrace() {
    cc -O2 -pg -pthread -I"$WORK/$1" "$WORK/$1/generated.c" tests/bench/workload/linux_main.c \
        -o "$WORK/$1.linux"
    rm -rf "$WORK/$1.uftrace"
    (cd "$WORK" && uftrace record --no-libcall --no-event -d "$1.uftrace" "./$1.linux")
}

ask() {
    "$RTSCOPE" sql "$2" --db "$WORK/$1.db" --format csv | tail -n +2
}

# These two print a command.
ingest() {
    echo "$RTSCOPE record $WORK/$1.elf --input $WORK/$1.raw --db $WORK/$1.db ${*:2}"
}

report() {
    echo "$RTSCOPE ${*:2} --db $WORK/$1.db"
}

# resident_megabytes NAME COMMAND, which writes a fresh $WORK/NAME.db.
resident_megabytes() {
    rm -f "$WORK/$1.db"*
    peak_megabytes "$2"
}

peak_megabytes() {
    /usr/bin/time -f %M -o "$WORK/resident" sh -c "exec $1" >/dev/null 2>&1
    calculate "$(cat "$WORK/resident") * 1024 / 1e6"
}

calculate() {
    awk "BEGIN { print $1 }"
}

# seconds COMMAND [PREPARATION] gives the median of five runs.
seconds() {
    hyperfine --runs 5 --warmup 1 --prepare "${2:-true}" --export-csv "$WORK/times.csv" \
        --command-name timed "$1" >/dev/null 2>&1
    awk -F, 'NR == 2 { print $4 }' "$WORK/times.csv"
}

heading() {
    printf '\n%-52s %10s %10s %8s %8s\n' "$1" rtscope "$2" ratio goal
}

verdict() {
    calculate "($1) <= ($2) ? \"met\" : \"MISSED\""
}

# compare WHAT OURS THEIRS GOAL
compare() {
    local ratio
    ratio=$(calculate "$2 / $3")
    printf '%-52s %10.4g %10.4g %8.3f %8s  %s\n' "$1" "$2" "$3" "$ratio" "$4" "$(verdict "$ratio" "$4")"
}

figure() {
    printf '%-52s %10.4g\n' "$1" "$2"
}

# bound WHAT OURS GOAL
bound() {
    printf '%-52s %10.4g %10s %8s %8s  %s\n' "$1" "$2" '' '' "$3" "$(verdict "$2" "$3")"
}
