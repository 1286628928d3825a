/* The flat profile of the samples, and their callers and callees. */
#include "host/store/samples.h"
#include "host/report/report.h"
#include "host/text/text.h"

#define NS_PER_SECOND INT64_C(1000000000)

static struct value interval_of(const struct rows *rows, GString *scratch)
{
    g_string_printf(scratch, "%.1f to %.1f%%", rows_get(rows, "low_percent").real,
                    rows_get(rows, "high_percent").real);
    return text_value(scratch->str);
}

static const struct derived_column extras[] = {{"99%_sure", interval_of}};

const struct layout samples_layout = {
    query_samples,
    "samples percent 99%_sure total_percent core thread library function caller name",
    extras,
    G_N_ELEMENTS(extras),
    30,
    NULL};

bool check_sampled(const struct run *run, GError **error)
{
    const char *event = event_texts[MIN(run->sampled_event, RTS_EVENT_KINDS)].name;
    if (run->sample_rate == 0 && !(run->offered_events >> run->sampled_event % 32 & 1) &&
        run->offered_events)
        return FAIL(error,
                    "the cores of run %s do not count %s, so it has no samples; rtscope counters "
                    "--list shows what SAMPLE_ON can be",
                    run->name, event);
    return (run->sample_rate > 0 && run->mode != RTS_MODE_FLIGHT) ||
           FAIL(error,
                "run %s has no samples; build with MODE=sample, or with SAMPLE_RATE=auto beside "
                "trace or totals",
                run->name);
}

static bool print_counts(const struct report *report, GError **error)
{
    const struct run *run = report->run;
    struct filter filter = report->filter;
    filter.sort = NULL;
    g_autoptr(Rows) counts = query_sample_counts(report->store, run, &filter, error);
    if (!counts || !rows_next(counts))
        return counts && rows_check(counts, error);
    g_autoptr(GString) text = g_string_new(NULL);
    append_phrase(text, "\n%c samples, ", rows_get(counts, "samples").integer);
    append_phrase(text,
                  run->sampled_event == RTS_EVENT_time ? "at %c Hz on each core" : "one in %c %n",
                  run->sample_rate, event_texts[MIN(run->sampled_event, RTS_EVENT_KINDS)].name);
    g_string_append(text, "; idle and the agent are left out.\n");
    if (rows_get(counts, "cut").integer > 0)
        append_phrase(text,
                      "The stack is cut in %c of them, so totals may be too low; a larger "
                      "STACK_DEPTH may help.\n",
                      rows_get(counts, "cut").integer);
    if (rows_get(counts, "hidden").integer > 0)
        append_phrase(text,
                      "About %t were hidden: the code had masked the sampler's interrupt too.\n",
                      rows_get(counts, "hidden").integer * (NS_PER_SECOND / run->sample_rate));
    fputs(text->str, report->out);
    return true;
}

bool report_samples(const struct report *report, GError **error)
{
    struct layout layout = samples_layout;
    g_autofree char *aside =
        g_strdup_printf("\"sampling\": {\"event\": \"%s\", \"rate\": %" G_GINT64_FORMAT
                        ", \"confidence_percent\": 99}",
                        event_texts[MIN(report->run->sampled_event, RTS_EVENT_KINDS)].name,
                        report->run->sample_rate);
    layout.aside = aside;
    if (!check_sampled(report->run, error) || !print_report(report, &layout, error))
        return false;
    if (report->format != FORMAT_TABLE)
        return true;
    if (report->filter.function && report->filter.by == BY_NOTHING) {
        struct report edges = *report;
        edges.filter.by = BY_EDGE;
        edges.filter.sort = NULL;
        fputs("\nCallers and callees\n", report->out);
        if (!print_rows(&edges, &layout, error))
            return false;
    }
    return print_counts(report, error);
}
