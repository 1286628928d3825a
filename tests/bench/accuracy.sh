#!/bin/bash
# Mean self times beside the truth: the instructions that `emulate` counts in the image with no agent.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/bench.sh
. tests/bench/bench.sh

# keep TABLE DATABASE COMMAND [OPTION ...] puts that report into $WORK/errors.db.
keep() {
    "$RTSCOPE" "${@:3}" --db "$WORK/$2.db" --format csv >"$WORK/table.csv"
    sqlite3 "$WORK/errors.db" "DROP TABLE IF EXISTS $1" ".import --csv $WORK/table.csv $1"
}

# measure APP [VARIABLE=value ...]. What has no probe stays with its caller, in the truth too.
measure() {
    make --silent -j"$(nproc)" firmware APP="$1" OUT="$WORK/probed.elf" "${@:2}"
    make --silent -j"$(nproc)" firmware APP="$1" OUT="$WORK/truth.elf" "${@:2}" AGENT=off
    record probed >/dev/null
    ask probed 'SELECT DISTINCT symbol FROM functions' | tr -d '\r' | sort |
        comm -12 - <(arm-none-eabi-nm -j "$WORK/truth.elf" | sort) >"$WORK/probed.names"
    rm -f "$WORK"/truth.db*
    "$RTSCOPE" emulate "$WORK/truth.elf" --only "@$WORK/probed.names" --db "$WORK/truth.db" >/dev/null 2>&1
    keep truth truth functions
    keep corrected probed functions
    keep load probed load
    # Totals have no times as stamped, and the line has no room for samples.
    if [[ $* == *BAUD* ]]; then
        sqlite3 "$WORK/errors.db" 'DELETE FROM plain' 'DELETE FROM sampled'
    else
        keep plain probed functions --raw
        keep sampled probed samples
    fi
}

errors() {
    sqlite3 -column -header "$WORK/errors.db" ".read tests/bench/errors.sql" "$@"
}

made_up() {
    printf '\nMean self time and its errors, %s\n' "$*"
    measure tests/firmware/accuracy "$@"
    errors "SELECT name, round(truth) AS truth, printf('%+.2f%%', 100 * (corrected / truth - 1)) AS corrected,
        iif(plain, printf('%+.1f%%', 100 * (plain / truth - 1)), '') AS plain,
        iif(plain, printf('%+.1f%%', 100 * (sampled / truth - 1)), '') AS sampled,
        iif(is_met, 'met', 'MISSED') AS goal
        FROM means WHERE name GLOB 'run_[0-9]*' OR name = 'call_tiny' ORDER BY truth"
}

real() {
    printf '\nFunctions of %s with the same calls in both runs; errors summed over their time\n' "$*"
    measure "$@"
    errors "SELECT count(*) AS functions, sum(is_met) AS met,
        printf('%.2f%%', 100 * sum(calls * abs(corrected - truth)) / sum(calls * truth)) AS corrected,
        printf('%.1f%%', 100 * sum(calls * abs(plain - truth)) / sum(calls * truth)) AS plain,
        printf('%.1f%%', 100 * sum(calls * abs(sampled - truth)) / sum(calls * truth)) AS sampled FROM means" \
        "SELECT substr(name, 1, 40) AS missed, calls, round(truth, 1) AS truth, round(corrected, 1) AS corrected
        FROM means WHERE NOT is_met ORDER BY calls * abs(corrected - truth) DESC LIMIT 5"
}

mkdir -p "$WORK"
made_up CORES=1 SAMPLE_RATE=10000
made_up CORES=4 SAMPLE_RATE=10000
made_up CORES=1 BAUD=115200
made_up CORES=4 BAUD=115200
real target/demos/drone SAMPLE_RATE=10000
real tests/firmware/varied SAMPLE_RATE=10000
