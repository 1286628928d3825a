#!/bin/bash
# Probing an image of 20,000 functions, and its static graph, beside objdump -d.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/bench.sh
. tests/bench/bench.sh

# The whole C and C++ libraries, and as many copies of the seeded program as it takes.
workload large 62000
for copy in {1..23}; do
    printf '%s\n' "#define workload_roots roots_$copy" "#define workload_root_count count_$copy" \
        '#include "generated.c"' >"$WORK/large/copy_$copy.c"
done
touch "$WORK/large/empty.cpp"
firmware large PROBES=none APP_CFLAGS="-O2 -Wl,--no-gc-sections,--allow-multiple-definition \
    -Wl,--unresolved-symbols=ignore-all,--whole-archive,-lstdc++,-lm,-lc,--no-whole-archive"
image=$WORK/large.elf
functions=$("$RTSCOPE" instrument "$image" -o "$image.probed" --format csv | wc -l)
peer=$(seconds "arm-none-eabi-objdump -d $image")
heading "An image of $((functions - 1)) functions, in seconds" objdump
compare Instrumenting "$(seconds "$RTSCOPE instrument $image -o $image.probed")" "$peer" 0.5
compare 'The static graph' "$(seconds "$RTSCOPE graph --static $image --format csv")" "$peer" 0.5
compare 'Stack depths' "$(seconds "$RTSCOPE graph --static $image --stack --format csv")" "$peer" 0.5
