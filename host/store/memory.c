#include "host/store/memory.h"

#include "host/store/select.h"

void store_add_heap_stack(struct store *store, const struct run *run, uint32_t id, int64_t routine,
                          const char *stack)
{
    EXECUTE(store, "INSERT INTO heap_stacks VALUES (?, ?, ?, ?)", INTEGER(run->id), INTEGER(id),
            INTEGER(routine), text_value(stack));
}

void store_add_heap_row(struct store *store, const struct run *run, int64_t time_ns, int64_t number,
                        struct value is_alloc, int64_t live_bytes)
{
    EXECUTE(store, "INSERT INTO heap_rows VALUES (?, ?, ?, ?, ?)", INTEGER(run->id),
            INTEGER(time_ns), INTEGER(number), is_alloc, INTEGER(live_bytes));
}

struct destination {
    struct store *store;
    const struct run *run;
};

/* A site that was forgotten and has come back does not know what it held at the peak. */
static void add_site(void *item, void *argument)
{
    const struct heap_site *site = item;
    const struct destination *to = argument;
    EXECUTE(to->store,
            "INSERT INTO heap_sums VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12) ON "
            "CONFLICT DO UPDATE SET"
            " allocs = allocs + ?4, frees = frees + ?5, allocated_bytes = allocated_bytes + ?6, "
            "failed = failed + ?7,"
            " double_frees = double_frees + ?8, live_bytes = ?9, uncertain_bytes = ?10,"
            " bytes_at_peak = iif(peak_number = ?12, bytes_at_peak, ?11), peak_number = ?12",
            INTEGER(to->run->id), INTEGER(site->stack), INTEGER(site->thread),
            INTEGER(site->allocs), INTEGER(site->frees), INTEGER(site->allocated_bytes),
            INTEGER(site->failed), INTEGER(site->double_frees), INTEGER(site->live_bytes),
            INTEGER(site->uncertain_bytes), INTEGER(site->bytes_at_peak),
            INTEGER(site->peak_number));
}

void store_add_heap(struct store *store, const struct run *run, struct heap *heap)
{
    heap_hand_over(heap, add_site, &(struct destination){store, run});
    EXECUTE(store, "INSERT OR REPLACE INTO heaps VALUES (?, ?, ?, ?, ?)", INTEGER(run->id),
            INTEGER(heap->live_bytes), INTEGER(heap->peak_bytes), INTEGER(heap->peak_ns),
            INTEGER(heap->peak_number));
}

void store_add_stack_mark(struct store *store, const struct run *run, const struct stack_mark *mark)
{
    EXECUTE(store,
            "INSERT INTO stack_marks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET "
            "used = ?4 WHERE used < ?4",
            INTEGER(run->id), INTEGER(mark->thread), INTEGER(mark->core), INTEGER(mark->used_bytes),
            INTEGER(mark->size), INTEGER_IF(mark->static_bytes >= 0, mark->static_bytes),
            INTEGER_IF(mark->static_bytes >= 0, mark->is_lower_bound));
}

/* The heap as it stood before that time. */
#define LIVE_BEFORE(time)                                                                  \
    "coalesce((SELECT live_bytes FROM heap_rows WHERE run_id = ?1 AND time_ns < " time     \
    " ORDER BY time_ns DESC, number DESC LIMIT 1), (SELECT 0 FROM runs WHERE id = ?1 AND " \
    "events_from_ns = 0))"

static struct rows *query_growth(struct store *store, const struct run *run,
                                 const struct filter *filter, GError **error)
{
    /* clang-format off */
    g_autofree char *select = g_strdup_printf(
        "WITH RECURSIVE bounds(step, last) AS (VALUES (%" G_GINT64_FORMAT ", %" G_GINT64_FORMAT ")),"
        " starts(start_ns) AS (VALUES (%" G_GINT64_FORMAT ")"
        " UNION ALL SELECT start_ns + step FROM starts, bounds WHERE start_ns + step < last),"
        " spans AS (SELECT start_ns, iif(start_ns + step < last, start_ns + step, last + 1) AS end_ns"
        " FROM starts, bounds)"
        " SELECT start_ns, count(nullif(is_alloc, 0)) AS allocs, count(nullif(is_alloc, 1)) AS frees, "
        LIVE_BEFORE("end_ns") " AS live_bytes,"
        " max(coalesce(max(h.live_bytes), 0), coalesce(" LIVE_BEFORE("start_ns") ", 0)) AS peak_bytes"
        " FROM spans LEFT JOIN heap_rows h ON run_id = ?1 AND time_ns >= start_ns AND time_ns < end_ns"
        " GROUP BY start_ns",
        filter->interval_ns, filter->to_ns, filter->from_ns);
    /* clang-format on */
    return select_sorted(store, run, filter, select, "start_ns", error);
}

struct rows *query_heap(struct store *store, const struct run *run, const struct filter *filter,
                        GError **error)
{
    if (filter->interval_ns > 0)
        return query_growth(store, run, filter, error);
    const char *more = filter->by == BY_THREAD  ? ", thread, thread_id"
                       : filter->by == BY_STACK ? ", stack"
                                                : "";
    g_autofree char *select = g_strdup_printf(
        "SELECT site%1$s, sum(allocs) AS allocs, sum(frees) AS frees, sum(live_bytes) AS "
        "live_bytes,"
        " sum(allocated_bytes) AS allocated_bytes, sum(at_peak_bytes) AS at_peak_bytes, "
        "sum(uncertain_bytes) AS uncertain_bytes,"
        " sum(failed) AS failed, sum(double_frees) AS double_frees, file, line, address FROM heap"
        " WHERE run = ?2 AND (?5 IS NULL OR matches(?5, site, file))%2$s GROUP BY site, "
        "address%1$s",
        more, THREAD_IS("thread_id"));
    return select_sorted(store, run, filter, select, "live_bytes DESC, allocated_bytes DESC, site",
                         error);
}

struct rows *query_heap_peak(struct store *store, const struct run *run,
                             const struct filter *filter, GError **error)
{
    return select_sorted(store, run, filter,
                         "SELECT live_bytes, peak_bytes, peak_ns, (SELECT sum(failed) FROM "
                         "heap_sums WHERE run_id = ?1) AS failed,"
                         " (SELECT sum(double_frees) FROM heap_sums WHERE run_id = ?1) AS "
                         "double_frees FROM heaps WHERE run_id = ?1",
                         "1", error);
}

int64_t query_live_bytes_at(struct store *store, const struct run *run, int64_t time_ns)
{
    return statement_number(
        store, QUERY(store, "SELECT " LIVE_BEFORE("?2"), INTEGER(run->id), INTEGER(time_ns + 1)));
}

struct rows *query_stacks(struct store *store, const struct run *run, const struct filter *filter,
                          GError **error)
{
    return select_sorted(store, run, filter,
                         "SELECT name, core, stack_used, stack_size FROM stacks WHERE run = ?2",
                         "1.0 * stack_used / stack_size DESC, name", error);
}
