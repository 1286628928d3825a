/* One screen: load, hot threads, hot functions, and what recording cost. */
#include "host/report/report.h"
#include "host/text/text.h"

enum {
    DEFAULT_HOT_ROWS = 6,
    /* Of the busy time, and of the run. */
    HEAVY_AGENT_PERCENT = 50,
    NOTICEABLE_PERCENT = 5,
};

struct totals {
    /* Of threads and interrupts. */
    int64_t work_ns;
    int64_t agent_ns, calls;
    char *hottest;
    int64_t hottest_ns;
};

static bool add_up(const struct report *report, struct totals *totals, GError **error)
{
    g_autoptr(Rows) cores = query_load(report->store, report->run, &report->filter, error);
    if (!cores)
        return false;
    while (rows_next(cores)) {
        totals->work_ns += rows_get(cores, "thread_ns").integer + rows_get(cores, "irq_ns").integer;
        totals->agent_ns += rows_get(cores, "agent_ns").integer;
    }
    g_autoptr(Rows) functions = query_functions(report->store, report->run, &report->filter, error);
    if (!functions)
        return false;
    while (rows_next(functions)) {
        totals->calls += rows_get(functions, "calls").integer;
        if (!totals->hottest) {
            totals->hottest = printable(rows_get(functions, "name").text);
            totals->hottest_ns = rows_get(functions, "self_ns").integer;
        }
    }
    return rows_check(cores, error) && rows_check(functions, error);
}

static double percent_of(int64_t part, int64_t whole)
{
    return whole > 0 ? 100.0 * (double)part / (double)whole : 0;
}

static double share_of_agent(const struct totals *totals)
{
    return percent_of(totals->agent_ns, totals->agent_ns + totals->work_ns);
}

double agent_percent(const struct report *report)
{
    struct totals totals = {0};
    struct report whole = *report;
    whole.filter = NO_FILTER;
    add_up(&whole, &totals, NULL);
    g_free(totals.hottest);
    return share_of_agent(&totals);
}

static void print_recording_cost(const struct report *report, const struct totals *totals)
{
    const struct run *run = report->run;
    g_autoptr(GString) line = g_string_new("\nRecording ");
    if (totals->calls > 0)
        append_phrase(line, "%c calls ", totals->calls);
    append_phrase(line, "took the agent %t", totals->agent_ns);
    g_string_append_printf(line, ", %.1f%% of the busy time", share_of_agent(totals));
    if (!report->has_window) {
        g_autofree char *size = g_format_size((guint64)run->wire_bytes);
        g_string_append_printf(line, ", and sent %s", size);
        g_string_replace(line, "\u00a0", " ", 0);
    }
    g_string_append(line, ".\n");
    if (totals->calls > 0 && !run->is_linux && share_of_agent(totals) > HEAVY_AGENT_PERCENT &&
        percent_of(totals->agent_ns, run->elapsed_ns) > NOTICEABLE_PERCENT)
        g_string_append(line,
                        "Times leave that out, but jobs are later for it; " FEWER_PROBES ".\n");
    if (run->is_complete)
        g_string_append(line,
                        run->lost_scheduling > 0
                            ? "No sum was lost, though not all scheduling events fitted the link."
                            : "Nothing was lost.");
    else if (run->mode == RTS_MODE_FLIGHT)
        g_string_append(line, "These are the last moments only, and a core's time before its "
                              "oldest record is unknown.");
    else if (run->mode == RTS_MODE_TOTALS)
        g_string_append(
            line,
            run->lost_events > 0
                ? "Calls were lost: counts are too low, and their time stays with their callers."
                : "The last sums are missing: the figures are those that had arrived.");
    else if (run->lost_events > 0)
        g_string_append(
            line, "Events were lost: counts are too low, and the gaps are booked as unknown.");
    else
        g_string_append(line, "The end is missing: calls that were open count their time so far.");
    fprintf(report->out, "%s\n", line->str);
}

static bool print_text(const struct report *report, const struct totals *totals, GError **error)
{
    FILE *out = report->out;
    print_heading(report);
    if (report->run->mode == RTS_MODE_FLIGHT) {
        fputs("The threads at the end\n", out);
        if (!print_rows(report, &states_layout, error))
            return false;
        fputc('\n', out);
    }
    if (totals->hottest)
        fprintf(out, "The most time goes to %s: %.0f%% of all work.\n\n", totals->hottest,
                percent_of(totals->hottest_ns, totals->work_ns));
    struct report part = *report;
    part.limit = NO_LIMIT;
    if (!print_rows(&part, &load_layout, error))
        return false;
    if (!report->run->is_agentless)
        print_load_legend(out);

    part.limit = report->limit == DEFAULT_LIMIT ? DEFAULT_HOT_ROWS : report->limit;
    struct layout threads = threads_layout;
    threads.text_columns = "cpu_ns agent_ns cpu_percent switches migrations priority id name";
    struct layout functions = functions_layout;
    functions.text_columns = "self_ns total_ns calls p50_ns max_ns source name";
    fputs("\nHottest threads\n", out);
    if (!print_rows(&part, &threads, error))
        return false;
    bool is_sampled = !totals->hottest && report->run->sample_rate > 0 && !report->has_window;
    fputs(is_sampled ? "\nHottest functions, by their samples\n" : "\nHottest functions\n", out);
    if (!print_rows(&part, is_sampled ? &samples_layout : &functions, error))
        return false;
    if (!is_sampled)
        print_if_unprobed(report);
    if (!print_stack_warnings(report, error))
        return false;
    if (!report->run->is_agentless)
        print_recording_cost(report, totals);
    return true;
}

/* As data, every part has the same few columns. */
static const struct section {
    const char *name;
    query_function *query;
    const char *label, *time, *percent, *count;
} sections[] = {
    {"core", query_load, "core", "thread_ns", "load_percent", NULL},
    {"thread", query_threads, "name", "cpu_ns", "cpu_percent", "switches"},
    {"function", query_functions, "name", "self_ns", NULL, "calls"},
};

static bool write_section(const struct report *report, const struct section *section,
                          const struct totals *totals, struct table *table, GError **error)
{
    g_autoptr(Rows) rows = section->query(report->store, report->run, &report->filter, error);
    int64_t limit = report->limit == DEFAULT_LIMIT ? DEFAULT_HOT_ROWS : row_limit(report, 0);
    for (int64_t i = 0; rows && (i < limit || section->query == query_load) && rows_next(rows);
         i++) {
        struct value label = rows_get(rows, section->label);
        g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, label.integer);
        struct value time = rows_get(rows, section->time);
        table_row(table, (const struct value[]){
                             text_value(section->name),
                             label.type == VALUE_TEXT ? label : text_value(number),
                             time,
                             section->percent ? rows_get(rows, section->percent)
                                              : REAL(percent_of(time.integer, totals->work_ns)),
                             section->count ? rows_get(rows, section->count) : NULL_VALUE,
                         });
    }
    return rows && rows_check(rows, error);
}

static bool write_data(const struct report *report, const struct totals *totals, GError **error)
{
    static const struct column columns[] = {{"section", COLUMN_PLAIN},
                                            {"name", COLUMN_PLAIN},
                                            {"ns", COLUMN_PLAIN},
                                            {"percent", COLUMN_PERCENT},
                                            {"count", COLUMN_COUNT}};
    struct table table;
    table_begin(&table, report->out, report->format, report->run, columns, G_N_ELEMENTS(columns));
    bool is_fine = true;
    for (size_t i = 0; i < G_N_ELEMENTS(sections) && is_fine; i++)
        is_fine = write_section(report, &sections[i], totals, &table, error);
    table_row(&table, (const struct value[]){text_value("recording"), text_value("agent"),
                                             INTEGER(totals->agent_ns),
                                             REAL(share_of_agent(totals)), INTEGER(totals->calls)});
    table_row(&table,
              (const struct value[]){text_value("recording"), text_value("lost_events"), NULL_VALUE,
                                     NULL_VALUE, INTEGER(report->run->lost_events)});
    table_end(&table);
    return is_fine;
}

bool report_summary(const struct report *report, GError **error)
{
    struct totals totals = {0};
    bool is_fine =
        add_up(report, &totals, error) &&
        (report->format == FORMAT_TABLE ? print_text : write_data)(report, &totals, error);
    g_free(totals.hottest);
    return is_fine;
}
