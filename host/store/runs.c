/* The table of runs. */
#include "host/decode/event.h"
#include "host/store/statement.h"

const char *const run_end_names[RUN_ENDS] = {"exit", "stopped", "fault", "cut"};

void run_clear(struct run *run)
{
    g_free(run->name);
    g_free(run->build_id);
    *run = (struct run){0};
}

static enum run_end end_named(const unsigned char *name)
{
    enum run_end end = RUN_EXIT;
    while (end < RUN_CUT && g_strcmp0((const char *)name, run_end_names[end]) != 0)
        end++;
    return end;
}

static void read_run(sqlite3_stmt *row, struct run *run)
{
    int column = 0;
    run->id = sqlite3_column_int64(row, column++);
    run->name = g_strdup((const char *)sqlite3_column_text(row, column++));
    run->build_id = g_strdup((const char *)sqlite3_column_text(row, column++));
    run->cores = (unsigned)sqlite3_column_int(row, column++);
    run->clock_hz = (uint64_t)sqlite3_column_int64(row, column++);
    run->origin_ticks = (uint64_t)sqlite3_column_int64(row, column++);
    run->elapsed_ns = sqlite3_column_int64(row, column++);
    run->end = end_named(sqlite3_column_text(row, column++));
    run->exit_status = sqlite3_column_int(row, column++);
    run->lost_events = sqlite3_column_int64(row, column++);
    run->damaged_bytes = sqlite3_column_int64(row, column++);
    run->wire_bytes = sqlite3_column_int64(row, column++);
    run->is_complete = sqlite3_column_int(row, column++);
    run->is_emulated = sqlite3_column_int(row, column++);
    run->has_shared_clock = sqlite3_column_int(row, column++);
    run->silent_core = sqlite3_column_int(row, column);
}

bool store_find_run(struct store *store, const char *name, struct run *run, GError **error)
{
    sqlite3_stmt *row =
        QUERY(store,
              "SELECT id, name, build_id, cores, clock_hz, origin_ticks, elapsed_ns,"
              " \"end\", exit_status, lost_events, damaged_bytes, wire_bytes,"
              " complete, emulated, shared_clock, coalesce(silent_core, -1)"
              " FROM runs WHERE ?1 IS NULL OR name = ?1 ORDER BY id DESC",
              text_value(name));
    bool is_found = statement_step(store, row);
    if (is_found)
        read_run(row, run);
    sqlite3_reset(row);
    if (is_found && (run->cores < 1 || run->cores > MAX_STREAMS || run->clock_hz < MIN_CLOCK_HZ))
        store_fail_as_damaged(store);
    if (!store_check(store, error))
        return false;
    if (!is_found && name)
        return FAIL(error, "%s has no run named %s; rtscope runs lists them", store->path, name);
    return is_found || FAIL(error, "%s holds no run; record one first", store->path);
}

bool store_has_run(struct store *store, const char *name)
{
    sqlite3_stmt *row = QUERY(store, "SELECT 1 FROM runs WHERE name = ?1", text_value(name));
    bool is_found = statement_step(store, row);
    sqlite3_reset(row);
    return is_found;
}

void store_add_run(struct store *store, struct run *run, const char *stem, const char *firmware,
                   const char *source)
{
    run->name = g_strdup(stem);
    for (unsigned number = 2; store_has_run(store, run->name); number++) {
        g_free(run->name);
        run->name = g_strdup_printf("%s-%u", stem, number);
    }
    EXECUTE(store,
            "INSERT INTO runs (name, recorded_at, firmware, source)"
            " VALUES (?1, strftime('%Y-%m-%dT%H:%M:%SZ'), ?2, ?3)",
            text_value(run->name), text_value(firmware), text_value(source));
    run->id = sqlite3_last_insert_rowid(store->connection);
}

void store_update_run(struct store *store, const struct run *run)
{
    EXECUTE(
        store,
        "UPDATE runs SET (build_id, cores, clock_hz, origin_ticks, elapsed_ns, \"end\","
        " exit_status, lost_events, damaged_bytes, wire_bytes, complete, emulated, shared_clock,"
        " silent_core)"
        " = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?",
        text_value(run->build_id), INTEGER(run->cores), INTEGER(run->clock_hz),
        INTEGER(run->origin_ticks), INTEGER(run->elapsed_ns), text_value(run_end_names[run->end]),
        INTEGER_IF(run->end == RUN_EXIT, run->exit_status), INTEGER(run->lost_events),
        INTEGER(run->damaged_bytes), INTEGER(run->wire_bytes), INTEGER(run->is_complete),
        INTEGER(run->is_emulated), INTEGER(run->has_shared_clock),
        INTEGER_IF(run->silent_core >= 0, run->silent_core), INTEGER(run->id));
}
