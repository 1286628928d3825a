#include "host/cli/budget.h"

#include "host/instrument/budget.h"
#include "host/report/snapshot.h"
#include "host/store/queries.h"
#include "host/store/results.h"
#include "host/text/text.h"

/* What a trace takes on the wire, with room to spare. */
enum {
    CALL_BYTES = 4,
    SWITCH_BYTES = 32,
    INTERRUPT_BYTES = 28,
};

struct measurement {
    struct usage *usages;
    int64_t calls, work_ns, scheduling_bytes;
    /* Of the time of the core where it is largest. */
    double agent_share;
};

static bool read_usages(struct store *store, const struct run *run, const struct program *program,
                        struct measurement *measurement, GError **error)
{
    g_autoptr(Rows) functions = query_functions(store, run, &NO_FILTER, error);
    while (functions && rows_next(functions)) {
        /* It is a library's. */
        if (rows_get(functions, "address").integer > UINT32_MAX)
            continue;
        uint32_t index =
            program_routine_at(program, (uint32_t)rows_get(functions, "address").integer);
        if (index == NO_ROUTINE || g_strcmp0(rows_get(functions, "symbol").text,
                                             program->routines[index].symbol->symbol) != 0)
            return FAIL(error,
                        "run %s is of another build than %s (%s has moved); instrument this one "
                        "without --budget, and record it first",
                        run->name, program->image->path, rows_get(functions, "name").text);
        measurement->usages[index].calls += rows_get(functions, "calls").integer;
        measurement->usages[index].total_ns += rows_get(functions, "total_ns").integer;
        measurement->calls += rows_get(functions, "calls").integer;
    }
    return functions && rows_check(functions, error);
}

static bool measure(struct store *store, const struct run *run, const struct program *program,
                    struct measurement *measurement, GError **error)
{
    if (run->lost_events > 0)
        return FAIL(error,
                    "run %s has lost calls, so its counts are too low for a budget; record one "
                    "with MODE=totals",
                    run->name);
    g_autoptr(Snapshot) sums = snapshot_of_run(store, run, error);
    if (!sums || !read_usages(store, run, program, measurement, error))
        return false;
    for (unsigned core = 0; core < run->cores; core++) {
        measurement->work_ns += sums->core_ns[core][OWNER_THREAD] + sums->core_ns[core][OWNER_IRQ];
        int64_t running_ns = snapshot_known_ns(sums, core) - sums->core_ns[core][OWNER_AWAY];
        measurement->agent_share =
            MAX(measurement->agent_share,
                (double)sums->core_ns[core][OWNER_AGENT] / (double)MAX(running_ns, 1));
    }
    measurement->scheduling_bytes =
        sums->switches * SWITCH_BYTES + sums->interrupts * INTERRUPT_BYTES;
    return measurement->calls > 0 ||
           FAIL(error, "run %s has no calls; record an image with probes", run->name);
}

/* In a trace the drain adds about as much as the probes take. */
static double call_cost_ns(struct store *store, const struct run *run)
{
    struct costs costs = {0};
    store_load_costs(store, run, &costs);
    const struct cost *entry = &costs.of[RTS_COST_ENTRY];
    const struct cost *exit = &costs.of[RTS_COST_RETURN];
    return (double)(entry->before + entry->after + exit->before + exit->after) /
           (1 << COST_FRACTION_BITS) * (run->mode == RTS_MODE_TOTALS ? 1 : 2);
}

static void describe(GString *outcome, const struct program *program,
                     const struct verdict *verdicts, int64_t kept_calls, int64_t calls)
{
    int64_t dropped = 0;
    for (uint32_t i = 0; i < program->routine_count; i++)
        dropped += verdicts[i].reason == over_budget_reason;
    append_count(g_string_append(outcome, "The budget drops "), dropped);
    append_count(
        g_string_append(outcome, dropped == 1 ? " function, and keeps " : " functions, and keeps "),
        kept_calls);
    append_count(g_string_append(outcome, " of the run's "), calls);
    g_string_append(outcome, " calls");
}

bool apply_budget(const struct arguments *arguments, const struct program *program,
                  struct verdict *verdicts, GString *outcome, GError **error)
{
    static const struct unit units[] = {
        {"%", 0.01L}, {"B/s", 1}, {"kB/s", 1e3L}, {"MB/s", 1e6L}, {"baud", 0.1L}};
    const char *text = arguments->options[OPTION_BUDGET];
    long double limit = 0;
    int unit = text ? parse_quantity(text, units, G_N_ELEMENTS(units), &limit) : -1;
    if (unit < 0 || limit <= 0)
        return !text || FAIL(error,
                             "--budget %s is not a limit above 0; write a share of CPU time or a "
                             "link's rate, as in 2%%, 90kB/s or 921600baud",
                             text);
    g_autoptr(Store) store = store_open(database_path(arguments), STORE_READ, error);
    g_auto(Run) run = {0};
    g_autofree struct usage *usages = g_new0(struct usage, program->routine_count);
    struct measurement measurement = {.usages = usages};
    if (!store || !store_find_run(store, arguments->options[OPTION_RUN], &run, error) ||
        !measure(store, &run, program, &measurement, error))
        return false;

    double call_ns = MAX(call_cost_ns(store, &run), 1e-3);
    /* With fewer probes, busy firmware makes the same calls sooner. */
    double seconds = (double)run.elapsed_ns / 1e9 * (1 - measurement.agent_share);
    double spare_bytes =
        (double)limit * (double)run.elapsed_ns / 1e9 - (double)measurement.scheduling_bytes;
    if (unit > 0 && spare_bytes <= 0)
        return FAIL(error,
                    "the scheduling events of run %s alone need about %.0f kB/s; use MODE=totals "
                    "on that link",
                    run.name,
                    (double)measurement.scheduling_bytes * 1e6 / (double)MAX(run.elapsed_ns, 1));
    double most_calls =
        unit == 0 ? (double)limit * (double)measurement.work_ns / call_ns
                  : spare_bytes * 1e9 / (double)MAX(run.elapsed_ns, 1) * seconds / CALL_BYTES;
    int64_t calls = fit_budget(program, usages, (int64_t)MIN(most_calls, 1e18), verdicts);
    describe(outcome, program, verdicts, calls, measurement.calls);
    g_string_append_printf(outcome, ": their probes add %.2f%% to its CPU time.\n",
                           100 * (double)calls * call_ns / (double)MAX(measurement.work_ns, 1));
    return true;
}
