/* RFC 4180 with a header, and empty cells for null. */
#include <inttypes.h>

#include "host/report/table.h"
#include "host/text/text.h"

static void append_text(GString *line, const char *text)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    /* A spreadsheet would run it as a formula. */
    if (*text && strchr("=+-@\t", *text))
        g_string_append_c(cell, '\'');
    append_printable_lines(cell, text);
    if (strpbrk(cell->str, ",;\"\n\t")) {
        g_string_replace(cell, "\"", "\"\"", 0);
        g_string_append_printf(line, "\"%s\"", cell->str);
    } else {
        g_string_append(line, cell->str);
    }
}

static void append_value(GString *line, enum column_type type, const struct value *value)
{
    if (value->type == VALUE_INTEGER && type == COLUMN_BOOLEAN) {
        g_string_append(line, value->integer ? "true" : "false");
    } else if (value->type == VALUE_INTEGER) {
        g_string_append_printf(line, "%" PRId64, value->integer);
    } else if (value->type == VALUE_REAL) {
        g_string_append_printf(line, "%.15g", value->real);
    } else if (value->type == VALUE_TEXT) {
        append_text(line, value->text);
    } else if (value->type == VALUE_BLOB) {
        g_autofree char *hex = hex_of(value->bytes, value->size);
        g_string_append(line, hex);
    }
}

static void row(struct table *table, const struct value *values)
{
    g_string_truncate(table->line, 0);
    for (size_t i = 0; i < table->column_count; i++) {
        append_value(table->line, table->columns[i].type, &values[i]);
        g_string_append_c(table->line, i + 1 < table->column_count ? ',' : '\n');
    }
    fputs(table->line->str, table->out);
}

static void begin(struct table *table, const struct run *run)
{
    (void)run;
    g_autofree struct value *names = g_new(struct value, table->column_count);
    for (size_t i = 0; i < table->column_count; i++)
        names[i] = text_value(table->columns[i].name);
    row(table, names);
}

const struct table_writer csv_writer = {begin, row, NULL};
