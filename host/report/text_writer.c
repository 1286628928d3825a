/* Aligned columns for a terminal. */
#include <inttypes.h>

#include "host/report/table.h"
#include "host/text/text.h"

enum {
    /* Later rows use the widths of these, so that a long report needs no more memory. */
    HELD_ROWS = 10000,
};

static void append_integer(GString *out, enum column_type type, int64_t value)
{
    if (type == COLUMN_DURATION)
        append_duration(out, value);
    else if (type == COLUMN_COUNT)
        append_count(out, value);
    else if (type == COLUMN_ADDRESS)
        g_string_append_printf(out, "0x%08" PRIx64, (uint64_t)value);
    else if (type == COLUMN_BOOLEAN)
        g_string_append(out, value ? "yes" : "no");
    else
        g_string_append_printf(out, "%" PRId64, value);
}

char *cell_text(enum column_type type, const struct value *value)
{
    if (value->type == VALUE_BLOB)
        return hex_of(value->bytes, value->size);
    GString *cell = g_string_new(NULL);
    if (value->type == VALUE_NULL)
        g_string_append_c(cell, '-');
    else if (value->type == VALUE_INTEGER)
        append_integer(cell, type, value->integer);
    else if (value->type == VALUE_REAL)
        g_string_append_printf(cell, type == COLUMN_PERCENT ? "%.1f%%" : "%.15g", value->real);
    else
        append_printable(cell, value->text);
    return g_string_free(cell, false);
}

char *heading_of(const struct column *column)
{
    GString *heading = g_string_new(NULL);
    append_printable(heading, column->name);
    if (strcmp(column->name, "ns") == 0 && column->type == COLUMN_DURATION)
        g_string_assign(heading, "time");
    else if (column->type == COLUMN_DURATION)
        g_string_truncate(heading, heading->len - strlen("_ns"));
    if (column->type == COLUMN_PERCENT)
        g_string_replace(heading, "_percent", "%", 1);
    return g_string_free(heading, false);
}

static void hold(struct table *table, size_t column, char *cell)
{
    if (table->row_count < HELD_ROWS)
        table->widths[column] = MAX(table->widths[column], text_width(cell));
    g_ptr_array_add(table->held_cells, cell);
}

static void print_held(struct table *table)
{
    GString *line = table->line;
    for (guint i = 0; i < table->held_cells->len; i++) {
        const char *cell = table->held_cells->pdata[i];
        size_t column = i % table->column_count;
        int padding = (int)(MAX(table->widths[column], text_width(cell)) - text_width(cell));
        int before = table->is_numeric[column] ? padding : 0;
        g_string_append_printf(line, "%*s%s%*s", before, "", cell, padding - before + 2, "");
        if (column + 1 == table->column_count) {
            fprintf(table->out, "%s\n", g_strchomp(line->str));
            g_string_truncate(line, 0);
        }
    }
    g_ptr_array_set_size(table->held_cells, 0);
}

static void begin(struct table *table, const struct run *run)
{
    (void)run;
    table->held_cells = g_ptr_array_new_with_free_func(g_free);
    table->widths = g_new0(size_t, table->column_count);
    table->is_numeric = g_new0(bool, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        hold(table, i, heading_of(&table->columns[i]));
        table->is_numeric[i] = table->columns[i].type != COLUMN_PLAIN;
    }
}

static void row(struct table *table, const struct value *values)
{
    for (size_t i = 0; i < table->column_count; i++) {
        table->is_numeric[i] |= values[i].type == VALUE_INTEGER || values[i].type == VALUE_REAL;
        hold(table, i, cell_text(table->columns[i].type, &values[i]));
    }
    if (table->row_count >= HELD_ROWS)
        print_held(table);
}

static void end(struct table *table)
{
    print_held(table);
    g_ptr_array_unref(table->held_cells);
    g_free(table->widths);
    g_free(table->is_numeric);
}

const struct table_writer text_writer = {begin, row, end};
