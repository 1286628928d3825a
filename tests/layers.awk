# Checks each #include against the table of folders, which is the first file.

function folder_of(path) {
    while (sub("/[^/]*$", "", path))
        if (path in is_folder)
            return path
    return "everyone"
}

function may_include(file, header,    from, to) {
    from = folder_of(file)
    to = folder_of(header)
    return from == to || to == "everyone" || (from, to) in is_allowed ||
        (from ~ /^host/ && (to == "protocol" || to == "host/text" || (to ~ /^host/ && (from, "host") in is_allowed)))
}

BEGIN {
    for (i = 2; i < ARGC; i++) {
        name = ARGV[i]
        sub(".*/", "", name)
        paths_of[name] = paths_of[name] " " ARGV[i]
    }
}

FNR == NR && /^\| [a-z\/-]+\/ \|/ {
    split($0, cells, / *\| */)
    sub("/$", "", cells[2])
    is_folder[cells[2]]
    for (count = split(cells[4], others, /\/(, )?$|\/, /); count > 0; count--)
        is_allowed[cells[2], others[count]]
}

FNR != NR && FNR == 1 && folder_of(FILENAME) == "everyone" && FILENAME !~ /^host\/[^\/]*\.h$/ {
    print FILENAME ": its folder has no row"
    has_failed = 1
}

# Firmware names a header alone, and the build chooses the folder. One that is not ours is a user's.
FNR != NR && /^#include "/ {
    split($0, parts, "\"")
    count = split(parts[2] ~ /\// ? parts[2] : paths_of[parts[2]], headers, " ")
    is_fine = count == 0
    for (; count > 0; count--)
        is_fine = is_fine || (parts[2] ~ /\// || headers[count] !~ /^host/) && may_include(FILENAME, headers[count])
    if (!is_fine) {
        print FILENAME ":" FNR ": " folder_of(FILENAME) "/ may not include " parts[2]
        has_failed = 1
    }
}

END {
    exit has_failed
}
