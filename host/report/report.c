/* From a query's rows to a table. */
#include "host/report/report.h"

#include "host/text/text.h"

enum {
    DEFAULT_SQL_ROWS = 1000,
};

/* Where a shown column's value comes from. */
struct origin {
    size_t index;
    const struct derived_column *derived;
    GString *scratch;
};

struct view {
    GArray *columns, *origins;
};

static void add_column(struct view *view, struct column column, struct origin origin)
{
    origin.scratch = g_string_new(NULL);
    g_array_append_val(view->columns, column);
    g_array_append_val(view->origins, origin);
}

static void add_named(struct view *view, const struct layout *layout, const struct rows *rows,
                      const char *name)
{
    for (size_t i = 0; i < rows->column_count; i++)
        if (strcmp(rows->names[i], name) == 0)
            add_column(view, column_named(rows->names[i]), (struct origin){.index = i});
    for (size_t i = 0; i < layout->derived_count; i++)
        if (strcmp(layout->derived[i].name, name) == 0)
            add_column(view, column_named(layout->derived[i].name),
                       (struct origin){.derived = &layout->derived[i]});
}

/* A user's own query has no layout, and its values are shown as they are. */
static struct view view_of(const struct report *report, const struct layout *layout,
                           const struct rows *rows)
{
    struct view view = {g_array_new(false, false, sizeof(struct column)),
                        g_array_new(false, false, sizeof(struct origin))};
    if (layout && report->format == FORMAT_TABLE) {
        g_auto(GStrv) names = g_strsplit(layout->text_columns, " ", -1);
        for (char **name = names; *name; name++)
            add_named(&view, layout, rows, *name);
        return view;
    }
    for (size_t i = 0; i < rows->column_count; i++)
        add_column(&view,
                   layout ? column_named(rows->names[i])
                          : (struct column){rows->names[i], COLUMN_PLAIN},
                   (struct origin){.index = i});
    return view;
}

static void view_clear(struct view *view)
{
    for (guint i = 0; i < view->origins->len; i++)
        g_string_free(g_array_index(view->origins, struct origin, i).scratch, true);
    g_array_unref(view->columns);
    g_array_unref(view->origins);
}

static void read_cells(const struct view *view, const struct rows *rows, struct value *cells)
{
    for (guint i = 0; i < view->origins->len; i++) {
        const struct origin *origin = &g_array_index(view->origins, struct origin, i);
        cells[i] = origin->derived
                       ? origin->derived->derive(rows, g_string_truncate(origin->scratch, 0))
                       : rows->values[origin->index];
    }
}

int64_t row_limit(const struct report *report, int64_t default_rows)
{
    if (report->limit == DEFAULT_LIMIT && report->format == FORMAT_TABLE)
        return default_rows;
    return report->limit > 0 ? report->limit : INT64_MAX;
}

void print_shortened_note(const struct report *report, int64_t shown, int64_t all, const char *what)
{
    if (report->limit != DEFAULT_LIMIT || shown == all)
        return;
    g_autoptr(GString) note = g_string_new("\nShowing ");
    append_count(note, shown);
    if (all > shown)
        append_count(g_string_append(note, " of "), all);
    fprintf(report->out, "%s %s%s; --limit 0 shows all.\n", note->str, what,
            all > shown ? "" : ", and there are more");
}

static bool write_rows(const struct report *report, const struct layout *layout, struct rows *rows,
                       GError **error)
{
    /* Before any output: most errors show at the first row. */
    bool has_row = rows_next(rows);
    if (!rows_check(rows, error))
        return false;
    struct view view = view_of(report, layout, rows);
    g_autofree struct value *cells = g_new(struct value, view.columns->len);
    struct table table;
    table_begin(&table, report->out, report->format, report->run->id ? report->run : NULL,
                (const struct column *)(const void *)view.columns->data, view.columns->len);
    table.sorted_by = report->filter.sort;
    int64_t limit = row_limit(report, layout ? layout->default_rows : DEFAULT_SQL_ROWS);
    int64_t shown = 0;
    for (; has_row && shown < limit && !ferror(report->out); has_row = rows_next(rows), shown++) {
        read_cells(&view, rows, cells);
        table_row(&table, cells);
    }
    table.aside = layout ? layout->aside : NULL;
    table_end(&table);
    view_clear(&view);

    /* A user's query may have no end. */
    int64_t all = has_row && !layout ? -1 : shown;
    for (; layout && has_row && report->limit == DEFAULT_LIMIT; has_row = rows_next(rows))
        all++;
    print_shortened_note(report, shown, all, "rows");
    return rows_check(rows, error);
}

void print_heading(const struct report *report)
{
    if (report->format != FORMAT_TABLE || report->run->id == 0)
        return;
    print_run_heading(report->out, report->run);
    if (report->is_raw)
        fputs("Times are as stamped: the probes' own cost is in them.\n", report->out);
    if (report->has_window) {
        g_autoptr(GString) line = g_string_new("Window of ");
        append_duration(line, report->to_ns - report->from_ns);
        append_duration(g_string_append(line, ", from "), report->from_ns);
        fprintf(report->out, "%s\n", line->str);
    }
    fputc('\n', report->out);
}

bool print_rows(const struct report *report, const struct layout *layout, GError **error)
{
    g_autoptr(Rows) rows = layout->query(report->store, report->run, &report->filter, error);
    return rows && write_rows(report, layout, rows, error);
}

bool print_report(const struct report *report, const struct layout *layout, GError **error)
{
    g_autoptr(Rows) rows = layout->query(report->store, report->run, &report->filter, error);
    if (!rows)
        return false;
    print_heading(report);
    return write_rows(report, layout, rows, error);
}

bool report_sql(const struct report *report, const char *sql, GError **error)
{
    g_autoptr(Rows) rows = query_sql(report->store, sql, error);
    return rows && write_rows(report, NULL, rows, error);
}
