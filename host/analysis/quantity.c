#include "host/analysis/quantity.h"

#include <glib.h>
#include <stdlib.h>

#define MAX_QUANTITY 2e18L

int parse_quantity(const char *text, const struct unit *units, size_t count, long double *value)
{
    size_t digits = strspn(text, "0123456789.");
    g_autofree char *number = g_strndup(text, digits);
    g_autofree char *unit = g_strstrip(g_strdup(text + digits));
    char *end;
    *value = strtold(number, &end);
    for (size_t i = 0; i < count && end != number && !*end; i++) {
        if (g_ascii_strcasecmp(unit, units[i].name) == 0 &&
            *value * units[i].factor <= MAX_QUANTITY) {
            *value *= units[i].factor;
            return (int)i;
        }
    }
    return -1;
}

bool parse_time(const char *text, int64_t *ns)
{
    static const struct unit units[] = {{"", 1},      {"ns", 1},    {"us", 1e3L}, {"µs", 1e3L},
                                        {"μs", 1e3L}, {"ms", 1e6L}, {"s", 1e9L}};
    long double value;
    int unit = parse_quantity(text, units, G_N_ELEMENTS(units), &value);
    *ns = unit > 0 ? (int64_t)(value + 0.5L) : 0;
    return unit > 0 || (unit == 0 && value == 0);
}

bool parse_instructions(const char *text, int64_t *count)
{
    static const struct unit units[] = {{"instructions", 1}, {"instruction", 1}};
    long double value;
    /* 1.000 is a thousand to half the world. */
    bool is_read =
        !strchr(text, '.') && parse_quantity(text, units, G_N_ELEMENTS(units), &value) >= 0;
    *count = is_read ? (int64_t)value : 0;
    return is_read;
}

bool parse_percent(const char *text, double *percent)
{
    long double value;
    bool is_read = parse_quantity(text, &(struct unit){"%", 1}, 1, &value) == 0;
    *percent = (double)value;
    return is_read;
}
