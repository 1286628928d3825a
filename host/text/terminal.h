/* What is done only for a person at a terminal: fitting its width, styles, and progress. */
#ifndef TEXT_TERMINAL_H
#define TEXT_TERMINAL_H

#include <stdio.h>

/* SIZE_MAX for a pipe or a file. */
size_t terminal_width(FILE *out);

enum style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_WARNING,
};

/* Plain for a pipe, a file or a dumb terminal, and under NO_COLOR. */
void print_styled_line(FILE *out, enum style style, const char *line);

/* The bytes of `text` that fit into `width` columns, up to a space if there is one. At least one
 * character. */
size_t fitting_bytes(const char *text, size_t width);

/* From column `indent`, where the cursor is, to the end of its last line. */
void print_wrapped(FILE *out, size_t indent, const char *text);

/* A line on standard error, which the next one replaces. Clear it before other output. */
void progress_show(const char *line);
void progress_clear(void);

#endif
