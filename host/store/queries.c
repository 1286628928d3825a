/* The SQL of the reports on calls, threads and load. */
#include "host/store/select.h"

/* What --by adds to a sum's columns and to its groups. */
static const struct {
    const char *columns, *groups;
} groupings[] = {
    [BY_NOTHING] = {"", ""},
    [BY_THREAD] = {"c.name AS thread, iif(context > 0, context, NULL) AS thread_id, ", ", context"},
    [BY_CORE] = {"core, ", ", core"},
};

struct rows *query_functions(struct store *store, const struct run *run,
                             const struct filter *filter, GError **error)
{
    static const char order[] = "self_ns DESC, name, address";
    if (!filter->thread && filter->core < 0 && filter->by == BY_NOTHING)
        return select_sorted(store, run, filter,
                             "SELECT name, symbol, file, line, address, calls, self_ns, total_ns,"
                             " wall_ns, min_ns, p50_ns, p99_ns, max_ns, uncertainty_ns, "
                             "self_instructions FROM functions f"
                             " WHERE run = " RUN_NAME " AND" FUNCTION_IS("f"),
                             order, error);
    g_autofree char *select = g_strdup_printf(
        "SELECT s.name, %ssymbol, file, line, address, sum(calls) AS calls,"
        " max(sum(self_ns), 0) AS self_ns, max(sum(total_ns), 0) AS total_ns, sum(wall_ns) AS "
        "wall_ns,"
        " min(min_ns) AS min_ns,"
        " percentile(merge_all(histogram), 50, min(min_ns), max(max_ns)) AS p50_ns,"
        " percentile(merge_all(histogram), 99, min(min_ns), max(max_ns)) AS p99_ns,"
        " max(max_ns) AS max_ns, CAST(round(sum(calls + calls_made) *"
        " (SELECT stamp_uncertainty FROM runs WHERE id = ?1)) AS INT) AS uncertainty_ns,"
        " (SELECT 1 FROM runs WHERE id = ?1 AND agentless) * sum(self_ns) AS self_instructions"
        " FROM function_sums JOIN symbols s USING (run_id, function)"
        " JOIN contexts c USING (run_id, context) WHERE run_id = " RUN_ID CONTEXT_IS CORE_IS
        " AND" FUNCTION_IS("s") " GROUP BY function%s",
        groupings[filter->by].columns, groupings[filter->by].groups);
    return select_sorted(store, run, filter, select, order, error);
}

struct rows *query_threads(struct store *store, const struct run *run, const struct filter *filter,
                           GError **error)
{
    bool is_by_core = filter->by == BY_CORE || filter->core >= 0;
    /* A thread that never ran is worth seeing, but not in every window. */
    g_autofree char *select = g_strdup_printf(
        "SELECT name, id, %spriority, cpu_ns, %scpu_percent, switches, migrations, stack_used,"
        " stack_size, stack_static, static_is_lower_bound FROM %s WHERE run = " RUN_NAME THREAD_IS(
            "id") "%s%s",
        filter->by == BY_CORE ? "core, " : "",
        run->is_linux && !run->is_agentless ? "agent_ns, " : "",
        is_by_core ? "thread_cores" : "threads", is_by_core ? CORE_IS : "",
        store->has_window || is_by_core ? " AND (cpu_ns > 0 OR switches > 0)" : "");
    return select_sorted(store, run, filter, select, "cpu_ns DESC, id", error);
}

struct rows *query_load(struct store *store, const struct run *run, const struct filter *filter,
                        GError **error)
{
    g_autofree char *select = g_strdup_printf(
        "SELECT %score, elapsed_ns, thread_ns, irq_ns, agent_ns, idle_ns, away_ns, unknown_ns,"
        " load_percent FROM core_load WHERE run = " RUN_NAME CORE_IS,
        filter->interval_ns > 0 ? "start_ns, " : "");
    return select_sorted(store, run, filter, select,
                         filter->interval_ns > 0 ? "start_ns, core" : "core", error);
}

struct rows *query_edges(struct store *store, const struct run *run, const struct filter *filter,
                         GError **error)
{
    g_autofree char *select = g_strdup_printf(
        "SELECT a.name AS caller, b.name AS callee, %ssum(calls) AS calls,"
        " max(sum(total_ns), 0) AS total_ns, a.address AS caller_address,"
        " b.address AS callee_address FROM edge_sums e JOIN contexts c USING (run_id, context)"
        " LEFT JOIN symbols a ON a.run_id = ?1 AND a.function = e.caller"
        " JOIN symbols b ON b.run_id = ?1 AND b.function = e.callee"
        " WHERE e.run_id = " RUN_ID CONTEXT_IS CORE_IS
        " AND (" FUNCTION_IS("a") " OR" FUNCTION_IS("b") ") GROUP BY e.caller, e.callee%s",
        groupings[filter->by].columns, groupings[filter->by].groups);
    return select_sorted(store, run, filter, select, "total_ns DESC, caller, callee", error);
}

struct rows *query_counters(struct store *store, const struct run *run, const struct filter *filter,
                            GError **error)
{
    static const char *const rows[] = {
        [BY_NOTHING] = "coalesce(s.name, '(no function)') AS name, s.file, s.line, s.address",
        [BY_THREAD] = "c.name, iif(context > 0, context, NULL) AS id",
        [BY_CORE] = "core"};
    static const char *const groups[] = {
        [BY_NOTHING] = "function", [BY_THREAD] = "context", [BY_CORE] = "core"};
    g_autoptr(GString) select = g_string_new("SELECT ");
    g_string_append(select, rows[filter->by]);
    const char *order = run->is_agentless
                            ? "instructions"
                            : event_texts[MIN(run->counted_events & 0xff, RTS_EVENT_KINDS)].name;
    if (run->is_agentless)
        g_string_append(select,
                        ", coalesce(sum(count) FILTER (WHERE counter < 0), 0) AS instructions");
    unsigned counter = 0;
    for (uint64_t events = run->counted_events; events; counter++, events >>= 8) {
        unsigned event = MIN(events & 0xff, RTS_EVENT_KINDS);
        g_string_append_printf(
            select,
            ", iif(%u, max(coalesce(sum(count) FILTER (WHERE counter = %u), 0), 0), NULL) AS %s",
            run->offered_events >> event & 1, counter, event_texts[event].name);
    }
    /* What no chosen function ran is the rest of its context's time. */
    static const char with_instructions[] =
        "(SELECT * FROM counter_sums UNION ALL SELECT run_id, function, context, core, -1, self_ns "
        "FROM function_sums"
        " UNION ALL SELECT run_id, -1, context, core, -1, cpu_ns FROM context_sums"
        " UNION ALL SELECT run_id, -1, context, core, -1, -self_ns FROM function_sums)";
    g_string_append_printf(
        select,
        " FROM %s JOIN contexts c USING (run_id, context) LEFT JOIN symbols s USING (run_id, "
        "function)"
        " WHERE run_id = ?1%s" CONTEXT_IS CORE_IS " AND%s GROUP BY %s HAVING max(abs(count)) > 0",
        run->is_agentless ? with_instructions : "counter_sums",
        run->is_agentless ? "" : " AND context != 0", FUNCTION_IS("s"), groups[filter->by]);
    g_autofree char *ordering = g_strconcat(order, " DESC, 1", NULL);
    return select_sorted(store, run, filter, select->str, ordering, error);
}

struct rows *query_runs(struct store *store, const struct run *run, const struct filter *filter,
                        GError **error)
{
    return select_sorted(
        store, run, filter,
        "SELECT id, name, recorded_at, firmware, build_id, source, mode, cores, clock_hz,"
        " elapsed_ns, \"end\", exit_status, complete, lost_events, damaged_bytes,"
        " wire_bytes, emulated, shared_clock FROM runs",
        "id", error);
}

struct rows *query_last_states(struct store *store, const struct run *run,
                               const struct filter *filter, GError **error)
{
    return select_sorted(
        store, run, filter,
        "SELECT name, id, state, core, waits_for, stack FROM last_states WHERE run = " RUN_NAME,
        "state = 'exited', id", error);
}

struct rows *query_activity(struct store *store, const struct run *run, const struct filter *filter,
                            GError **error)
{
    return select_sorted(
        store, run, filter,
        "SELECT coalesce(sum(switches) FILTER (WHERE context > 0), 0) AS switches,"
        " coalesce(sum(switches) FILTER (WHERE context < 0), 0) AS interrupts,"
        " (SELECT coalesce(sum(calls), 0) FROM function_totals WHERE run_id = ?1) AS calls"
        " FROM context_sums WHERE run_id = ?1",
        "1", error);
}

char *query_function_name(struct store *store, const struct run *run, uint32_t function)
{
    sqlite3_stmt *row = QUERY(store, "SELECT name FROM symbols WHERE run_id = ? AND function = ?",
                              INTEGER(run->id), INTEGER((int32_t)function));
    char *name =
        g_strdup(statement_step(store, row) ? (const char *)sqlite3_column_text(row, 0) : "?");
    sqlite3_reset(row);
    return name;
}

GHashTable *query_chosen_contexts(struct store *store, const struct run *run,
                                  const struct filter *filter)
{
    GHashTable *contexts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    for (sqlite3_stmt *row =
             QUERY(store, "SELECT context FROM " CHOSEN_CONTEXTS, FILTER_VALUES(run, filter));
         statement_step(store, row);)
        g_hash_table_add(contexts,
                         g_memdup2(&(int64_t){sqlite3_column_int64(row, 0)}, sizeof(int64_t)));
    return contexts;
}
