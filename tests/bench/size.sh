#!/bin/bash
# The agent's size and cost on both boards, and how long it masks interrupts.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/bench.sh
. tests/bench/bench.sh

ROOTS=(__cyg_profile_func_{enter,exit} rts_hook_{core_start,thread_create,switch,idle,irq_enter,irq_exit,tick} rts_drain)
PARTS_OFF=(RTS_WITH_{TOTALS,FLIGHT,HEAP,SAMPLES,STACK_MARKS,COMMANDS,ELF_PROBES,COSTS,PORT_CHECK}"=0")

# link_smallest BOARD CORES prints the bytes of ROM, and of RAM beside the rings, of what the roots need.
link_smallest() {
    local ring_bytes=1024 flags sources
    local settings=(-s -f target/firmware.mk APP=target/demos/drone BOARD="$1" CORES="$2" MODES=trace HEAP=off RING="$ring_bytes")
    eval "flags=($(make "${settings[@]}" system-flags))"
    read -ra sources <<<"$(make "${settings[@]}" agent-sources)"
    arm-none-eabi-gcc "${flags[@]}" -w "${PARTS_OFF[@]/#/-D}" -mthumb -Os -ffreestanding -mgeneral-regs-only \
        "${sources[@]}" -nostdlib "${ROOTS[@]/#/-u}" -Wl,--gc-sections,-e,rts_drain,--unresolved-symbols=ignore-all,-z,noexecstack \
        -o "$WORK/smallest.elf"
    arm-none-eabi-size "$WORK/smallest.elf" | awk "NR == 2 { print \$1 + \$2, \$2 + \$3 - $2 * $ring_bytes }"
}

# masked_instructions MODE runs latency.c with the kit on a Cortex-M3.
masked_instructions() (
    rm -rf "$WORK/latency"
    "$RTSCOPE" kit "$WORK/latency/rtscope" >/dev/null
    cp tests/kit/rts_port.h "$WORK/latency/rtscope"
    cd "$WORK/latency"
    printf '%s\n' '#undef RTS_BOOT_MODE' "#define RTS_BOOT_MODE $1" '#define RTS_PORT_IS_CAUGHT(irq) ((irq) != 8)' >>rtscope/rts_config.h
    make -s -f "$OLDPWD/tests/kit/firmware.mk" RTSCOPE="$RTSCOPE" MAIN=../bench/latency/latency.c firmware.probed.elf
    "$RTSCOPE" record firmware.probed.elf --qemu -- qemu-system-arm -M mps2-an385 -semihosting -icount shift=6,sleep=off 2>/dev/null
)

mkdir -p "$WORK/agent"
cp tests/bench/probe_cost/* "$WORK/agent"
for board in virt mps2-an521; do
    heading "The agent on $board" ''
    read -r rom one_core <<<"$(link_smallest $board 1)"
    read -r _ two_cores <<<"$(link_smallest $board 2)"
    bound 'The smallest: bytes of ROM' "$rom" 3072
    bound 'Bytes of RAM for each core, beside its ring' $((two_cores - one_core)) 128
    figure 'Bytes of RAM that the cores share' $((2 * one_core - two_cores))
    for choice in 'compiler trace' 'elf trace' 'elf totals'; do
        read -r probes mode <<<"$choice"
        firmware agent BOARD=$board CORES=1 PROBES="$probes" MODE="$mode"
        read -r call context_switch <<<"$(record agent)"
        figure "Instructions for a call: $probes probes, $mode" "$call"
    done
    figure 'And for a switch in totals' "$context_switch"
done

heading 'Instructions with interrupts masked, at most' ''
for mode in trace totals; do
    longest=$(masked_instructions "RTS_MODE_${mode^^}")
    bound "In $mode mode" "$longest" 80
done
