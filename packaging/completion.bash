# Completion of rtscope for bash.

_rtscope() {
    local word
    COMPREPLY=()
    # A name from a firmware may hold anything, so it is quoted and never expanded.
    while IFS= read -r word; do
        printf -v word %q "$word"
        COMPREPLY+=("$word")
    done < <("${1:-rtscope}" complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}

complete -o default -F _rtscope rtscope
