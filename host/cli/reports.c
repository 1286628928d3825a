/* The commands that read the store. They differ only in the report that they call. */
#include "host/cli/commands.h"
#include "host/report/report.h"
#include "host/store/replay.h"
#include "host/store/samples.h"
#include "host/text/text.h"

enum {
    MAX_INTERVALS = 1000000,
};

enum trait {
    /* Its rows each know their core, even in totals mode. */
    KNOWS_CORES = 1 << 0,
    /* A window of it needs single calls, which totals lack. */
    SUMS_CALLS = 1 << 1,
    /* It is as whole as the events are, whatever the sums. */
    RELIES_ON_EVENTS = 1 << 2,
    /* It plays the events itself; the second finds out by itself whether they were kept. */
    PLAYS_EVENTS = 1 << 3,
    EXPLAINS = 1 << 4,
    READS_SAMPLES = 1 << 5,
    READS_HEAP = 1 << 6,
    OPERAND_IS_FUNCTION = 1 << 7,
};

/* How each command reads a run. One that has no report here prints its own. */
static const struct reading {
    const char *command;
    report_function *print;
    unsigned traits;
} readings[] = {
    {"summary", report_summary, SUMS_CALLS},
    {"functions", report_functions, SUMS_CALLS},
    {"graph", NULL, SUMS_CALLS},
    {"threads", report_threads, 0},
    {"load", report_load, KNOWS_CORES},
    {"samples", report_samples, KNOWS_CORES | READS_SAMPLES},
    {"annotate", report_annotation, KNOWS_CORES | READS_SAMPLES | OPERAND_IS_FUNCTION},
    {"heap", report_heap, READS_HEAP},
    {"blocks", NULL, PLAYS_EVENTS},
    {"sharing", report_sharing, 0},
    {"explain", NULL, EXPLAINS},
    {"locks", report_locks, RELIES_ON_EVENTS},
    {"irqs", report_irqs, 0},
    {"marks", report_marks, KNOWS_CORES | RELIES_ON_EVENTS | PLAYS_EVENTS},
    {"replay", report_replay, KNOWS_CORES | RELIES_ON_EVENTS | PLAYS_EVENTS},
    {"states", report_last_states, 0},
};

static struct reading reading_of(const char *command)
{
    for (size_t i = 0; i < G_N_ELEMENTS(readings); i++)
        if (strcmp(readings[i].command, command) == 0)
            return readings[i];
    return (struct reading){0};
}

static bool has_trait(const struct arguments *arguments, unsigned traits)
{
    return reading_of(arguments->command).traits & traits;
}

const char *const *groupings_of(const char *command)
{
    static const char *const of_calls[GROUPINGS] = {[BY_THREAD] = "thread", [BY_CORE] = "core"};
    static const char *const of_samples[GROUPINGS] = {NULL,   "thread", "core", "library",
                                                      "file", "line",   "edge"};
    static const char *const of_heap[GROUPINGS] = {[BY_THREAD] = "thread", [BY_STACK] = "stack"};
    unsigned traits = reading_of(command).traits;
    return traits & READS_SAMPLES ? of_samples : traits & READS_HEAP ? of_heap : of_calls;
}

bool read_report_options(const struct arguments *arguments, struct report *report, GError **error)
{
    int64_t interval_ns = 0;
    unsigned format = FORMAT_TABLE;
    unsigned by = BY_NOTHING;
    int64_t core = -1;
    static const struct run no_run;
    *report = (struct report){.run = &no_run,
                              .is_raw = arguments->options[OPTION_RAW],
                              .out = stdout,
                              .limit = DEFAULT_LIMIT,
                              .to_ns = INT64_MAX};
    if (!option_choice(arguments, OPTION_FORMAT, format_names, FORMATS, &format, error) ||
        !option_choice(arguments, OPTION_BY, groupings_of(arguments->command), GROUPINGS, &by,
                       error) ||
        !option_time(arguments, OPTION_INTERVAL, 1, &interval_ns, error) ||
        !option_integer(arguments, OPTION_CORE, 0, MAX_STREAMS - 1, &core, error) ||
        !option_integer(arguments, OPTION_LIMIT, 0, INT32_MAX, &report->limit, error) ||
        !option_integer(arguments, OPTION_DEPTH, 1, MAX_CALL_DEPTH, &report->depth, error) ||
        !option_time(arguments, OPTION_FROM, 0, &report->from_ns, error) ||
        !option_time(arguments, OPTION_TO, 1, &report->to_ns, error))
        return false;
    report->format = format;
    report->filter = (struct filter){
        .thread = has_trait(arguments, EXPLAINS) ? arguments->operands[0]
                                                 : arguments->options[OPTION_THREAD],
        .core = (int)core,
        .function = has_trait(arguments, OPERAND_IS_FUNCTION) ? arguments->operands[0]
                                                              : arguments->options[OPTION_FUNCTION],
        .by = by,
        .sort = arguments->options[OPTION_SORT],
        .is_of_cores = has_trait(arguments, KNOWS_CORES),
        .interval_ns = interval_ns,
    };
    return report->from_ns < report->to_ns ||
           FAIL(error, "--from %s is not before --to %s; swap them",
                arguments->options[OPTION_FROM], arguments->options[OPTION_TO]);
}

static bool check_kept(const struct run *run, int64_t from_ns, GError **error)
{
    g_autoptr(GString) start = g_string_new(NULL);
    append_duration(start, MIN(run->events_from_ns, run->elapsed_ns));
    return from_ns >= run->events_from_ns ||
           FAIL(error,
                "--keep-events has dropped the events of run %s before %s; ask for the whole run's "
                "sums, or a later --from",
                run->name, start->str);
}

static bool check_events(const struct arguments *arguments, struct run *run,
                         const struct window *window, GError **error)
{
    if (run->mode == RTS_MODE_TOTALS && (window->is_raw || has_trait(arguments, SUMS_CALLS)))
        return FAIL(error,
                    "run %s has totals and no single calls; ask for the whole run without --raw, "
                    "or record with MODE=trace",
                    run->name);
    run_rely_on_events(run);
    return check_kept(run, window->from_ns, error);
}

static bool select_notes(const struct arguments *arguments, struct report *report, struct run *run,
                         GError **error)
{
    bool is_heap = has_trait(arguments, READS_HEAP);
    bool has_intervals = report->filter.interval_ns > 0;
    run_rely_on_notes(run, is_heap ? run->lost_heap_calls : run->lost_samples);
    if (is_heap &&
        (has_intervals ? report->filter.thread || report->filter.function || report->filter.by
                       : report->has_window))
        return FAIL(error,
                    "the heap's sites are for the whole run, and --interval is for the whole heap; "
                    "use --from and --to with --interval, and the other filters without it");
    if ((report->has_window || has_intervals) && !check_kept(run, report->from_ns, error))
        return false;
    if (report->has_window && !is_heap)
        store_select_sample_window(report->store, run, report->from_ns,
                                   window_end_ns(run, report->to_ns));
    return store_check(report->store, error);
}

/* The stored sums answer for the whole run; anything else plays its events again. */
static bool select_window(const struct arguments *arguments, struct report *report, struct run *run,
                          bool needs_paths, GError **error)
{
    report->to_ns = MIN(report->to_ns, run->elapsed_ns);
    report->has_window = report->from_ns > 0 || report->to_ns < run->elapsed_ns;
    if (report->has_window && report->from_ns >= run->elapsed_ns) {
        g_autoptr(GString) length = g_string_new(NULL);
        append_duration(length, run->elapsed_ns);
        return FAIL(error,
                    "--from %s is past the end of run %s, which lasts %s; choose an earlier time",
                    arguments->options[OPTION_FROM], run->name, length->str);
    }
    report->filter.from_ns = report->from_ns;
    report->filter.to_ns = report->to_ns;
    if (has_trait(arguments, RELIES_ON_EVENTS))
        run_rely_on_events(run);
    if (has_trait(arguments, PLAYS_EVENTS | EXPLAINS))
        return has_trait(arguments, EXPLAINS) || check_kept(run, report->from_ns, error);
    struct window window = {report->from_ns, report->to_ns, report->filter.interval_ns,
                            needs_paths ? report->filter.core : -1, report->is_raw};
    if (window.interval_ns > 0 &&
        (window.to_ns - window.from_ns - 1) / window.interval_ns >= MAX_INTERVALS)
        return FAIL(error,
                    "--interval %s gives more than a million intervals, the limit; choose a "
                    "longer one, or a window with --from and --to",
                    arguments->options[OPTION_INTERVAL]);
    if (has_trait(arguments, READS_SAMPLES | READS_HEAP))
        return select_notes(arguments, report, run, error);
    /* Totals know each pinned thread's core. */
    window.paths_core = run->mode == RTS_MODE_TOTALS ? -1 : window.paths_core;
    if (report->has_window || window.is_raw || window.interval_ns > 0 || window.paths_core >= 0) {
        if (!check_events(arguments, run, &window, error))
            return false;
        store_select_window(report->store, run, &window);
    }
    return store_check(report->store, error);
}

struct store *open_run(const struct arguments *arguments, struct report *report, struct run *run,
                       bool needs_paths, GError **error)
{
    g_autoptr(Store) store = store_open(database_path(arguments), STORE_READ, error);
    report->store = store;
    report->run = run;
    if (!store || !store_find_run(store, arguments->options[OPTION_RUN], run, error) ||
        !store_check_filter(store, run, &report->filter, error) ||
        !select_window(arguments, report, run, needs_paths, error))
        return NULL;
    return g_steal_pointer(&store);
}

static bool report_on_run(const struct arguments *arguments, report_function *print, GError **error)
{
    struct report report;
    if (!read_report_options(arguments, &report, error))
        return false;
    g_auto(Run) run = {0};
    g_autoptr(Store) store = open_run(arguments, &report, &run, false, error);
    return store && print(&report, error);
}

static bool report_on_store(const struct arguments *arguments, const char *sql, GError **error)
{
    struct report report;
    if (!read_report_options(arguments, &report, error))
        return false;
    g_autoptr(Store) store = store_open(database_path(arguments), STORE_READ, error);
    report.store = store;
    return store && (sql ? report_sql(&report, sql, error) : report_runs(&report, error));
}

bool command_report(const struct arguments *arguments, GError **error)
{
    return report_on_run(arguments, reading_of(arguments->command).print, error);
}

bool command_runs(const struct arguments *arguments, GError **error)
{
    return report_on_store(arguments, NULL, error);
}

bool command_sql(const struct arguments *arguments, GError **error)
{
    return report_on_store(arguments, arguments->operands[0], error);
}

bool command_counters(const struct arguments *arguments, GError **error)
{
    return report_on_run(arguments,
                         arguments->options[OPTION_LIST] ? report_events : report_counters, error);
}

bool command_blocks(const struct arguments *arguments, GError **error)
{
    const char *const *options = arguments->options;
    if (options[OPTION_ORDER] &&
        (options[OPTION_MIX] || options[OPTION_SORT] || options[OPTION_FUNCTION]))
        return FAIL(error,
                    "--order lists every block as it ran; leave out --mix, --sort and --function");
    return report_on_run(arguments,
                         options[OPTION_ORDER] ? report_block_order
                         : options[OPTION_MIX] ? report_mix
                                               : report_blocks,
                         error);
}
