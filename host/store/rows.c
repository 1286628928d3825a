/* Reading a statement's rows, and running a user's own. */
#include "host/store/rows.h"

struct rows *rows_prepare(struct store *store, const char *sql, const char **rest)
{
    struct rows *rows = g_new0(struct rows, 1);
    rows->store = store;
    if (sqlite3_prepare_v2(store->connection, sql, -1, &rows->statement, rest) != SQLITE_OK) {
        g_free(rows);
        return NULL;
    }
    rows->column_count = (size_t)sqlite3_column_count(rows->statement);
    rows->names = g_new0(const char *, rows->column_count + 1);
    rows->values = g_new0(struct value, rows->column_count);
    for (size_t i = 0; i < rows->column_count; i++)
        rows->names[i] = g_strdup(sqlite3_column_name(rows->statement, (int)i));
    return rows;
}

/* A mistake in the query is the user's; anything else is the store's. */
static void note_failure(struct store *store, GError **error)
{
    int code = sqlite3_errcode(store->connection);
    if (code == SQLITE_AUTH || code == SQLITE_READONLY) {
        (void)FAIL(error, "that query would change something; rtscope sql only reads");
    } else if (code == SQLITE_ERROR || code == SQLITE_TOOBIG || code == SQLITE_MISMATCH) {
        (void)FAIL(error,
                   "the query failed: %s; the views are functions, threads, core_load, "
                   "edges, jobs, locks, irqs, marks, calls, slices and runs",
                   sqlite3_errmsg(store->connection));
    } else {
        store_fail(store);
        store_check(store, error);
    }
}

bool rows_next(struct rows *rows)
{
    int status = sqlite3_step(rows->statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        note_failure(rows->store, &rows->failure);
    for (size_t i = 0; status == SQLITE_ROW && i < rows->column_count; i++)
        rows->values[i] = statement_value(rows->statement, (int)i);
    return status == SQLITE_ROW;
}

bool rows_check(const struct rows *rows, GError **error)
{
    if (rows->failure)
        g_propagate_error(error, g_error_copy(rows->failure));
    return !rows->failure && store_check(rows->store, error);
}

struct value rows_get(const struct rows *rows, const char *name)
{
    for (size_t i = 0; i < rows->column_count; i++)
        if (strcmp(rows->names[i], name) == 0)
            return rows->values[i];
    g_assert_not_reached();
}

bool rows_has(const struct rows *rows, const char *name)
{
    for (size_t i = 0; i < rows->column_count; i++)
        if (strcmp(rows->names[i], name) == 0)
            return true;
    return false;
}

void rows_free(struct rows *rows)
{
    sqlite3_finalize(rows->statement);
    g_strfreev((char **)rows->names);
    g_free(rows->values);
    g_clear_error(&rows->failure);
    g_free(rows);
}

/* ATTACH counts as reading, but can make a file. */
static int authorize(void *unused, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    (void)unused;
    (void)first;
    (void)second;
    (void)database;
    (void)view;
    return action == SQLITE_ATTACH ? SQLITE_DENY : SQLITE_OK;
}

struct rows *query_sql(struct store *store, const char *sql, GError **error)
{
    store_script(store, "PRAGMA query_only = true");
    sqlite3_set_authorizer(store->connection, authorize, NULL);
    const char *rest;
    g_autoptr(Rows) rows = rows_prepare(store, sql, &rest);
    if (!rows) {
        note_failure(store, error);
        return NULL;
    }
    if (!rows->statement)
        return FAIL_NULL(error, "the query is empty; try 'SELECT * FROM functions'");
    if (!sqlite3_stmt_readonly(rows->statement) || rows->column_count == 0)
        return FAIL_NULL(error, "that query would change something; rtscope sql only reads");
    g_autoptr(Rows) second = rows_prepare(store, rest, NULL);
    if (!second || second->statement)
        return FAIL_NULL(error, "there is more than one statement; run them one at a time");
    return g_steal_pointer(&rows);
}
