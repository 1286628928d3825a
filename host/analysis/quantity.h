/* Numbers with units, as users type them. */
#ifndef ANALYSIS_QUANTITY_H
#define ANALYSIS_QUANTITY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct unit {
    const char *name;
    long double factor;
};

/* A decimal number and one of the units, in either case, with or without a space. Gives the unit's
 * index, or -1. */
int parse_quantity(const char *text, const struct unit *units, size_t count, long double *value);

/* A decimal number and ns, us, ms or s, in either case, with or without a space; or 0. */
bool parse_time(const char *text, int64_t *ns);

/* A whole number and the word. */
bool parse_instructions(const char *text, int64_t *count);

/* A number and %; gives the number. */
bool parse_percent(const char *text, double *percent);

#endif
