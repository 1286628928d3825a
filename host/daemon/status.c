/* What rtscope status prints. */
#include "host/daemon/recorder_state.h"
#include "host/report/table.h"

static const char *state_of(const struct recorder *recorder)
{
    if (!recorder->link)
        return recorder->should_reopen ? "disconnected" : "ended";
    if (recorder->is_paused)
        return "stopped";
    return target_is_described(&recorder->target) ? "recording" : "waiting";
}

void recorder_write_status(const struct recorder *recorder, const char *format, FILE *out)
{
    static const char *const names[] = {
        "state",      "source",      "firmware",      "mode",       "run",        "elapsed_ns",
        "wire_bytes", "lost_events", "damaged_bytes", "table_rows", "table_size", "oldest_row_ns"};
    static const struct run no_run;
    const struct recording *recording = recorder->recording;
    bool has_run = recording && recording->player;
    const struct run *run = has_run ? &recording->run : &no_run;
    bool has_table = has_run && recorder->target.totals;
    struct totals_state table =
        has_table ? totals_state(recorder->target.totals) : (struct totals_state){0};
    uint64_t now_ticks = MAX(table.until_ticks, recorder->target.description.time_ticks);
    const struct value values[G_N_ELEMENTS(names)] = {
        text_value(state_of(recorder)),
        text_value(recorder->plan->recording.source),
        text_value(recorder->plan->recording.image->path),
        text_value(target_is_described(&recorder->target)
                       ? mode_names[description_mode(&recorder->target.description)]
                       : NULL),
        text_value(run->name),
        INTEGER_IF(has_run, run->elapsed_ns),
        INTEGER_IF(has_run, run->wire_bytes),
        INTEGER_IF(has_run, run->lost_events),
        INTEGER(recording ? recording->run.damaged_bytes : recorder->early_damaged_bytes),
        INTEGER_IF(has_table, table.rows),
        INTEGER_IF(has_table, table.capacity),
        INTEGER_IF(has_table,
                   recording_ns(recording, now_ticks) -
                       recording_ns(recording, MAX(table.fresh_ticks, run->origin_ticks))),
    };
    struct column columns[G_N_ELEMENTS(names)];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        columns[i] = column_named(names[i]);
    enum format chosen = FORMAT_TABLE;
    for (enum format other = 0; other < FORMATS; other++)
        chosen = strcmp(format, format_names[other]) == 0 ? other : chosen;
    write_record(out, chosen, columns, values, G_N_ELEMENTS(names));
}
