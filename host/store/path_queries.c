/* A run's call paths as one tree, from the stored ones or, for totals, from the edges. */
#include "host/store/select.h"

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
