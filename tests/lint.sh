#!/bin/bash
# The linters, as TAP. The compiler's -Wall -Wextra -Werror is part of every build.
set -uo pipefail
BUILD=${BUILD:-build}

check() {
    local output
    if output=$("$1" 2>&1); then
        echo "ok - $1"
    else
        printf '%s\n' "not ok - $1" "$output"
    fi
}

c_files() {
    find "$@" -name '*.[ch]' -o -name '*.cpp'
}

formatting() {
    c_files boards host kernel-hooks kit protocol target tests | xargs clang-format --dry-run --Werror
}

includes() {
    find boards host kernel-hooks kit protocol target -name '*.[chS]' -print0 | xargs -0 awk -f tests/layers.awk docs/architecture.md
}

shell_scripts() {
    find quickstart .ci/run packaging tests -type f \( -name '*.sh' -o -name quickstart -o -name run \) -print0 |
        xargs -0 shellcheck -x && shellcheck --shell=bash packaging/completion.bash && zsh -n packaging/completion.zsh
}

# The analyzer's budget for a function: by default that of its shallow mode, which takes half the time.
ANALYZER=(-Xclang -analyzer-config -Xclang max-nodes=75000)
[[ -z ${SLOW:-} ]] || ANALYZER=()

# tidy FLAG... checks the files that standard input names.
tidy() {
    xargs -P "$(nproc)" -I{} clang-tidy --quiet {} -- "${ANALYZER[@]}" "$@" 2>&1 | sed '/warnings* generated/d'
}

host_code() {
    local flags
    read -ra flags <<<"$(make -s host-flags)"
    { find host protocol tests/{support,system,unit,fuzz,programs} -name '*.c' && ls tests/bench/*.c tests/bench/*/linux_main.c; } |
        tidy "${flags[@]}"
}

# Clang spells some of GCC's options otherwise, and needs to be told where newlib is.
BARE_METAL=(--target=arm-none-eabi -ffreestanding -Wno-unknown-attributes -Wno-unknown-pragmas -Wno-missing-prototypes
    -idirafter /usr/include/newlib)
CORTEX_M=(boards/mps2-an521 target/arch/{armv8m,cortex-m} kernel-hooks/freertos tests/bench/latency)

virt_code() {
    local flags headers=$BUILD/lint
    mkdir -p "$headers"
    barectf generate --code-dir="$headers" --headers-dir="$headers" --metadata-dir="$headers" \
        tests/bench/barectf/config.yaml || return
    eval "flags=($(make -s -f target/firmware.mk APP=target/demos/drone system-flags))"
    flags=("${flags[@]/-march=*/-mcpu=cortex-a15}" "${BARE_METAL[@]}" -isystem "$headers" -Itests/bench/probe_cost)
    find boards kernel-hooks target tests/firmware tests/bench/*/ -name '*.c' ! -path '*linux*' |
        grep -vF "${CORTEX_M[@]/#/-e}" | tidy "${flags[@]}" || return
    local library
    library=$(echo /usr/include/newlib/c++/*)
    find tests/firmware -name '*.cpp' | tidy -isystem "$library" -isystem "$library/arm-none-eabi" \
        "${flags[@]/-std=*/-std=gnu++17}"
}

an521_code() {
    local flags
    eval "flags=($(make -s -f target/firmware.mk APP=target/demos/drone BOARD=mps2-an521 system-flags))"
    find boards/mps2-an521 target/arch/{armv8m,cortex-m} -name '*.c' ! -name start.c ! -name atomics.c |
        tidy "${flags[@]}" "${BARE_METAL[@]}"
}

linux_code() {
    local flags
    eval "flags=($(make -s -f target/firmware.mk APP=target/demos/drone BOARD=linux system-flags))"
    find target/{agent,arch}/linux -name '*.c' | tidy "${flags[@]}" --target=x86_64-linux-gnu -mfsgsbase -Wno-unknown-attributes -Wno-unknown-pragmas -Wno-missing-prototypes &&
        echo tests/programs/throws.cpp | tidy -std=gnu++17 -Wall -Wextra -Werror
}

# What is built only with the kit.
kit_code() {
    local flags=("${BARE_METAL[@]}" -I. -Itests/kit -Ikernel-hooks{,/freertos} -Itarget/{agent/include,arch/cortex-m}
        -DRTS_CORES=1 -DRTS_WITH_FREERTOS=1 -DRTS_FREERTOS_{TASKS,QUEUES}"=8" -DRTS_CALL_DEPTH=16 -DSCENARIO=counts -DBUS_TYPE=1)
    find target/arch/cortex-m/start.c kernel-hooks/freertos tests/kit tests/bench/latency -name '*.c' |
        tidy -mcpu=cortex-m3 "${flags[@]}" &&
        echo target/arch/cortex-m/atomics.c | tidy -mcpu=cortex-m0 -DMICROBIT "${flags[@]}"
}

page_scripts() {
    npx prettier --log-level warn --check '{host,tests}/**/*.{js,mjs,css}' ./*.mjs && npx eslint host tests && npx tsc -p host/web
}

protocol_page() {
    diff <("$BUILD/print_tables") <(sed -n '/^| Type | Record/,/^$/p' docs/protocol.md | sed '/^$/d')
}

for linter in formatting includes shell_scripts host_code virt_code an521_code linux_code kit_code page_scripts protocol_page; do
    check "$linter"
done
