/* The table of runs. */
#include "host/decode/event.h"
#include "host/store/statement.h"
#include "host/text/spelling.h"

const char *const run_end_names[RUN_ENDS] = {"exit", "stopped", "fault", "cut"};

const char *const mode_names[RTS_MODES] = {"trace", "totals", "flight"};

#define EVENT_TEXTS(name, arm_number, meaning) {#name, meaning},
const struct event_text event_texts[RTS_EVENT_KINDS + 1] = {RTS_EVENTS(EVENT_TEXTS){"unknown", ""}};

void run_clear(struct run *run)
{
    g_free(run->name);
    g_free(run->build_id);
    g_clear_pointer(&run->handler_names, g_ptr_array_unref);
    *run = (struct run){0};
}

/* The last if none matches. */
static unsigned index_named(const char *const *names, unsigned count, const unsigned char *name)
{
    unsigned index = 0;
    while (index + 1 < count && g_strcmp0((const char *)name, names[index]) != 0)
        index++;
    return index;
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
    run->end = index_named(run_end_names, RUN_ENDS, sqlite3_column_text(row, column++));
    run->exit_status = sqlite3_column_int(row, column++);
    run->lost_events = sqlite3_column_int64(row, column++);
    run->damaged_bytes = sqlite3_column_int64(row, column++);
    run->wire_bytes = sqlite3_column_int64(row, column++);
    run->is_complete = sqlite3_column_int(row, column++);
    run->is_emulated = sqlite3_column_int(row, column++);
    run->has_shared_clock = sqlite3_column_int(row, column++);
    run->silent_core = sqlite3_column_int(row, column++);
    run->mode = index_named(mode_names, RTS_MODES, sqlite3_column_text(row, column++));
    run->lost_scheduling = sqlite3_column_int64(row, column++);
    run->untabled_calls = sqlite3_column_int64(row, column++);
    run->stale_ns = sqlite3_column_int64(row, column++);
    run->events_from_ns = sqlite3_column_int64(row, column++);
    run->sample_rate = sqlite3_column_int64(row, column++);
    run->sampled_event = (unsigned)sqlite3_column_int(row, column++);
    run->offered_events = (uint32_t)sqlite3_column_int64(row, column++);
    run->counted_events = (uint64_t)sqlite3_column_int64(row, column++);
    run->lost_samples = sqlite3_column_int64(row, column++);
    run->lost_heap_calls = sqlite3_column_int64(row, column++);
    run->is_agentless = sqlite3_column_int(row, column++);
    run->has_blocks = sqlite3_column_int(row, column++);
    run->has_estimated_switches = sqlite3_column_int(row, column++);
    run->is_linux = sqlite3_column_int(row, column);
}

GPtrArray *store_list_names(struct store *store, const struct run *run, enum name_kind kind)
{
    static const char *const queries[] = {
        [RUN_NAMES] = "SELECT name FROM runs WHERE ?1 IS NOT NULL ORDER BY id DESC",
        [THREAD_NAMES] = "SELECT DISTINCT name FROM contexts WHERE run_id = ?1",
        [FUNCTION_NAMES] = "SELECT name FROM symbols WHERE run_id = ?1 UNION SELECT name FROM "
                           "routines WHERE run_id = ?1",
    };
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (sqlite3_stmt *row = QUERY(store, queries[kind], INTEGER(run ? run->id : 0));
         statement_step(store, row);)
        if (sqlite3_column_text(row, 0))
            g_ptr_array_add(names, g_strdup((const char *)sqlite3_column_text(row, 0)));
    return names;
}

char *store_spelling_hint(struct store *store, const struct run *run, enum name_kind kind,
                          const char *typed)
{
    g_autoptr(GPtrArray) names = store_list_names(store, run, kind);
    return spelling_hint(typed, names);
}

bool store_find_run(struct store *store, const char *name, struct run *run, GError **error)
{
    sqlite3_stmt *row =
        QUERY(store,
              "SELECT id, name, build_id, cores, clock_hz, origin_ticks, elapsed_ns,"
              " \"end\", exit_status, lost_events, damaged_bytes, wire_bytes,"
              " complete, emulated, shared_clock, coalesce(silent_core, -1),"
              " mode, lost_scheduling, untabled_calls, stale_ns, events_from_ns,"
              " sample_rate, sampled_event, offered_events, counted_events, lost_samples,"
              " lost_heap_calls, agentless, has_blocks, estimated_switches, linux"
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
    if (!is_found && name) {
        g_autofree char *hint = store_spelling_hint(store, NULL, RUN_NAMES, name);
        return FAIL(error, "%s has no run named %s%s; rtscope runs lists them", store->path, name,
                    hint);
    }
    return is_found || FAIL(error, "%s holds no run; record one first", store->path);
}

static bool store_has_run(struct store *store, const char *name)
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
        " silent_core, mode, lost_scheduling, untabled_calls, stale_ns, sample_rate, sampled_event,"
        " offered_events, counted_events, lost_samples, lost_heap_calls, agentless, has_blocks, "
        "estimated_switches, linux)"
        " = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        " WHERE id = ?",
        text_value(run->build_id), INTEGER(run->cores), INTEGER(run->clock_hz),
        INTEGER(run->origin_ticks), INTEGER(run->elapsed_ns), text_value(run_end_names[run->end]),
        INTEGER_IF(run->end == RUN_EXIT, run->exit_status), INTEGER(run->lost_events),
        INTEGER(run->damaged_bytes), INTEGER(run->wire_bytes), INTEGER(run->is_complete),
        INTEGER(run->is_emulated), INTEGER(run->has_shared_clock),
        INTEGER_IF(run->silent_core >= 0, run->silent_core), text_value(mode_names[run->mode]),
        INTEGER(run->lost_scheduling), INTEGER(run->untabled_calls), INTEGER(run->stale_ns),
        INTEGER(run->sample_rate), INTEGER(run->sampled_event), INTEGER(run->offered_events),
        INTEGER(run->counted_events), INTEGER(run->lost_samples), INTEGER(run->lost_heap_calls),
        INTEGER(run->is_agentless), INTEGER(run->has_blocks), INTEGER(run->has_estimated_switches),
        INTEGER(run->is_linux), INTEGER(run->id));
}

bool store_check_new_name(struct store *store, const char *name, GError **error)
{
    if (!*name || !g_utf8_validate(name, -1, NULL))
        return FAIL(error, "that name for a run is empty or not UTF-8; choose another");
    return !store_has_run(store, name) ||
           FAIL(error, "%s already has a run named %s; choose another name", store->path, name);
}

bool store_rename_run(struct store *store, const char *name, const char *new_name, GError **error)
{
    g_auto(Run) run = {0};
    if (!store_find_run(store, name, &run, error) || !store_check_new_name(store, new_name, error))
        return false;
    EXECUTE(store, "UPDATE runs SET name = ? WHERE id = ?", text_value(new_name), INTEGER(run.id));
    store_commit(store);
    return store_check(store, error);
}

bool store_delete_run(struct store *store, const char *name, GError **error)
{
    g_auto(Run) run = {0};
    if (!store_find_run(store, name, &run, error))
        return false;
    g_autoptr(GString) script = g_string_new(NULL);
    sqlite3_stmt *tables = QUERY(
        store,
        "SELECT format('DELETE FROM \"%w\" WHERE run_id = %d;', t.name, ?) FROM sqlite_schema t,"
        " pragma_table_info(t.name) c WHERE t.type = 'table' AND c.name = 'run_id'",
        INTEGER(run.id));
    while (statement_step(store, tables))
        g_string_append(script, (const char *)sqlite3_column_text(tables, 0));
    EXECUTE(store, "DELETE FROM runs WHERE id = ?", INTEGER(run.id));
    store_script(store, g_string_append(script, "PRAGMA incremental_vacuum")->str);
    store_commit(store);
    return store_check(store, error);
}

void run_rely_on_events(struct run *run)
{
    if (run->mode == RTS_MODE_TOTALS) {
        run->lost_events = run->lost_scheduling;
        run->untabled_calls = run->stale_ns = 0;
        run->is_complete &= run->lost_scheduling == 0;
    }
}

void run_rely_on_notes(struct run *run, int64_t lost)
{
    run->lost_events = lost;
    run->untabled_calls = run->stale_ns = 0;
    run->is_complete =
        lost == 0 && run->silent_core < 0 && (run->end == RUN_EXIT || run->end == RUN_STOPPED);
}
