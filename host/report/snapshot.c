#include "host/report/snapshot.h"

#include "host/store/queries.h"

static void clear_item(void *item)
{
    g_free(((struct item *)item)->name);
}

static struct snapshot *snapshot_new(void)
{
    struct snapshot *snapshot = g_new0(struct snapshot, 1);
    snapshot->threads = g_array_new(false, false, sizeof(struct item));
    snapshot->functions = g_array_new(false, false, sizeof(struct item));
    g_array_set_clear_func(snapshot->threads, clear_item);
    g_array_set_clear_func(snapshot->functions, clear_item);
    return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
    run_clear(&snapshot->run);
    g_array_unref(snapshot->threads);
    g_array_unref(snapshot->functions);
    g_free(snapshot);
}

static int compare_keys(const void *first, const void *second)
{
    const struct item *a = first;
    const struct item *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

static bool read_items(struct rows *rows, const char *key, const char *const figures[MAX_FIGURES],
                       GArray *items, GError **error)
{
    g_autoptr(Rows) owned = rows;
    while (owned && rows_next(owned)) {
        struct item item = {
            g_strdup(rows_get(owned, "name").text), rows_get(owned, key).integer, {0}};
        for (unsigned i = 0; i < MAX_FIGURES; i++)
            item.figures[i] = rows_get(owned, figures[i]).integer;
        g_array_append_val(items, item);
    }
    g_array_sort(items, compare_keys);
    return owned && rows_check(owned, error);
}

static bool read_sums(struct store *store, struct snapshot *snapshot, GError **error)
{
    static const char *const owners[OWNERS] = {"thread_ns", "irq_ns",  "agent_ns",
                                               "idle_ns",   "away_ns", "unknown_ns"};
    g_autoptr(Rows) cores = query_load(store, &snapshot->run, &NO_FILTER, error);
    g_autoptr(Rows) activity =
        cores ? query_activity(store, &snapshot->run, &NO_FILTER, error) : NULL;
    if (!activity)
        return false;
    while (rows_next(cores))
        for (enum owner owner = 0; owner < OWNERS; owner++)
            snapshot->core_ns[(uint64_t)rows_get(cores, "core").integer % MAX_STREAMS][owner] =
                rows_get(cores, owners[owner]).integer;
    if (rows_next(activity)) {
        snapshot->switches = rows_get(activity, "switches").integer;
        snapshot->interrupts = rows_get(activity, "interrupts").integer;
        snapshot->calls = rows_get(activity, "calls").integer;
    }
    return rows_check(cores, error) && rows_check(activity, error);
}

struct snapshot *snapshot_of_run(struct store *store, const struct run *run, GError **error)
{
    g_autoptr(Snapshot) snapshot = snapshot_new();
    snapshot->run = (struct run){.id = run->id, .name = g_strdup(run->name), .cores = run->cores};
    return read_sums(store, snapshot, error) ? g_steal_pointer(&snapshot) : NULL;
}

struct snapshot *snapshot_take(const char *database, bool with_items, GError **error)
{
    g_autoptr(Store) store = store_open(database, STORE_READ, error);
    g_autoptr(Snapshot) snapshot = snapshot_new();
    if (!store)
        return NULL;
    if (!store_find_run(store, NULL, &snapshot->run, NULL))
        return store_check(store, error) ? g_steal_pointer(&snapshot) : NULL;
    bool is_fine =
        read_sums(store, snapshot, error) &&
        (!with_items || (read_items(query_threads(store, &snapshot->run, &NO_FILTER, error), "id",
                                    (const char *[]){"cpu_ns", "switches", "migrations"},
                                    snapshot->threads, error) &&
                         read_items(query_functions(store, &snapshot->run, &NO_FILTER, error),
                                    "address", (const char *[]){"self_ns", "total_ns", "calls"},
                                    snapshot->functions, error)));
    return is_fine ? g_steal_pointer(&snapshot) : NULL;
}

static void subtract_items(const GArray *later, const GArray *earlier, GArray *difference)
{
    for (guint i = 0; i < later->len; i++) {
        struct item item = g_array_index(later, struct item, i);
        const struct item *old =
            earlier->len ? bsearch(&item, earlier->data, earlier->len, sizeof item, compare_keys)
                         : NULL;
        for (unsigned k = 0; old && k < MAX_FIGURES; k++)
            item.figures[k] = MAX(item.figures[k] - old->figures[k], 0);
        item.name = g_strdup(item.name);
        g_array_append_val(difference, item);
    }
}

struct snapshot *snapshot_difference(const struct snapshot *later, const struct snapshot *earlier)
{
    g_autoptr(Snapshot) nothing = snapshot_new();
    earlier = earlier && earlier->run.id == later->run.id ? earlier : nothing;
    struct snapshot *difference = snapshot_new();
    difference->run.cores = later->run.cores;
    difference->run.elapsed_ns = later->run.elapsed_ns - earlier->run.elapsed_ns;
    difference->run.lost_events = later->run.lost_events - earlier->run.lost_events;
    for (unsigned core = 0; core < later->run.cores; core++)
        for (enum owner owner = 0; owner < OWNERS; owner++)
            difference->core_ns[core][owner] =
                MAX(later->core_ns[core][owner] - earlier->core_ns[core][owner], 0);
    difference->switches = later->switches - earlier->switches;
    difference->interrupts = later->interrupts - earlier->interrupts;
    difference->calls = later->calls - earlier->calls;
    subtract_items(later->threads, earlier->threads, difference->threads);
    subtract_items(later->functions, earlier->functions, difference->functions);
    return difference;
}

int64_t snapshot_known_ns(const struct snapshot *snapshot, unsigned core)
{
    int64_t known_ns = 0;
    for (enum owner owner = 0; owner < OWNER_UNKNOWN; owner++)
        known_ns += snapshot->core_ns[core][owner];
    return known_ns;
}

double snapshot_load_percent(const struct snapshot *snapshot, unsigned core)
{
    double known_ns = (double)snapshot_known_ns(snapshot, core);
    return known_ns > 0 ? 100 - 100 * (double)snapshot->core_ns[core][OWNER_IDLE] / known_ns : -1;
}

double snapshot_running_ns(const struct snapshot *snapshot)
{
    double running_ns = 0;
    for (unsigned core = 0; core < snapshot->run.cores; core++)
        running_ns +=
            (double)(snapshot_known_ns(snapshot, core) - snapshot->core_ns[core][OWNER_AWAY]) /
            snapshot->run.cores;
    return running_ns;
}
