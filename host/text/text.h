/* Numbers and names as people read them in a terminal. */
#ifndef TEXT_TEXT_H
#define TEXT_TEXT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Valid UTF-8 with all that could steer a terminal escaped, as \x1b or \u202e. */
void append_printable(GString *out, const char *text);
/* The same, but line ends and tabs stay. */
void append_printable_lines(GString *out, const char *text);
char *printable(const char *text);

char *hex_of(const void *bytes, size_t size);

/* 1,234,567 */
void append_count(GString *out, int64_t count);
/* Four digits and a unit: 12.35 ms. */
void append_duration(GString *out, int64_t ns);

/* As printf, for a sentence: %n is a name, which is made printable, %t a duration in ns, and %c a
 * count. */
void append_phrase(GString *out, const char *format, ...);

/* The columns that printable text takes. */
size_t character_width(gunichar character);
size_t text_width(const char *text);

/* The first if the locale can show it. */
const char *glyph(const char *unicode, const char *ascii);

#endif
