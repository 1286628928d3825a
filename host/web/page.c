#include "host/web/page.h"

#include "host/web/parts.h"

enum {
    MOST_ROWS = 2000,
    MOST_EDGES = 5000,
    MOST_THREADS_WITH_JOBS = 100,
};

/* embedded_page.S */
extern const char page_head[], page_tail[];

static int compare_times(const void *first, const void *second)
{
    int64_t a = *(const int64_t *)first;
    int64_t b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

static GArray *times_of_interest(const json_t *page)
{
    GArray *times_ns = g_array_new(false, false, sizeof(int64_t));
    size_t index;
    const json_t *row;
    json_array_foreach (json_object_get(page, "findings"), index, row) {
        int64_t time_ns = number_in(row, "time_ns");
        if (time_ns >= 0 && number_in(row, "explanation") < 0)
            g_array_append_val(times_ns, time_ns);
    }
    json_array_foreach (json_object_get(page, "explanations"), index, row) {
        int64_t time_ns = number_in(json_object_get(row, "job"), "release_ns");
        g_array_append_val(times_ns, time_ns);
    }
    g_array_sort(times_ns, compare_times);
    return times_ns;
}

static json_t *part_of_base(const struct report *report, const struct page_sources *sources,
                            GError **error)
{
    if (!sources->base_run)
        return part_missing("add --base RUN to the export to compare two runs");
    g_auto(Run) run = {0};
    g_autoptr(Store) store = store_open(sources->database, STORE_READ, error);
    if (!store || !store_find_run(store, sources->base_run, &run, error) ||
        (report->is_of_samples && !check_sampled(&run, error)))
        return NULL;
    struct report base = {store, &run, NO_FILTER, .is_of_samples = report->is_of_samples};
    json_t *part = part_of_flames(&base);
    json_object_set_new(part, "elapsed_ns", json_integer(run.elapsed_ns));
    return part;
}

static void add_tables(json_t *page, const struct report *report)
{
    static const struct {
        const char *name;
        report_function *print;
        int64_t rows;
    } tables[] = {
        {"functions", report_functions, MOST_ROWS},
        {"threads", report_threads, MOST_ROWS},
        {"cores", report_load, MOST_ROWS},
        {"edges", report_graph, MOST_EDGES},
        {"jobs", report_jobs, MOST_THREADS_WITH_JOBS},
        {"locks", report_locks, MOST_ROWS},
        {"irqs", report_irqs, MOST_ROWS},
        {"marks", report_marks, MOST_ROWS},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        json_object_set_new(page, tables[i].name,
                            part_of_report(report, tables[i].print, tables[i].rows));
    /* These two are not added up by playing a window. */
    static const char whole_only[] =
        "this table is for the whole run; export without --from and --to";
    json_object_set_new(page, "samples",
                        report->has_window ? part_missing(whole_only)
                                           : part_of_report(report, report_samples, MOST_ROWS));
    json_object_set_new(page, "heap_sites",
                        report->has_window ? part_missing(whole_only)
                                           : part_of_report(report, report_heap, MOST_ROWS / 4));
}

static bool add_part(json_t *page, const char *name, json_t *part)
{
    return json_object_set_new(page, name, part) == 0;
}

/* With no < in it, no name can end the script that holds it. */
static int write_escaped(const char *text, size_t size, void *out)
{
    for (const char *sign; (sign = memchr(text, '<', size)); text = sign + 1) {
        fwrite(text, 1, (size_t)(sign - text), out);
        fputs("\\u003c", out);
        size -= (size_t)(sign + 1 - text);
    }
    fwrite(text, 1, size, out);
    return 0;
}

bool export_page(const struct report *report, const struct page_sources *sources, GError **error)
{
    g_autoptr(json_t) page =
        json_pack("{s:I, s:I, s:b}", "from_ns", (json_int_t)report->from_ns, "to_ns",
                  (json_int_t)report->to_ns, "is_agentless", report->run->is_agentless);
    if (!add_part(page, "base", part_of_base(report, sources, error)) ||
        !add_part(page, "unrun", part_of_unrun_edges(report, sources->image, error)))
        return false;
    add_tables(page, report);
    add_responses(report, rows_in(page, "jobs"));
    add_part(page, "load", part_of_load(report, sources->database));
    add_part(page, "heap", part_of_heap(report));
    add_part(page, "flames", part_of_flames(report));
    add_part(page, "explanations", part_of_explanations(report, page));
    add_part(page, "findings", part_of_findings(report, page));
    g_autoptr(GArray) times_ns = times_of_interest(page);
    if (!add_part(page, "timeline", part_of_timeline(report, times_ns, error)) ||
        !store_check(report->store, error))
        return false;
    fputs(page_head, report->out);
    json_dump_callback(page, write_escaped, report->out, JSON_COMPACT | JSON_REAL_PRECISION(6));
    fputs(page_tail, report->out);
    return true;
}
