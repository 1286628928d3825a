/* The reports that are one plain table. */
#include "host/report/report.h"
#include "host/store/scheduling.h"

/* It tells apart two functions of one name. */
static struct value where_defined(const struct rows *rows, GString *scratch)
{
    struct value file = rows_get(rows, "file");
    struct value line = rows_get(rows, "line");
    if (file.type != VALUE_TEXT) {
        g_string_printf(scratch, "0x%08" G_GINT64_MODIFIER "x", rows_get(rows, "address").integer);
    } else {
        g_autofree char *name = g_path_get_basename(file.text);
        g_string_printf(scratch, "%s:%" G_GINT64_FORMAT, name, line.integer);
    }
    return text_value(scratch->str);
}

static const struct derived_column function_extras[] = {{"source", where_defined}};

const struct layout functions_layout = {
    query_functions,
    "self_ns uncertainty_ns total_ns wall_ns calls min_ns p50_ns p99_ns max_ns core thread "
    "thread_id source name",
    function_extras,
    G_N_ELEMENTS(function_extras),
    30,
    NULL,
};

const struct layout states_layout = {query_last_states, "name id state core waits_for stack",
                                     .default_rows = 50};

static const struct layout runs_layout = {
    query_runs,
    "name recorded_at elapsed_ns mode cores end complete lost_events damaged_bytes firmware",
    .default_rows = INT64_MAX,
};

void print_if_unprobed(const struct report *report)
{
    if (report->format == FORMAT_TABLE && !store_has_calls(report->store, report->run))
        fputs(report->run->sample_rate > 0
                  ? "The run has no calls; rtscope samples has its profile.\n"
                  : "The run has no calls; give the image probes with rtscope instrument, or "
                    "PROBES=elf.\n",
              report->out);
}

bool report_functions(const struct report *report, GError **error)
{
    if (!print_report(report, &functions_layout, error))
        return false;
    print_if_unprobed(report);
    return true;
}

bool report_runs(const struct report *report, GError **error)
{
    return print_report(report, &runs_layout, error);
}

bool report_last_states(const struct report *report, GError **error)
{
    if (report->run->mode != RTS_MODE_FLIGHT)
        return FAIL(error,
                    "run %s is no flight recording, and only those keep the threads' states; "
                    "record with MODE=flight",
                    report->run->name);
    return print_report(report, &states_layout, error);
}

bool report_irqs(const struct report *report, GError **error)
{
    static const struct layout layout = {
        query_irqs,
        "name count total_ns p50_ns max_ns nested max_depth mean_latency_ns max_latency_ns",
        .default_rows = 50};
    return print_report(report, &layout, error);
}

bool report_marks(const struct report *report, GError **error)
{
    static const struct layout layout = {
        query_marks, "kind count first_ns last_ns total_ns max_ns least mean most name",
        .default_rows = 50};
    return print_report(report, &layout, error);
}
