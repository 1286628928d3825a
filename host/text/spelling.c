#include "host/text/spelling.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_TYPED_BYTES = 100,
    /* One slip is forgiven for so many letters. */
    LETTERS_PER_SLIP = 3,
    MAX_SLIPS = 3,
};

static bool is_alike(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Letters added, left out, replaced or swapped with their neighbour. */
static size_t count_slips(const char *typed, size_t typed_bytes, const char *name,
                          size_t name_bytes)
{
    size_t rows[3][MAX_TYPED_BYTES + 1];
    for (size_t i = 0; i <= name_bytes; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        for (size_t k = 0; k <= typed_bytes; k++) {
            row[k] = i == 0 || k == 0 ? i + k
                                      : MIN(MIN(above[k], row[k - 1]) + 1,
                                            above[k - 1] + !is_alike(name[i - 1], typed[k - 1]));
            if (i > 1 && k > 1 && is_alike(name[i - 1], typed[k - 2]) &&
                is_alike(name[i - 2], typed[k - 1]))
                row[k] = MIN(row[k], two_above[k - 2] + 1);
        }
    }
    return rows[name_bytes % 3][typed_bytes];
}

/* A name that only holds what was typed comes after all with slips, and the shortest first. */
static size_t distance_between(const char *typed, const char *name)
{
    size_t typed_bytes = strlen(typed);
    /* C++ parameters may be left out. */
    size_t name_bytes = strchr(typed, '(') ? strlen(name) : strcspn(name, "(");
    size_t forgiven = MIN(typed_bytes / LETTERS_PER_SLIP, MAX_SLIPS);
    if (typed_bytes > MAX_TYPED_BYTES)
        return SIZE_MAX;
    size_t slips = MAX(name_bytes, typed_bytes) - MIN(name_bytes, typed_bytes) <= forgiven
                       ? count_slips(typed, typed_bytes, name, name_bytes)
                       : SIZE_MAX;
    if (slips <= forgiven)
        return slips;
    return forgiven > 0 && strcasestr(name, typed) ? MAX_SLIPS + name_bytes : SIZE_MAX;
}

char *spelling_hint(const char *typed, const GPtrArray *names)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    for (guint i = 0; i < names->len; i++) {
        size_t distance = distance_between(typed, names->pdata[i]);
        if (distance < least && strcmp(typed, names->pdata[i]) != 0) {
            least = distance;
            nearest = names->pdata[i];
        }
    }
    return nearest ? g_strdup_printf(" (did you mean %s?)", nearest) : g_strdup("");
}

char *spelling_choices(const char *typed, const GPtrArray *names)
{
    g_autofree char *hint = spelling_hint(typed, names);
    GString *advice = g_string_new(hint);
    for (guint i = 0; i < names->len; i++)
        g_string_append(g_string_append(advice, i ? ", " : "; choose one of "), names->pdata[i]);
    return g_string_free(advice, false);
}
