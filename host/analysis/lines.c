#include "host/analysis/lines.h"

#include <errno.h>
#include <stdio.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    MAX_BYTES = 16 << 20,
};

/* It may be a pipe, whose size shows only by reading. */
static GString *read_text(const char *path, const char *what, GError **error)
{
    FILE *file = fopen(path, "re");
    g_autoptr(GString) text = g_string_sized_new(MAX_BYTES + 1);
    g_string_set_size(text, file ? fread(text->str, 1, MAX_BYTES + 1, file) : 0);
    int cause = !file || ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (cause)
        return FAIL_NULL(error, "cannot read %s: %s; name a file with %s on each line", path,
                         g_strerror(cause), what);
    if (text->len > MAX_BYTES)
        return FAIL_NULL(error,
                         "%s is larger than 16 MiB, the limit; name a file with %s on each line",
                         path, what);
    return g_steal_pointer(&text);
}

char **read_lines(const char *path, const char *what, GError **error)
{
    g_autoptr(GString) text = read_text(path, what, error);
    if (!text)
        return NULL;
    if (!g_utf8_validate(text->str, (gssize)text->len, NULL))
        return FAIL_NULL(error, "%s is not UTF-8 text; save it as that, with %s on each line", path,
                         what);
    /* A CR before an LF is a trailing space, and one alone ends the line. */
    for (char *end = text->str; (end = strchr(end, '\r')); end++)
        *end = end[1] == '\n' ? ' ' : '\n';
    char **lines = g_strsplit_set(
        text->str + (g_str_has_prefix(text->str, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0),
        "\n", -1);
    for (char **line = lines; *line; line++) {
        (*line)[strcspn(*line, "#")] = '\0';
        g_strstrip(*line);
    }
    return lines;
}
