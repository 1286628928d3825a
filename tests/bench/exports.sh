#!/bin/bash
# The exports and the page on ten million calls, beside uftrace's. All write to /dev/null but ctf.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=tests/bench/bench.sh
. tests/bench/bench.sh

export_of() {
    report "$1" export "$2" -o "${3:-/dev/null}"
}

capture usual 62000 10000000 >/dev/null
record_with_uftrace usual
chrome=$(seconds "uftrace dump --chrome -d $WORK/usual.uftrace")
flames=$(seconds "uftrace dump --flame-graph -d $WORK/usual.uftrace")
graph=$(seconds "uftrace graph -d $WORK/usual.uftrace")

heading 'Exports, in seconds' uftrace
compare perfetto "$(seconds "$(export_of usual perfetto)")" "$chrome" 0.4
compare ctf "$(seconds "$(export_of usual ctf "$WORK/trace")")" "$chrome" 0.4
compare html "$(seconds "$(export_of usual html "$WORK/page.html")")" "$chrome" 0.4
for format in folded pprof; do
    compare $format "$(seconds "$(export_of usual $format)")" "$flames" 0.1
done
for format in dot callgrind; do
    compare $format "$(seconds "$(export_of usual $format)")" "$graph" 0.1
done

page=$(node tests/bench/page.mjs "$WORK/page.html")
bound 'MB of the page' "$(calculate "$(stat -c %s "$WORK/page.html") / 1e6")" 20
bound 'Seconds to open it' "${page% *}" 2
bound 'Milliseconds for a frame, while panning' "$(calculate "1000 / ${page#* }")" 33

capture short 62000 2000000 >/dev/null
heading 'Resident MB' 'a fifth'
for format in perfetto folded html; do
    compare $format "$(peak_megabytes "$(export_of usual $format)")" "$(peak_megabytes "$(export_of short $format)")" 1.5
done
rm -rf "$WORK"/{trace,*.raw,*.uftrace}
