/* The SQL of the reports on calls, threads and load. */
#include "host/store/select.h"
#include "host/text/spelling.h"

/* What --by adds to a sum's columns and to its groups. */
static const struct {
    const char *columns, *groups;
} groupings[] = {
    [BY_NOTHING] = {"", ""},
    [BY_THREAD] = {"c.name AS thread, iif(context > 0, context, NULL) AS thread_id, ", ", context"},
    [BY_CORE] = {"core, ", ", core"},
};

static bool has_row(struct store *store, sqlite3_stmt *statement)
{
    bool is_found = statement_step(store, statement);
    sqlite3_reset(statement);
    return is_found;
}

bool store_has_calls(struct store *store, const struct run *run)
{
    return has_row(store,
                   QUERY(store, "SELECT 1 FROM main.function_totals WHERE run_id = ? AND calls > 0",
                         INTEGER(run->id)));
}

bool store_check_filter(struct store *store, const struct run *run, const struct filter *filter,
                        GError **error)
{
    if (filter->core >= (int)run->cores)
        return FAIL(error, "run %s has no core %d; its cores are 0 to %u", run->name, filter->core,
                    run->cores - 1);
    if ((filter->core >= 0 || filter->by == BY_CORE) && !filter->is_of_cores &&
        has_row(store,
                QUERY(store, "SELECT 1 FROM context_sums WHERE run_id = ?1 AND core < 0" CONTEXT_IS,
                      FILTER_VALUES(run, filter))))
        return FAIL(
            error,
            "run %s has totals for each thread, and threads that migrate cannot be split by core; "
            "choose a pinned --thread, or record with MODE=trace",
            run->name);
    if (filter->thread && !has_row(store, QUERY(store, "SELECT 1 FROM " CHOSEN_CONTEXTS,
                                                FILTER_VALUES(run, filter)))) {
        g_autofree char *hint = store_spelling_hint(store, run, THREAD_NAMES, filter->thread);
        return store_check(store, error) &&
               FAIL(error, "run %s has no thread %s%s; rtscope threads lists them", run->name,
                    filter->thread, hint);
    }
    if (filter->function &&
        !has_row(
            store,
            QUERY(store,
                  "SELECT 1 FROM (SELECT run_id, name, file FROM symbols UNION ALL"
                  " SELECT run_id, name, file FROM routines) s WHERE run_id = ?1 AND" FUNCTION_IS(
                      "s"),
                  FILTER_VALUES(run, filter)))) {
        g_autofree char *hint = store_spelling_hint(store, run, FUNCTION_NAMES, filter->function);
        return store_check(store, error) &&
               FAIL(error, "no function of run %s matches %s%s; rtscope functions lists them",
                    run->name, filter->function, hint);
    }
    return true;
}

bool find_sort_column(const char *const *names, size_t count, const char *wanted, size_t *index,
                      GError **error)
{
    static const char *const units[] = {"", "_ns", "_percent"};
    for (size_t unit = 0; unit < G_N_ELEMENTS(units); unit++) {
        g_autofree char *name = g_strconcat(wanted, units[unit], NULL);
        for (*index = 0; *index < count; ++*index)
            if (g_ascii_strcasecmp(names[*index], name) == 0)
                return true;
    }
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(all, (char *)names[i]);
    g_autofree char *choices = spelling_choices(wanted, all);
    return FAIL(error, "--sort finds no column %s%s", wanted, choices);
}

static struct rows *prepare(struct store *store, const char *sql, GError **error)
{
    struct rows *rows = store->failure ? NULL : rows_prepare(store, sql, NULL);
    if (!rows) {
        store_fail(store);
        store_check(store, error);
    }
    return rows;
}

/* The user's column comes before the report's own order: numbers falling, text rising. */
struct rows *select_sorted(struct store *store, const struct run *run, const struct filter *filter,
                           const char *select, const char *order, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT * FROM (%s) ORDER BY ", select);
    if (filter->sort) {
        g_autoptr(Rows) unsorted = prepare(store, select, error);
        size_t index;
        if (!unsorted ||
            !find_sort_column(unsorted->names, unsorted->column_count, filter->sort, &index, error))
            return NULL;
        const char *column = unsorted->names[index];
        g_string_append_printf(
            sql, "iif(typeof(\"%1$s\") = 'text', \"%1$s\", -\"%1$s\") NULLS LAST, ", column);
    }
    struct rows *rows = prepare(store, g_string_append(sql, order)->str, error);
    if (rows)
        statement_bind(rows->statement, VALUES(FILTER_VALUES(run, filter)));
    return rows;
}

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

/* A function's callees hang below the heaviest edge to it that is in the tree first. */
static void add_edges_as_paths(struct store *store, const struct run *run,
                               const struct filter *filter, const char *name,
                               struct path_tree *tree, uint32_t root)
{
    g_autoptr(GHashTable) expanded = g_hash_table_new(NULL, NULL);
    uint32_t next = tree->count;
    for (uint32_t node = root; node < tree->count; node = next++) {
        uint32_t caller = node == root ? FUNCTION_ROOT : tree->nodes[node].function;
        if (!g_hash_table_add(expanded, GUINT_TO_POINTER(caller)))
            continue;
        sqlite3_stmt *edge =
            QUERY(store,
                  "SELECT iif(caller = -2 AND ?6 = -1, -2, callee) AS child, sum(calls), "
                  "sum(total_ns) FROM edge_sums"
                  " JOIN contexts USING (run_id, context) WHERE run_id = ?1 AND caller IN (?6, "
                  "iif(?6 = -1, -2, ?6))"
                  " AND name || iif(context < 0, ' (interrupt)', '') = ?7" CONTEXT_IS CORE_IS
                  " GROUP BY 1 ORDER BY 3 DESC",
                  FILTER_VALUES(run, filter), INTEGER((int32_t)caller), text_value(name));
        while (statement_step(store, edge)) {
            uint32_t child =
                path_tree_child(tree, NULL, node, (uint32_t)sqlite3_column_int(edge, 0));
            tree->nodes[child].calls = sqlite3_column_int64(edge, 1);
            tree->nodes[child].total_ns = sqlite3_column_int64(edge, 2);
        }
    }
}

/* Rows come in the order of their names. */
static uint32_t root_named(struct path_tree *tree, GPtrArray *root_names, sqlite3_stmt *row)
{
    const char *name = (const char *)sqlite3_column_text(row, 0);
    if (root_names->len == 0 || g_strcmp0(name, root_names->pdata[root_names->len - 1]) != 0)
        g_ptr_array_add(root_names, g_strdup(name));
    return path_tree_child(tree, NULL, PATH_ROOT, root_names->len - 1);
}

static void query_edges_as_paths(struct store *store, const struct run *run,
                                 const struct filter *filter, struct path_tree *tree,
                                 GPtrArray *root_names)
{
    sqlite3_stmt *row = QUERY(
        store,
        "SELECT DISTINCT name || iif(context < 0, ' (interrupt)', '') FROM edge_sums"
        " JOIN contexts USING (run_id, context) WHERE run_id = ?1" CONTEXT_IS CORE_IS " ORDER BY 1",
        FILTER_VALUES(run, filter));
    while (statement_step(store, row)) {
        uint32_t root = root_named(tree, root_names, row);
        add_edges_as_paths(store, run, filter, root_names->pdata[root_names->len - 1], tree, root);
    }
}

void query_own_times(struct store *store, const struct run *run, const struct filter *filter,
                     struct path_tree *tree, GPtrArray *root_names)
{
    path_tree_start(tree);
    sqlite3_stmt *row =
        QUERY(store,
              "SELECT name || iif(context < 0, ' (interrupt)', ''), function, sum(calls),"
              " sum(self_ns) FROM function_sums JOIN contexts USING (run_id, context)"
              " WHERE run_id = ?1" CONTEXT_IS CORE_IS " GROUP BY 1, 2 ORDER BY 1",
              FILTER_VALUES(run, filter));
    while (statement_step(store, row)) {
        uint32_t node = path_tree_child(tree, NULL, root_named(tree, root_names, row),
                                        (uint32_t)sqlite3_column_int(row, 1));
        tree->nodes[node].calls = sqlite3_column_int64(row, 2);
        tree->nodes[node].total_ns = sqlite3_column_int64(row, 3);
    }
}

void query_paths(struct store *store, const struct run *run, const struct filter *filter,
                 struct path_tree *tree, GPtrArray *root_names)
{
    g_autoptr(GByteArray) saved = g_byte_array_new();
    path_tree_start(tree);
    if (run->mode == RTS_MODE_TOTALS) {
        query_edges_as_paths(store, run, filter, tree, root_names);
        return;
    }
    sqlite3_stmt *row =
        QUERY(store,
              "SELECT name || iif(context < 0, ' (interrupt)', ''), context FROM paths"
              " JOIN contexts USING (run_id, context)"
              " WHERE run_id = " RUN_ID CONTEXT_IS " ORDER BY 1",
              FILTER_VALUES(run, filter));
    while (statement_step(store, row)) {
        uint32_t root = root_named(tree, root_names, row);
        sqlite3_stmt *blob = QUERY(store, "SELECT tree FROM paths WHERE run_id = ? AND context = ?",
                                   INTEGER(run->id), statement_value(row, 1));
        if (statement_step(store, blob) &&
            store_decompress(store, statement_value(blob, 0), saved) &&
            !path_tree_merge_saved(tree, root, saved->data, saved->len))
            store_fail_as_damaged(store);
        sqlite3_reset(blob);
    }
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
