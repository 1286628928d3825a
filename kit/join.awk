# Copies a file, with each line "@ PATH" replaced by that source and the headers that it includes.
# Each comes once, and the kit's own headers not at all.

function exists(path,    line, status) {
    if (path in is_copied)
        return 1
    status = (getline line < path)
    close(path)
    return status >= 0
}

function find(name, from,    folder) {
    folder = from
    sub(/[^\/]*$/, "", folder)
    if (exists(folder name))
        return folder name
    return exists(name) ? name : "target/arch/cortex-m/" name
}

function copy(path,    line, name) {
    if (path in is_copied)
        return
    if (!exists(path)) {
        print "join.awk: there is no " path > "/dev/stderr"
        exit 1
    }
    is_copied[path] = 1
    while ((getline line < path) > 0) {
        if (line !~ /^#include "/) {
            print line
            continue
        }
        name = line
        gsub(/^#include "|".*/, "", name)
        if (name !~ /^(rtscope(_hooks|_freertos)?|rts_port)\.h$/)
            copy(find(name, path))
    }
    close(path)
}

/^@ / { copy($2); next }
{ print }
