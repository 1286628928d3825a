/* The virtual tables `calls` and `slices`, which play the stored events as their rows are read. A
 * condition on `run` or `start_ns` narrows what is played. */
#include "host/store/replay.h"
#include "host/store/statement.h"

enum column {
    /* Both tables start with these. */
    RUN,
    CORE,
    THREAD,
    THREAD_ID,
    START_NS,
    END_NS,
    WALL_NS,
    SLICE_OWNER,
    CALL_NAME = SLICE_OWNER,
    CALL_ADDRESS,
    CALL_DEPTH,
    CALL_TOTAL_NS,
    CALL_SELF_NS,
};

#define SHARED_COLUMNS \
    "run TEXT, core INT, thread TEXT, thread_id INT, start_ns INT, end_ns INT, wall_ns INT, "

/* How a plan names the conditions whose values it gets. */
enum {
    PLAN_RUN = 'r',
    PLAN_FROM = '>',
    PLAN_TO = '<',
};

struct table {
    sqlite3_vtab base;
    struct store *store;
    bool has_calls;
};

struct row {
    struct ended_call span;
    enum owner owner;
};

struct cursor {
    sqlite3_vtab_cursor base;
    /* The runs that are still to be played, the next one last. */
    GPtrArray *run_names;
    struct run run;
    struct replay replay;
    int64_t from_ns, to_ns;
    GArray *rows;
    guint next_row;
    int64_t row_number;
};

static struct table *table_of(const struct cursor *cursor)
{
    return (struct table *)cursor->base.pVtab;
}

static int connect_table(sqlite3 *connection, void *store, int count, const char *const *arguments,
                         sqlite3_vtab **result, char **error)
{
    (void)count;
    (void)error;
    bool has_calls = strcmp(arguments[0], "calls") == 0;
    int status = sqlite3_declare_vtab(connection, has_calls ? "CREATE TABLE x(" SHARED_COLUMNS
                                                              "name TEXT, address INT, depth INT,"
                                                              " total_ns INT, self_ns INT)"
                                                            : "CREATE TABLE x(" SHARED_COLUMNS
                                                              "owner TEXT)");
    if (status != SQLITE_OK)
        return status;
    struct table *table = g_new(struct table, 1);
    *table = (struct table){.store = store, .has_calls = has_calls};
    *result = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table)
{
    g_free(table);
    return SQLITE_OK;
}

static char plan_step(sqlite3_index_info *info, int index)
{
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[index];
    unsigned char operation = constraint->op;
    if (!constraint->usable)
        return 0;
    if (constraint->iColumn == RUN && operation == SQLITE_INDEX_CONSTRAINT_EQ)
        return g_ascii_strcasecmp(sqlite3_vtab_collation(info, index), "BINARY") == 0 ? PLAN_RUN
                                                                                      : 0;
    if (constraint->iColumn != START_NS)
        return 0;
    if (operation == SQLITE_INDEX_CONSTRAINT_GT || operation == SQLITE_INDEX_CONSTRAINT_GE)
        return PLAN_FROM;
    return operation == SQLITE_INDEX_CONSTRAINT_LT || operation == SQLITE_INDEX_CONSTRAINT_LE
               ? PLAN_TO
               : 0;
}

/* SQLite still checks every condition itself. */
static int choose_plan(sqlite3_vtab *table, sqlite3_index_info *info)
{
    (void)table;
    g_autoptr(GString) plan = g_string_new(NULL);
    info->estimatedCost = 1e12;
    for (int i = 0; i < info->nConstraint; i++) {
        char step = plan_step(info, i);
        if (step) {
            g_string_append_c(plan, step);
            info->aConstraintUsage[i].argvIndex = (int)plan->len;
            info->estimatedCost /= 2;
        }
    }
    info->idxStr = sqlite3_mprintf("%s", plan->str);
    info->needToFreeIdxStr = true;
    return info->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
    (void)table;
    struct cursor *cursor = g_new0(struct cursor, 1);
    cursor->run_names = g_ptr_array_new_with_free_func(g_free);
    cursor->rows = g_array_new(false, false, sizeof(struct row));
    *result = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    replay_close(&cursor->replay);
    run_clear(&cursor->run);
    g_ptr_array_unref(cursor->run_names);
    g_array_unref(cursor->rows);
    g_free(cursor);
    return SQLITE_OK;
}

static void add_row(struct cursor *cursor, struct row row)
{
    if (row.span.start_ns >= cursor->from_ns && row.span.start_ns <= cursor->to_ns)
        g_array_append_val(cursor->rows, row);
}

static void add_call(void *cursor, const struct ended_call *call)
{
    add_row(cursor, (struct row){*call, OWNER_THREAD});
}

static void add_slice(void *cursor, const struct slice *slice)
{
    struct ended_call span = {.context = slice->context,
                              .core = slice->core,
                              .start_ns = slice->start_ns,
                              .end_ns = slice->end_ns,
                              .has_returned = true};
    add_row(cursor, (struct row){span, slice->owner});
}

static void start_next_run(struct cursor *cursor)
{
    const struct table *table = table_of(cursor);
    g_autofree char *name = g_ptr_array_steal_index(cursor->run_names, cursor->run_names->len - 1);
    run_clear(&cursor->run);
    if (!store_find_run(table->store, name, &cursor->run, NULL) ||
        cursor->run.events_from_ns > cursor->run.elapsed_ns)
        return;
    replay_open(&cursor->replay, table->store, &cursor->run,
                MAX(cursor->from_ns, cursor->run.events_from_ns));
    profile_observe(cursor->replay.player->profile,
                    table->has_calls
                        ? (struct profile_observer){.call_ended = add_call, .self = cursor}
                        : (struct profile_observer){.slice_ended = add_slice, .self = cursor});
}

static void play_on(struct cursor *cursor)
{
    struct player *player = cursor->replay.player;
    if (!replay_step(&cursor->replay, window_end_ns(&cursor->run, INT64_MAX))) {
        profile_finish(player->profile, cursor->run.elapsed_ns);
        replay_close(&cursor->replay);
    } else if (player->now_ns > cursor->to_ns &&
               !profile_has_open(player->profile, cursor->from_ns, cursor->to_ns)) {
        replay_close(&cursor->replay);
    }
}

static int fill_rows(struct cursor *cursor)
{
    g_array_set_size(cursor->rows, 0);
    cursor->next_row = 0;
    while (cursor->rows->len == 0 && (cursor->replay.player || cursor->run_names->len > 0)) {
        if (cursor->replay.player)
            play_on(cursor);
        else
            start_next_run(cursor);
    }
    return table_of(cursor)->store->failure ? SQLITE_CORRUPT_VTAB : SQLITE_OK;
}

static int start_rows(sqlite3_vtab_cursor *base, int unused, const char *plan, int count,
                      sqlite3_value **values)
{
    (void)unused;
    struct cursor *cursor = (struct cursor *)base;
    struct store *store = table_of(cursor)->store;
    const char *run_name = NULL;
    cursor->from_ns = 0;
    cursor->to_ns = INT64_MAX;
    for (int i = 0; i < count; i++) {
        int type = sqlite3_value_type(values[i]);
        bool is_number = type == SQLITE_INTEGER || type == SQLITE_FLOAT;
        if (plan[i] == PLAN_RUN && type == SQLITE_TEXT)
            run_name = (const char *)sqlite3_value_text(values[i]);
        else if (plan[i] == PLAN_FROM && is_number)
            cursor->from_ns = MAX(cursor->from_ns, sqlite3_value_int64(values[i]));
        else if (plan[i] == PLAN_TO && is_number)
            cursor->to_ns = MIN(cursor->to_ns, sqlite3_value_int64(values[i]));
    }
    replay_close(&cursor->replay);
    g_ptr_array_set_size(cursor->run_names, 0);
    sqlite3_stmt *names =
        QUERY(store, "SELECT name FROM runs WHERE ?1 IS NULL OR name = ?1 ORDER BY id DESC",
              text_value(run_name));
    while (statement_step(store, names))
        g_ptr_array_add(cursor->run_names, g_strdup((const char *)sqlite3_column_text(names, 0)));
    return fill_rows(cursor);
}

static int next_row(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    cursor->row_number++;
    return ++cursor->next_row < cursor->rows->len ? SQLITE_OK : fill_rows(cursor);
}

static int is_past_end(sqlite3_vtab_cursor *base)
{
    return ((struct cursor *)base)->rows->len == 0;
}

static void look_up(sqlite3_context *result, const struct cursor *cursor, const char *sql,
                    int64_t key)
{
    struct store *store = table_of(cursor)->store;
    sqlite3_stmt *row = QUERY(store, sql, INTEGER(cursor->run.id), INTEGER(key));
    if (statement_step(store, row))
        sqlite3_result_value(result, sqlite3_column_value(row, 0));
    sqlite3_reset(row);
}

static int read_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    static const char *const owners[OWNERS] = {"thread", "irq", "agent", "idle", "away", "unknown"};
    const struct cursor *cursor = (struct cursor *)base;
    const struct row *row = &g_array_index(cursor->rows, struct row, cursor->next_row);
    const struct ended_call *span = &row->span;
    const struct value numbers[] = {
        [CORE] = INTEGER(span->core),
        [THREAD_ID] = INTEGER_IF(span->context > 0, span->context),
        [START_NS] = INTEGER(span->start_ns),
        [END_NS] = INTEGER_IF(span->has_returned, span->end_ns),
        [WALL_NS] = INTEGER(span->end_ns - span->start_ns),
        [CALL_DEPTH] = INTEGER(span->depth),
        [CALL_TOTAL_NS] = INTEGER(span->total_ns),
        [CALL_SELF_NS] = INTEGER(span->self_ns),
    };
    if (numbers[column].type == VALUE_INTEGER)
        sqlite3_result_int64(result, numbers[column].integer);
    else if (column == RUN)
        sqlite3_result_text(result, cursor->run.name, -1, SQLITE_TRANSIENT);
    else if (column == THREAD && (row->owner == OWNER_THREAD || row->owner == OWNER_IRQ))
        look_up(result, cursor, "SELECT name FROM contexts WHERE run_id = ? AND context = ?",
                span->context);
    else if (column == SLICE_OWNER && !table_of(cursor)->has_calls)
        sqlite3_result_text(result, owners[row->owner], -1, SQLITE_STATIC);
    else if (column == CALL_NAME)
        look_up(result, cursor, "SELECT name FROM symbols WHERE run_id = ? AND function = ?",
                span->function);
    else if (column == CALL_ADDRESS)
        look_up(result, cursor, "SELECT address FROM symbols WHERE run_id = ? AND function = ?",
                span->function);
    return SQLITE_OK;
}

static int read_row_number(sqlite3_vtab_cursor *base, sqlite3_int64 *number)
{
    *number = ((struct cursor *)base)->row_number;
    return SQLITE_OK;
}

void store_add_event_tables(struct store *store)
{
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xBestIndex = choose_plan,
        .xDisconnect = disconnect_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start_rows,
        .xNext = next_row,
        .xEof = is_past_end,
        .xColumn = read_column,
        .xRowid = read_row_number,
    };
    sqlite3_create_module(store->connection, "calls", &module, store);
    sqlite3_create_module(store->connection, "slices", &module, store);
}
