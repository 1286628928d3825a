/* Aligned columns for a terminal. */
#include <inttypes.h>

#include "host/report/table.h"
#include "host/text/terminal.h"
#include "host/text/text.h"

enum {
    /* Later rows use the widths of these, so that a long report needs no more memory. */
    HELD_ROWS = 10000,
    GAP = 2,
    /* Text is wrapped to this before figures are left out, and to the second after. */
    ROOMY_TEXT_WIDTH = 28,
    MIN_TEXT_WIDTH = 8,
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
        table->shapes[column].width = MAX(table->shapes[column].width, text_width(cell));
    g_ptr_array_add(table->held_cells, cell);
}

static size_t excess_width(const struct table *table)
{
    size_t width = 0;
    for (size_t i = 0; i < table->column_count; i++)
        width += table->shapes[i].is_left_out ? 0 : table->shapes[i].width + GAP;
    return width - GAP - MIN(width - GAP, table->room);
}

static void leave_out_if_too_wide(struct table *table, size_t column)
{
    const char *name = table->columns[column].name;
    if (column > 0 && excess_width(table) > 0 &&
        !(table->sorted_by &&
          g_ascii_strncasecmp(name, table->sorted_by, strlen(table->sorted_by)) == 0))
        table->shapes[column].is_left_out = true;
}

static void narrow_text(struct table *table, size_t least_width)
{
    while (excess_width(table) > 0) {
        struct column_shape *widest = NULL;
        for (struct column_shape *shape = table->shapes;
             shape < table->shapes + table->column_count; shape++)
            if (!shape->is_numeric && !shape->is_left_out &&
                shape->width > (widest ? widest->width : least_width))
                widest = shape;
        if (!widest)
            return;
        widest->width--;
    }
}

static void fit_to_terminal(struct table *table)
{
    static const char *const least_missed[] = {
        "uncertainty_ns", "share",     "min_ns",  "firmware",   "wall_ns",
        "p99_ns",         "thread_id", "source",  "p50_ns",     "migrations",
        "period_ns",      "jitter_ns", "hold_ns", "recorded_at"};
    for (size_t rank = 0; rank < G_N_ELEMENTS(least_missed); rank++)
        for (size_t i = 0; i < table->column_count; i++)
            if (strcmp(table->columns[i].name, least_missed[rank]) == 0)
                leave_out_if_too_wide(table, i);
    narrow_text(table, ROOMY_TEXT_WIDTH);
    for (size_t i = table->column_count; i-- > 0;)
        if (table->shapes[i].is_numeric && table->columns[i].type != COLUMN_PLAIN)
            leave_out_if_too_wide(table, i);
    narrow_text(table, MIN_TEXT_WIDTH);
}

/* Takes from each cell what fits on one line. True if any has more. */
static bool print_line(struct table *table, const char **cells, enum style style)
{
    GString *line = g_string_truncate(table->line, 0);
    bool has_more = false;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct column_shape *shape = &table->shapes[i];
        if (shape->is_left_out)
            continue;
        bool may_wrap = table->room != SIZE_MAX && !shape->is_numeric;
        size_t bytes = may_wrap ? fitting_bytes(cells[i], shape->width) : strlen(cells[i]);
        size_t start = line->len;
        size_t width = text_width(g_string_append_len(line, cells[i], (gssize)bytes)->str + start);
        for (; width < shape->width; width++)
            g_string_insert_c(line, shape->is_numeric ? (gssize)start : -1, ' ');
        g_string_append_len(line, "  ", GAP);
        cells[i] += bytes + (cells[i][bytes] == ' ');
        has_more |= *cells[i] != '\0';
    }
    print_styled_line(table->out, style, g_strchomp(line->str));
    return has_more;
}

static void print_held(struct table *table)
{
    bool has_headings = table->row_count <= HELD_ROWS;
    if (has_headings)
        fit_to_terminal(table);
    g_autofree const char **cells = g_new(const char *, table->column_count);
    for (guint first = 0; first < table->held_cells->len; first += table->column_count) {
        memcpy(cells, table->held_cells->pdata + first, table->column_count * sizeof *cells);
        while (print_line(table, cells, has_headings && first == 0 ? STYLE_HEADING : STYLE_PLAIN))
            continue;
    }
    g_ptr_array_set_size(table->held_cells, 0);
}

static void begin(struct table *table, const struct run *run)
{
    (void)run;
    table->held_cells = g_ptr_array_new_with_free_func(g_free);
    table->shapes = g_new0(struct column_shape, table->column_count);
    table->room = terminal_width(table->out);
    for (size_t i = 0; i < table->column_count; i++) {
        hold(table, i, heading_of(&table->columns[i]));
        table->shapes[i].is_numeric = table->columns[i].type != COLUMN_PLAIN;
    }
}

static void row(struct table *table, const struct value *values)
{
    for (size_t i = 0; i < table->column_count; i++) {
        table->shapes[i].is_numeric |=
            values[i].type == VALUE_INTEGER || values[i].type == VALUE_REAL;
        hold(table, i, cell_text(table->columns[i].type, &values[i]));
    }
    if (table->row_count >= HELD_ROWS)
        print_held(table);
}

static void end(struct table *table)
{
    print_held(table);
    g_autoptr(GString) note = g_string_new(NULL);
    for (size_t i = 0; i < table->column_count; i++) {
        g_autofree char *heading = heading_of(&table->columns[i]);
        if (table->shapes[i].is_left_out)
            g_string_append(
                g_string_append(note, note->len ? ", " : "(A wider terminal or a pipe adds "),
                heading);
    }
    if (note->len > 0)
        print_wrapped(table->out, 0, g_string_append(note, ".)")->str);
    g_ptr_array_unref(table->held_cells);
    g_free(table->shapes);
}

const struct table_writer text_writer = {begin, row, end};
