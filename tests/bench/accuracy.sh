#!/bin/bash
# Mean self time beside the instructions that each function has, corrected and as stamped.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/bench.sh
. tests/bench/bench.sh

# mean FUNCTION [OPTION ...]
mean() {
    "$RTSCOPE" functions --function "$@" --db "$WORK/accuracy.db" --format csv |
        awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i } NR == 2 { print $at["self_ns"] / $at["calls"] }'
}

# table CORES [VARIABLE=value ...]
table() {
    make --silent firmware APP=tests/firmware/accuracy OUT="$WORK/accuracy.elf" CORES="$1" "${@:2}"
    record accuracy
    printf '\n%-40s %10s %12s %8s %12s\n' "Mean self time in ns, CORES=$*" truth corrected error 'plain error'
    for subject in run_{5:5,20:20,100:100,1000:1000,100000:100000} call_tiny:$((3000000 / $1 + 3)); do
        local name=${subject%:*} truth=${subject#*:} corrected plain
        corrected=$(mean "$name")
        # Totals have no times as stamped.
        plain=$(mean "$name" --raw 2>/dev/null) || plain=
        printf '%-40s %10d %12.2f %7.2f%% %12s  %s\n' "$name" "$truth" "$corrected" \
            "$(calculate "100 * ($corrected / $truth - 1)")" "${plain:+$(calculate "int(1000 * ($plain / $truth - 1)) / 10")%}" \
            "$(verdict "($corrected - $truth) ^ 2" "($truth > 400 ? $truth / 100 : 4) ^ 2")"
    done
}

mkdir -p "$WORK"
table 1
table 4
table 1 BAUD=115200
table 4 BAUD=115200
