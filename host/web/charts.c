/* The series that the page draws: load, the heap, responses and flames. */
#include "host/analysis/stacks.h"
#include "host/store/replay.h"
#include "host/store/scheduling.h"
#include "host/web/parts.h"

enum {
    LOAD_POINTS = 2000,
    HEAP_POINTS = 400,
    JOB_POINTS = 20000,
    HISTOGRAM_BINS = 24,
    MOST_FLAMES = 15000,
};

/* The part of the window whose events are still there, in so many intervals. */
static struct report in_intervals(const struct report *report, int64_t count)
{
    struct report cut = *report;
    cut.from_ns = cut.filter.from_ns = MAX(report->from_ns, report->run->events_from_ns);
    cut.filter.interval_ns = MAX(cut.to_ns - cut.from_ns, 0) / count + 1;
    return cut;
}

/* A store has only one window, and the report's may be taken. */
json_t *part_of_load(const struct report *report, const char *database)
{
    if (report->run->is_agentless)
        return part_missing("the emulator cannot see time in which all cores sleep");
    struct report cut = in_intervals(report, LOAD_POINTS / MAX(report->run->cores, 4));
    g_autoptr(GError) failure = NULL;
    g_autoptr(Store) store = cut.store = store_open(database, STORE_READ, &failure);
    if (!store)
        return part_missing(failure->message);
    store_select_window(
        store, cut.run,
        &(struct window){cut.from_ns, cut.to_ns, cut.filter.interval_ns, -1, false});
    return part_of_report(&cut, report_load, INT32_MAX);
}

json_t *part_of_heap(const struct report *report)
{
    struct report cut = in_intervals(report, HEAP_POINTS);
    json_t *part = part_of_report(&cut, report_heap, INT32_MAX);
    json_object_set_new(part, "lost_calls", json_integer(report->run->lost_heap_calls));
    return part;
}

static json_t *histogram_of(const struct report *report, const json_t *thread)
{
    g_autoptr(GByteArray) saved =
        query_responses(report->store, report->run, number_in(thread, "thread_id"));
    if (saved->len == 0)
        return json_null();
    int64_t most_ns = number_in(thread, "max_ns");
    int64_t least_ns = MIN(histogram_percentile(saved->data, saved->len, 0), most_ns);
    unsigned count = histogram_bin_count(least_ns, most_ns, HISTOGRAM_BINS);
    int64_t bins[HISTOGRAM_BINS] = {0};
    histogram_spread(saved->data, saved->len, least_ns, most_ns, bins, count);
    json_t *counts = json_array();
    for (unsigned i = 0; i < count; i++)
        json_array_append_new(counts, json_integer(bins[i]));
    return json_pack("{s:I, s:I, s:o}", "least_ns", (json_int_t)least_ns, "most_ns",
                     (json_int_t)most_ns, "counts", counts);
}

void add_responses(const struct report *report, json_t *jobs)
{
    g_autoptr(GHashTable) points = g_hash_table_new(NULL, NULL);
    size_t index;
    json_t *thread;
    json_array_foreach (jobs, index, thread) {
        json_object_set_new(thread, "histogram", histogram_of(report, thread));
        json_object_set_new(thread, "points", json_array());
        g_hash_table_insert(points, GSIZE_TO_POINTER(number_in(thread, "thread_id")),
                            json_object_get(thread, "points"));
    }
    struct report cut = in_intervals(report, JOB_POINTS / MAX(json_array_size(jobs), 1) + 1);
    g_autoptr(Rows) rows = query_longest_jobs(cut.store, cut.run, &cut.filter, NULL);
    while (rows && rows_next(rows))
        json_array_append_new(
            g_hash_table_lookup(points, GSIZE_TO_POINTER(rows_get(rows, "thread_id").integer)),
            json_pack("[I, I]", (json_int_t)rows_get(rows, "release_ns").integer,
                      (json_int_t)rows_get(rows, "response_ns").integer));
}

static int64_t least_shown(const struct stacks *stacks)
{
    for (int64_t least = 1;; least += least / 2 + 1) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < stacks->count; i++)
            count += stacks->all[i].total >= least;
        if (count <= MOST_FLAMES)
            return least;
    }
}

/* A row is its parent's index or -1, its name's index, its total and its calls. */
json_t *part_of_flames(const struct report *report)
{
    g_auto(Names) names;
    names_init(&names, report->store, report->run, &report->filter);
    g_auto(Stacks) stacks = {0};
    g_autoptr(GError) failure = NULL;
    if (!stacks_gather(&stacks, &names, report->is_of_samples, &failure))
        return part_missing(failure->message);
    int64_t least = least_shown(&stacks);
    g_autofree json_int_t *places = g_new(json_int_t, stacks.count);
    g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
    json_t *rows = json_array();
    json_t *texts = json_array();
    for (uint32_t i = 0; i < stacks.count; i++) {
        const struct stack *stack = &stacks.all[i];
        if (stack->total < least)
            continue;
        if (!g_hash_table_contains(indexes, stack->text)) {
            g_hash_table_insert(indexes, (void *)stack->text,
                                GSIZE_TO_POINTER(json_array_size(texts)));
            json_array_append_new(texts, json_string(stack->text));
        }
        places[i] = (json_int_t)json_array_size(rows);
        json_array_append_new(
            rows, json_pack("[I, I, I, I]", stack->parent == NO_STACK ? -1 : places[stack->parent],
                            (json_int_t)GPOINTER_TO_SIZE(g_hash_table_lookup(indexes, stack->text)),
                            (json_int_t)stack->total, (json_int_t)stack->calls));
    }
    return json_pack("{s:s, s:o, s:o, s:b, s:I}", "name", report->run->name, "rows", rows, "texts",
                     texts, "is_of_samples", report->is_of_samples, "least", (json_int_t)least);
}
