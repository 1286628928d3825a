#include "host/analysis/compare.h"

#include "host/store/scheduling.h"

enum {
    /* A change of less than this part of all work is too small to fail a build for. */
    NOISE_PARTS = 1000,
    /* A percentile is known to within this part. */
    PERCENTILE_PARTS = 60,
};

static const struct source {
    const char *kind, *figure;
    query_function *query;
    /* The second time, if any, is added. */
    const char *name, *time, *more_time, *count;
    bool is_sum;
} sources[] = {
    {"function", "self", query_functions, "name", "self_ns", NULL, "calls", true},
    {"job", "max", query_jobs, "thread", "max_ns", NULL, "jobs", false},
    {"job", "p99", query_jobs, "thread", "p99_ns", NULL, "jobs", false},
    {"thread", "cpu", query_threads, "name", "cpu_ns", NULL, "switches", true},
    {"core", "work", query_load, "core", "thread_ns", "irq_ns", NULL, true},
};

static void free_change(void *change)
{
    g_free(((struct change *)change)->name);
    g_free(change);
}

static void add_row(const struct source *source, const struct rows *rows, unsigned side,
                    double scale, struct change *change)
{
    int64_t ns = rows_get(rows, source->time).integer +
                 (source->more_time ? rows_get(rows, source->more_time).integer : 0);
    /* A Linux thread's time has the agent's in it. */
    if (source->query == query_threads && rows_has(rows, "agent_ns"))
        ns -= rows_get(rows, "agent_ns").integer;
    change->ns[side] = source->is_sum
                           ? MAX(change->ns[side], 0) + (int64_t)((double)ns * scale + 0.5)
                           : MAX(change->ns[side], ns);
    if (source->count)
        change->counts[side] =
            MAX(change->counts[side], 0) +
            (int64_t)((double)rows_get(rows, source->count).integer * scale + 0.5);
    if (strcmp(source->time, "p99_ns") == 0)
        change->noise_ns = MAX(change->noise_ns, ns / PERCENTILE_PARTS);
}

static bool add_source(struct store *store, const struct run runs[2], const struct source *source,
                       struct comparison *comparison, GError **error)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned side = 0; side < 2; side++) {
        g_autoptr(Rows) rows = source->query(store, &runs[side], &NO_FILTER, error);
        while (rows && rows_next(rows)) {
            struct value label = rows_get(rows, source->name);
            g_autofree char *name = label.type == VALUE_TEXT
                                        ? g_strdup(label.text)
                                        : g_strdup_printf("%" G_GINT64_FORMAT, label.integer);
            struct change *change = g_hash_table_lookup(by_name, name);
            if (rows_get(rows, source->time).type == VALUE_NULL)
                continue;
            if (!change) {
                change = g_new(struct change, 1);
                *change = (struct change){source->kind, source->figure, g_steal_pointer(&name),
                                          {-1, -1},     {-1, -1},       0};
                g_hash_table_insert(by_name, change->name, change);
                g_ptr_array_add(comparison->changes, change);
            }
            add_row(source, rows, side, side == 0 ? comparison->scale : 1, change);
        }
        if (!rows || !rows_check(rows, error))
            return false;
    }
    return true;
}

int64_t change_ns(const struct change *change)
{
    return MAX(change->ns[1], 0) - MAX(change->ns[0], 0);
}

static int compare_changes(const void *first, const void *second)
{
    int64_t a = ABS(change_ns(*(struct change *const *)first));
    int64_t b = ABS(change_ns(*(struct change *const *)second));
    return (a < b) - (a > b);
}

bool compare_runs(struct store *store, const struct run runs[2], struct comparison *comparison,
                  GError **error)
{
    bool have_own_lengths = runs[0].end == RUN_EXIT && runs[1].end == RUN_EXIT;
    *comparison = (struct comparison){g_ptr_array_new_with_free_func(free_change),
                                      have_own_lengths ? 1
                                                       : (double)MAX(runs[1].elapsed_ns, 1) /
                                                             (double)MAX(runs[0].elapsed_ns, 1),
                                      0};
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        if (!add_source(store, runs, &sources[i], comparison, error))
            return false;
    for (guint i = 0; i < comparison->changes->len; i++) {
        const struct change *change = comparison->changes->pdata[i];
        comparison->work_ns += strcmp(change->kind, "core") == 0 ? MAX(change->ns[0], 0) : 0;
    }
    g_ptr_array_sort(comparison->changes, compare_changes);
    return true;
}

bool change_exceeds(const struct comparison *comparison, const struct change *change,
                    double fraction)
{
    bool is_job = strcmp(change->kind, "job") == 0;
    if (is_job && change->ns[0] < 0)
        return false;
    int64_t base_ns = change->ns[0] >= 0 ? change->ns[0] : comparison->work_ns;
    return (double)change_ns(change) > fraction * (double)base_ns &&
           change_ns(change) > (is_job ? change->noise_ns : comparison->work_ns / NOISE_PARTS);
}
