/* Threads with their stacks, the interrupts' stacks, and a warning for any that is nearly full. */
#include "host/report/report.h"
#include "host/store/memory.h"
#include "host/text/text.h"

enum {
    NEARLY_FULL_PERCENT = 85,
    MOST_WARNINGS = 5,
};

static struct value static_need(const struct rows *rows, GString *scratch)
{
    if (rows_get(rows, "stack_static").type == VALUE_NULL)
        return NULL_VALUE;
    append_count(scratch, rows_get(rows, "stack_static").integer);
    return text_value(
        g_string_append(scratch, rows_get(rows, "static_is_lower_bound").integer ? " or more" : "")
            ->str);
}

static const struct derived_column extras[] = {{"static_worst", static_need}};

const struct layout threads_layout = {query_threads,
                                      "name id core priority cpu_ns agent_ns cpu_percent switches "
                                      "migrations stack_used stack_size static_worst",
                                      extras,
                                      G_N_ELEMENTS(extras),
                                      50,
                                      NULL};

bool print_stack_warnings(const struct report *report, GError **error)
{
    g_autoptr(Rows) rows = query_stacks(report->store, report->run, &NO_FILTER, error);
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; rows && i < MOST_WARNINGS && rows_next(rows); i++)
        if (rows_get(rows, "stack_used").integer * 100 >=
            rows_get(rows, "stack_size").integer * NEARLY_FULL_PERCENT)
            append_phrase(text, "The stack of %n is nearly full: %c of %c bytes.\n",
                          rows_get(rows, "name").text, rows_get(rows, "stack_used").integer,
                          rows_get(rows, "stack_size").integer);
    fprintf(report->out, "%s%s", text->len ? "\n" : "", text->str);
    return rows && rows_check(rows, error);
}

bool report_threads(const struct report *report, GError **error)
{
    struct filter by_core = NO_FILTER;
    by_core.sort = "name";
    g_autoptr(Rows) rows = query_stacks(report->store, report->run, &by_core, error);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) json = g_string_new("\"interrupt_stacks\": [");
    while (rows && rows_next(rows)) {
        int64_t figures[] = {rows_get(rows, "core").integer, rows_get(rows, "stack_used").integer,
                             rows_get(rows, "stack_size").integer};
        if (rows_get(rows, "core").type == VALUE_NULL)
            continue;
        g_string_append_printf(json,
                               "%s{\"core\": %" G_GINT64_FORMAT
                               ", \"stack_used\": %" G_GINT64_FORMAT
                               ", \"stack_size\": %" G_GINT64_FORMAT "}",
                               text->len ? ", " : "", figures[0], figures[1], figures[2]);
        append_phrase(text, "\nInterrupts on core %c have used %c of %c bytes of stack.",
                      figures[0], figures[1], figures[2]);
    }
    struct layout layout = threads_layout;
    layout.aside = g_string_append_c(json, ']')->str;
    if (!rows || !rows_check(rows, error) || !print_report(report, &layout, error))
        return false;
    if (report->format != FORMAT_TABLE)
        return true;
    fprintf(report->out, "%s%s", text->str,
            text->len ? "\nstatic_worst leaves out what an interrupt or a probe adds.\n" : "");
    return print_stack_warnings(report, error);
}
