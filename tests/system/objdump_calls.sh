#!/bin/bash
# Prints objdump's direct calls in an image, as the decimal addresses of caller and callee.
set -euo pipefail

{
    arm-none-eabi-readelf -sW "$1" | awk '$4 == "FUNC" && $7 != "UND" { print "function", $2, $3 }'
    arm-none-eabi-objdump -d --no-show-raw-insn "$1"
} | awk '
    function number(hex,    value, i) {
        for (i = 1; i <= length(hex); i++)
            value = value * 16 + index("0123456789abcdef", substr(hex, i, 1)) - 1
        return value
    }
    function even(hex) {
        return sprintf("%.0f", number(hex) - number(hex) % 2)
    }
    $1 == "function" && $3 >= size[even($2)] { size[even($2)] = $3 }
    $1 ~ /^[0-9a-f]+:$/ {
        here = even(substr($1, 1, length($1) - 1))
        if (here in size)
            caller = here
        # The second definition of a name keeps its code and loses its symbol.
        if (size[caller] > 0 && here - caller >= size[caller])
            next
        owner[here] = caller
        if ($2 ~ /^blx?(eq|ne|cs|cc|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?$/ && $4 ~ /^</)
            calls[caller, even($3)] = 1
    }
    END {
        for (call in calls) {
            split(call, ends, SUBSEP)
            # A call to a label inside the same function is no edge.
            if (ends[2] in owner && (owner[ends[2]] != ends[1] || ends[2] == ends[1]))
                print ends[1], owner[ends[2]]
        }
    }' | sort -u
