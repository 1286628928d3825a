#include "host/store/trim.h"

#include "host/store/replay.h"
#include "host/store/statement.h"

static int64_t event_bytes(struct store *store, int64_t first_run_id, int64_t last_run_id)
{
    return statement_number(
        store,
        QUERY(store,
              "SELECT (SELECT total(length(frames)) FROM chunks WHERE run_id BETWEEN ?1 AND ?2) +"
              " (SELECT total(length(state)) FROM checkpoints WHERE run_id BETWEEN ?1 AND ?2) +"
              " (SELECT 24 * count(*) FROM job_rows WHERE run_id BETWEEN ?1 AND ?2) +"
              " (SELECT total(24 + length(routines)) FROM sample_rows WHERE run_id BETWEEN ?1 AND "
              "?2) +"
              " (SELECT 24 * count(*) FROM heap_rows WHERE run_id BETWEEN ?1 AND ?2) +"
              " (SELECT 64 * count(*) FROM mark_rows WHERE run_id BETWEEN ?1 AND ?2)",
              INTEGER(first_run_id), INTEGER(last_run_id)));
}

static void drop_checkpoints(struct store *store, const struct run *run, int64_t before_ns)
{
    EXECUTE(store, "DELETE FROM checkpoints WHERE run_id = ? AND time_ns < ?", INTEGER(run->id),
            INTEGER(before_ns));
    EXECUTE(store, "DELETE FROM job_rows WHERE run_id = ? AND end_ns <= ?", INTEGER(run->id),
            INTEGER(before_ns));
    EXECUTE(store, "DELETE FROM mark_rows WHERE run_id = ? AND end_ns <= ?", INTEGER(run->id),
            INTEGER(before_ns));
    EXECUTE(store, "DELETE FROM sample_rows WHERE run_id = ? AND time_ns <= ?", INTEGER(run->id),
            INTEGER(before_ns));
    EXECUTE(store, "DELETE FROM heap_rows WHERE run_id = ? AND time_ns <= ?", INTEGER(run->id),
            INTEGER(before_ns));
    EXECUTE(store, "UPDATE runs SET events_from_ns = ? + 1 WHERE id = ?", INTEGER(before_ns),
            INTEGER(run->id));
}

static void drop_before_checkpoint(struct store *store, const struct run *run, int64_t time_ns)
{
    struct replay replay;
    replay_open(&replay, store, run, time_ns + 1);
    for (unsigned i = 0; i < run->cores; i++)
        EXECUTE(store,
                "DELETE FROM chunks WHERE run_id = ?1 AND stream = ?2 AND position < (SELECT "
                "max(position)"
                " FROM chunks WHERE run_id = ?1 AND stream = ?2 AND position <= ?3)",
                INTEGER(run->id), INTEGER(i), INTEGER(replay.player->merger->streams[i].offset));
    replay_close(&replay);
    drop_checkpoints(store, run, time_ns);
}

/* False if nothing more of it can go. */
static bool trim_run(struct store *store, const struct run *run, int64_t excess_bytes,
                     bool is_being_recorded)
{
    int64_t bytes = event_bytes(store, run->id, run->id);
    int64_t count = statement_number(
        store, QUERY(store, "SELECT count(*) FROM checkpoints WHERE run_id = ? AND time_ns >= ?",
                     INTEGER(run->id), INTEGER(run->events_from_ns)));
    if (!is_being_recorded && (bytes <= excess_bytes || count <= 0)) {
        EXECUTE(store, "DELETE FROM chunks WHERE run_id = ?", INTEGER(run->id));
        drop_checkpoints(store, run, run->elapsed_ns + 1);
        return true;
    }
    /* Checkpoints are about evenly spaced. */
    int64_t skipped =
        MIN(count - 1, (int64_t)((double)count * (double)excess_bytes / (double)MAX(bytes, 1)));
    int64_t time_ns = statement_number(
        store, QUERY(store,
                     "SELECT time_ns FROM checkpoints WHERE run_id = ? AND time_ns >= ?"
                     " ORDER BY 1 LIMIT 1 OFFSET ?",
                     INTEGER(run->id), INTEGER(run->events_from_ns), INTEGER(skipped)));
    if (time_ns >= 0)
        drop_before_checkpoint(store, run, time_ns);
    return time_ns >= 0;
}

void store_trim_events(struct store *store, int64_t most_bytes, int64_t recording_run_id)
{
    for (int64_t excess_bytes;
         (excess_bytes = event_bytes(store, 0, INT64_MAX) - most_bytes) > 0;) {
        sqlite3_stmt *oldest = statement_start(
            store, "SELECT name FROM runs WHERE id = (SELECT min(run_id) FROM chunks)", NULL, 0);
        g_autofree char *name = statement_step(store, oldest)
                                    ? g_strdup((const char *)sqlite3_column_text(oldest, 0))
                                    : NULL;
        sqlite3_reset(oldest);
        g_auto(Run) run = {0};
        if (!name || !store_find_run(store, name, &run, NULL) ||
            !trim_run(store, &run, excess_bytes, run.id == recording_run_id))
            break;
    }
    if (recording_run_id == 0)
        store_script(store, "PRAGMA incremental_vacuum");
}
