#include "host/analysis/lines.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

char **read_lines(const char *path, const char *what, GError **error)
{
    g_autofree char *text = NULL;
    size_t size;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &text, &size, &failure))
        return FAIL_NULL(error, "%s; name a file with %s on each line", failure->message, what);
    if (!g_utf8_validate(text, (gssize)size, NULL))
        return FAIL_NULL(error, "%s is not UTF-8 text; save it as that, with %s on each line", path,
                         what);
    char **lines = g_regex_split_simple(
        "\\R", text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0), 0,
        0);
    for (char **line = lines; *line; line++) {
        (*line)[strcspn(*line, "#")] = '\0';
        g_strstrip(*line);
    }
    return lines;
}
