/* rtscope jobs and rtscope explain. */
#include "host/analysis/deadlines.h"
#include "host/cli/commands.h"

/* Where the report is about one thread, its name may be left out. */
bool read_deadlines(const struct arguments *arguments, const struct report *report,
                    GArray *deadlines, GError **error)
{
    const GPtrArray *given = arguments->repeated[OPTION_DEADLINE];
    for (guint i = 0; given && i < given->len; i++) {
        const char *text = given->pdata[i];
        const char *equals = strrchr(text, '=');
        struct deadline deadline = {equals ? g_strstrip(g_strndup(text, (size_t)(equals - text)))
                                           : g_strdup(report->filter.thread),
                                    0};
        g_autofree char *time = g_strstrip(g_strdup(equals ? equals + 1 : text));
        bool is_read = deadline.thread && parse_time(time, &deadline.ns) && deadline.ns > 0;
        g_array_append_val(deadlines, deadline);
        if (!is_read)
            return FAIL(
                error,
                "--deadline %s is not a thread and a time above 0; write it as in control=2ms",
                text);
        struct filter filter = NO_FILTER;
        filter.thread = deadline.thread;
        if (!store_check_filter(report->store, report->run, &filter, error))
            return false;
    }
    return true;
}

static bool report_on_jobs(const struct arguments *arguments, bool should_explain, GError **error)
{
    struct report report;
    int64_t at_ns = -1;
    if (!read_report_options(arguments, &report, error) ||
        !option_time(arguments, OPTION_AT, 0, &at_ns, error))
        return false;
    g_autoptr(GArray) deadlines = deadlines_new();
    g_auto(Run) run = {0};
    g_autoptr(Store) store = open_run(arguments, &report, &run, false, error);
    report.deadlines = deadlines;
    return store && read_deadlines(arguments, &report, deadlines, error) &&
           (should_explain ? report_explanation(&report, at_ns, error)
                           : report_jobs(&report, error));
}

bool command_jobs(const struct arguments *arguments, GError **error)
{
    return report_on_jobs(arguments, false, error);
}

bool command_explain(const struct arguments *arguments, GError **error)
{
    return report_on_jobs(arguments, true, error);
}
