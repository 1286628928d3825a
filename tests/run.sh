#!/bin/bash
# Runs test programs side by side, each of which speaks TAP, and ends with "N passed, N failed".
# A program may have settings of the environment before it.
set -uo pipefail

export LOGS=${BUILD:-build}/logs CMOCKA_MESSAGE_OUTPUT=tap G_SLICE=always-malloc
# The tests build the kernel and the agent under dozens of settings, most of which change few objects.
CCACHE_DIR=$(realpath -m "${BUILD:-build}/ccache")
export CCACHE_DIR PATH=/usr/lib/ccache:$PATH
rm -rf "$LOGS"
mkdir -p "$LOGS"

run_one() {
    local words start=$SECONDS
    read -ra words <<<"$1"
    local name=${words[*]##*/}
    local log=$LOGS/$name.log
    # A program that dies may have reported nothing.
    env "${words[@]}" >"$log" 2>&1 </dev/null || grep -q '^not ok' "$log" || echo "not ok - $1 ended badly" >>"$log"
    if grep -q '^not ok' "$log"; then
        printf '%s\n' "FAILED $name" "$(grep -v '^ok' "$log")"
    else
        echo "ok     $name: $(grep -c '^ok' "$log") in $((SECONDS - start)) s"
    fi
}
export -f run_one

# shellcheck disable=SC2016 # The inner shell expands it.
printf '%s\n' "$@" | xargs -P "$(nproc)" -d '\n' -n 1 bash -c 'run_one "$0"'

passed=$(cat "$LOGS"/*.log | grep -c '^ok')
failed=$(cat "$LOGS"/*.log | grep -c '^not ok')
echo "$passed passed, $failed failed"
test "$failed" -eq 0 -a "$passed" -gt 0
