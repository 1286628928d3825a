/* What only the emulator knows: basic blocks, the mix of instructions, and contended cache lines.
 */
#include "host/profile/view.h"
#include "host/report/report.h"
#include "host/store/executions.h"
#include "host/store/replay.h"
#include "host/store/scheduling.h"

enum {
    DEFAULT_ROWS = 30,
    DEFAULT_ORDER_ROWS = 200,
};

bool check_agentless(const struct run *run, GError **error)
{
    return run->is_agentless || FAIL(error,
                                     "run %s is from the agent, which does not count instructions; "
                                     "record with rtscope emulate",
                                     run->name);
}

bool check_whole_run(const struct report *report, GError **error)
{
    /* Only a Linux program's switches are the tracer's own. */
    bool knows_threads = report->run->is_linux;
    return check_agentless(report->run, error) &&
           ((!report->has_window && (!report->filter.thread || knows_threads) &&
             report->filter.core < 0) ||
            FAIL(error,
                 "instructions are counted over the whole run%s; use emulate "
                 "--start and --stop, or blocks --order",
                 knows_threads ? "" : " and all threads"));
}

static struct value where_written(const struct rows *rows, GString *scratch)
{
    if (rows_get(rows, "file").type == VALUE_NULL || rows_get(rows, "line").type == VALUE_NULL)
        return NULL_VALUE;
    g_autofree char *name = g_path_get_basename(rows_get(rows, "file").text);
    g_string_printf(scratch, "%s:%" G_GINT64_FORMAT, name, rows_get(rows, "line").integer);
    return text_value(scratch->str);
}

bool report_blocks(const struct report *report, GError **error)
{
    static const struct derived_column extras[] = {{"source", where_written}};
    static const struct layout layout = {
        query_blocks, "percent executions instructions address source function",
        extras,       G_N_ELEMENTS(extras),
        DEFAULT_ROWS, NULL};
    return check_whole_run(report, error) && print_report(report, &layout, error);
}

bool report_mix(const struct report *report, GError **error)
{
    static const struct layout layout = {query_mix, "percent executions mnemonic",
                                         .default_rows = DEFAULT_ROWS};
    return check_whole_run(report, error) && print_report(report, &layout, error);
}

bool report_sharing(const struct report *report, GError **error)
{
    static const struct layout layout = {
        query_shared_lines, "invalidations address cores variables", .default_rows = DEFAULT_ROWS,
        .aside = "\"modelled\": [\"invalidations\"]"};
    if (!report->run->is_agentless || !(report->run->offered_events >> RTS_EVENT_l1d_misses & 1))
        return FAIL(
            error,
            "run %s has no model of the caches; record with rtscope emulate --cache 32k:2:64",
            report->run->name);
    if (!print_report(report, &layout, error))
        return false;
    if (report->format == FORMAT_TABLE)
        fputs(
            "\nThese are modelled. The cores take long turns, so on hardware there are far more.\n",
            report->out);
    return true;
}

static void write_block(const struct report *report, struct table *table, const struct event *event,
                        int64_t context)
{
    g_autofree char *thread = describe_context(report->store, report->run, context).name;
    g_autofree char *function =
        query_routine_name(report->store, report->run, (uint32_t)event->block.address);
    table_row(table, (const struct value[]){
                         INTEGER(event->time_ns - (uint32_t)event->block.instructions),
                         INTEGER(event->stream), text_value(thread),
                         INTEGER((uint32_t)event->block.address),
                         INTEGER((uint32_t)event->block.instructions), text_value(function)});
}

bool report_block_order(const struct report *report, GError **error)
{
    static const struct column columns[] = {
        {"start_ns", COLUMN_COUNT},  {"core", COLUMN_PLAIN},         {"thread", COLUMN_PLAIN},
        {"address", COLUMN_ADDRESS}, {"instructions", COLUMN_COUNT}, {"function", COLUMN_PLAIN}};
    if (!check_agentless(report->run, error))
        return false;
    if (!report->run->has_blocks)
        return FAIL(
            error, "run %s does not have its blocks in order; record with rtscope emulate --blocks",
            report->run->name);
    g_autoptr(GHashTable) chosen =
        query_chosen_contexts(report->store, report->run, &report->filter);
    struct replay replay;
    struct table table;
    replay_seek(&replay, report->store, report->run, report->from_ns);
    print_heading(report);
    table_begin(&table, report->out, report->format, report->run, columns, G_N_ELEMENTS(columns));
    int64_t shown = 0;
    const struct event *event;
    while ((event = replay_next(&replay, window_end_ns(report->run, report->to_ns))) &&
           !ferror(report->out)) {
        int64_t context = profile_view_core(replay.player->profile, event->stream).context;
        if (event->type == RTS_BLOCK &&
            (!report->filter.thread || g_hash_table_contains(chosen, &context))) {
            if (shown == row_limit(report, DEFAULT_ORDER_ROWS))
                break;
            write_block(report, &table, event, context);
            shown++;
        }
        profile_apply(replay.player->profile, event);
    }
    table_end(&table);
    print_shortened_note(report, shown, event ? -1 : shown, "blocks");
    replay_close(&replay);
    return store_check(report->store, error);
}
