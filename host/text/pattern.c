#include "host/text/pattern.h"

#include <fnmatch.h>
#include <glib.h>

#define FILE_PREFIX "file:"

/* The plain comparison is for names such as operator[]. */
static bool text_matches(const char *pattern, const char *text)
{
    return strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0;
}

static bool file_matches(const char *pattern, const char *file)
{
    for (const char *tail = file; tail; tail = strchr(tail, '/') ? strchr(tail, '/') + 1 : NULL)
        if (text_matches(pattern, tail))
            return true;
    return false;
}

bool pattern_is_for_files(const char *pattern)
{
    return g_str_has_prefix(pattern, FILE_PREFIX);
}

bool function_matches(const char *pattern, const char *name, const char *file)
{
    if (pattern_is_for_files(pattern))
        return file_matches(pattern + strlen(FILE_PREFIX), file);
    if (text_matches(pattern, name))
        return true;
    for (const char *open = strchr(name, '('); open; open = strchr(open + 1, '(')) {
        g_autofree char *bare = g_strndup(name, (size_t)(open - name));
        if (*bare && text_matches(pattern, bare))
            return true;
    }
    return false;
}
