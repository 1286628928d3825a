#!/bin/bash
# The agent's cost in instructions, beside barectf's.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/bench.sh
. tests/bench/bench.sh

mkdir -p "$WORK"/{barectf,agent}
cp tests/bench/probe_cost/* "$WORK/agent"
cp tests/bench/probe_cost/{measure.c,subject.*} tests/bench/barectf/*.c "$WORK/barectf"
(cd "$WORK/barectf" && barectf generate "$OLDPWD/tests/bench/barectf/config.yaml")
peer_flags='-Wno-unused-function -finstrument-functions -finstrument-functions-exclude-file-list=barectf.c'
firmware barectf CORES=1 AGENT=off PROBES=none APP_CFLAGS="$PINNED_FLAGS $peer_flags"
read -r peer_call peer_switch <<<"$(run_bare barectf)"
firmware agent CORES=1 PROBES=compiler APP_CFLAGS="$PINNED_FLAGS"
read -r compiler_call agent_switch <<<"$(record agent)"

firmware agent CORES=1 APP_CFLAGS="$PINNED_FLAGS"
read -r elf_call _ <<<"$(record agent)"

flags="$PINNED_FLAGS -DCALLS=1000000"
workload one_core 62000
firmware one_core CORES=1 AGENT=off PROBES=none APP_CFLAGS="$flags"
read -r calls plain_ns <<<"$(run_bare one_core)"

heading 'On the target, in instructions' barectf
compare 'Compiler probe, per call' "$compiler_call" "$peer_call" 0.40
compare 'ELF probe, per call' "$elf_call" "$peer_call" 0.33
compare 'Context switch' "$agent_switch" "$peer_switch" 0.33

for probes in compiler elf; do
    firmware one_core CORES=1 PROBES=$probes APP_CFLAGS="$flags"
    read -r _ traced_ns <<<"$(record one_core --clock 62500000)"
    compare "Probe ($probes), drain and virtio driver, per call" \
        "$(calculate "($traced_ns - $plain_ns) / $calls")" "$peer_call" 0.85
    bound "Bytes on the wire ($probes), per call" \
        "$(calculate "$(ask one_core 'SELECT wire_bytes FROM runs') / $calls")" 4.0
done

for probes in compiler elf; do
    firmware agent CORES=1 PROBES=$probes MODE=totals APP_CFLAGS="$PINNED_FLAGS"
    read -r summed_call _ <<<"$(record agent)"
    compare "Probe ($probes) and sums, per call" "$summed_call" "$peer_call" 0.45
done
firmware one_core CORES=1 BAUD=115200 APP_CFLAGS="$flags"
read -r _ summed_ns <<<"$(record one_core --clock 62500000)"
compare 'The same on the seeded program, all included' "$(calculate "($summed_ns - $plain_ns) / $calls")" "$peer_call" 0.45
