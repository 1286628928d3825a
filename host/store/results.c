#include "host/store/results.h"

#include "host/store/scheduling.h"
#include "host/store/statement.h"

/* The callers that are no function become -1 and -2. */
#define FUNCTION(number) INTEGER((int32_t)(number))

#define ADD_CALLS_AND_TIMES                                                                  \
    " ON CONFLICT DO UPDATE SET calls = calls + ?3, self_ns = self_ns + ?4,"                 \
    " total_ns = total_ns + ?5, wall_ns = wall_ns + ?6,"                                     \
    " min_ns = coalesce(min(min_ns, ?7), min_ns, ?7),"                                       \
    " max_ns = coalesce(max(max_ns, ?8), max_ns, ?8), histogram = merge_two(histogram, ?9)," \
    " calls_made = calls_made + ?12"

void store_add_cost(struct store *store, const struct run *run, const struct event *event)
{
    EXECUTE(store, "INSERT OR IGNORE INTO costs VALUES (?, ?, ?, ?, ?)", INTEGER(run->id),
            INTEGER((uint32_t)event->cost.kind), INTEGER((uint32_t)event->cost.before),
            INTEGER((uint32_t)event->cost.after), INTEGER((uint32_t)event->cost.spread));
}

void store_note_uncertainty(struct store *store, const struct run *run)
{
    EXECUTE(
        store,
        "UPDATE runs SET stamp_uncertainty = ?4 * 1e9 / ?2 * (1 + (SELECT total(spread) FROM costs"
        " WHERE run_id = ?1) / (1 << ?3)) WHERE id = ?1",
        INTEGER(run->id), INTEGER(run->clock_hz), INTEGER(RTS_COST_FRACTION_BITS),
        INTEGER(!run->is_agentless));
}

void store_load_costs(struct store *store, const struct run *run, struct costs *costs)
{
    sqlite3_stmt *row =
        QUERY(store, "SELECT kind, before, after FROM costs WHERE run_id = ?", INTEGER(run->id));
    while (statement_step(store, row)) {
        uint64_t kind = (uint64_t)sqlite3_column_int64(row, 0);
        if (kind < RTS_COST_KINDS)
            costs->of[kind] =
                (struct cost){cost_of_ticks((uint32_t)sqlite3_column_int64(row, 1), run->clock_hz),
                              cost_of_ticks((uint32_t)sqlite3_column_int64(row, 2), run->clock_hz)};
    }
}

void store_add_symbol(struct store *store, const struct run *run, uint32_t function,
                      const struct symbol *symbol)
{
    EXECUTE(store, "INSERT INTO symbols VALUES (?, ?, ?, ?, ?, ?, ?)", INTEGER(run->id),
            FUNCTION(function), text_value(symbol->name), text_value(symbol->symbol),
            text_value(symbol->file), INTEGER_IF(symbol->line > 0, symbol->line),
            INTEGER_IF(function <= INT32_MAX, symbol->address));
}

static char *stand_in_name(const struct run *run, int64_t context)
{
    uint64_t irq = (uint64_t)(CONTEXT_OF_IRQ(0) - context);
    if (run->handler_names && irq < run->handler_names->len && run->handler_names->pdata[irq])
        return g_strdup(run->handler_names->pdata[irq]);
    if (context == RTS_MANY_THREADS)
        return g_strdup("(many threads)");
    if (context > 0)
        return g_strdup_printf("thread %" G_GINT64_FORMAT, context);
    if (context < CONTEXT_UNKNOWN_IRQ)
        return g_strdup_printf("irq %" G_GINT64_FORMAT, CONTEXT_OF_IRQ(0) - context);
    return g_strdup(context == CONTEXT_IDLE ? "idle" : "(unknown interrupt)");
}

struct visit {
    struct store *store;
    const struct run *run;
    GByteArray *plain, *packed;
};

static void visit_contexts(const struct profile_results *results, bool with_living, GFunc visitor,
                           struct visit *visit)
{
    g_ptr_array_foreach(results->exited, visitor, visit);
    GHashTableIter contexts;
    g_hash_table_iter_init(&contexts, results->contexts);
    for (void *context; with_living && g_hash_table_iter_next(&contexts, NULL, &context);)
        visitor(context, visit);
}

static void add_context(void *item, void *argument)
{
    const struct context_info *context = item;
    const struct visit *visit = argument;
    if (!context->has_changed)
        return;
    bool is_described = context->name && context->id > 0;
    g_autofree char *name = context->name && *context->name
                                ? g_strdup(context->name)
                                : stand_in_name(visit->run, context->id);
    EXECUTE(visit->store,
            "INSERT INTO contexts VALUES (?1, ?2, ?3, ?4, ?5, ?7)"
            " ON CONFLICT DO UPDATE SET name = ?3, priority = ?4, stack_size = ?5, deadline_ns = "
            "?7 WHERE ?6",
            INTEGER(visit->run->id), INTEGER(context->id), text_value(name),
            INTEGER_IF(is_described && context->priority != RTS_NO_PRIORITY, context->priority),
            INTEGER_IF(is_described && context->stack_size > 0, context->stack_size),
            INTEGER(context->name != NULL),
            INTEGER_IF(context->deadline_ns > 0, context->deadline_ns));
}

void store_add_contexts(struct store *store, const struct run *run,
                        const struct profile_results *results)
{
    visit_contexts(results, true, add_context, &(struct visit){.store = store, .run = run});
}

void store_add_context(struct store *store, const struct run *run,
                       const struct context_info *context)
{
    add_context((void *)context, &(struct visit){.store = store, .run = run});
}

void store_inherit_names(struct store *store, const struct run *run, int64_t earlier_run_id)
{
    EXECUTE(store,
            "UPDATE contexts SET (name, priority, stack_size) = (old.name, old.priority, "
            "old.stack_size)"
            " FROM contexts old WHERE contexts.run_id = ? AND old.run_id = ? AND old.context = "
            "contexts.context"
            " AND (contexts.name GLOB 'thread [0-9]*' OR contexts.name GLOB 'irq [0-9]*')",
            INTEGER(run->id), INTEGER(earlier_run_id));
}

void store_add_thread_state(struct store *store, const struct run *run,
                            const struct thread_state *state)
{
    EXECUTE(store, "INSERT OR REPLACE INTO thread_states VALUES (?, ?, ?, ?, ?, ?)",
            INTEGER(run->id), INTEGER(state->thread), text_value(state->state),
            INTEGER_IF(state->core >= 0, state->core), text_value(state->waits_for),
            text_value(state->stack));
}

void store_add_load(struct store *store, const struct run *run, int64_t start_ns,
                    const int64_t core_ns[][OWNERS])
{
    for (unsigned core = 0; core < run->cores; core++) {
        const int64_t *ns = core_ns[core];
        EXECUTE(store,
                "INSERT INTO core_sums VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)"
                " ON CONFLICT DO UPDATE SET thread_ns = thread_ns + ?4, irq_ns = irq_ns + ?5,"
                " agent_ns = agent_ns + ?6, idle_ns = idle_ns + ?7, away_ns = away_ns + ?8,"
                " unknown_ns = unknown_ns + ?9",
                INTEGER(run->id), INTEGER(core), INTEGER(start_ns), INTEGER(ns[OWNER_THREAD]),
                INTEGER(ns[OWNER_IRQ]), INTEGER(ns[OWNER_AGENT]), INTEGER(ns[OWNER_IDLE]),
                INTEGER(ns[OWNER_AWAY]), INTEGER(ns[OWNER_UNKNOWN]));
    }
}

static void add_scope(const struct visit *visit, const struct scope *scope)
{
    if (scope->cpu_ns == 0 && scope->switches == 0 && scope->agent_ns == 0)
        return;
    EXECUTE(visit->store,
            "INSERT INTO context_sums VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE SET"
            " agent_ns = agent_ns + ?7, cpu_ns = cpu_ns + ?4, switches = switches + ?5, migrations "
            "= migrations + ?6",
            INTEGER(visit->run->id), INTEGER(scope->context), INTEGER((int32_t)scope->core),
            INTEGER(scope->cpu_ns), INTEGER(scope->switches), INTEGER(scope->migrations),
            INTEGER(scope->agent_ns));
}

static void add_function_with(const struct visit *visit, const char *sql,
                              const struct function_sum *sum, const GByteArray *histogram,
                              struct value tenth, struct value eleventh)
{
    bool has_durations = sum->min_ns != INT64_MAX;
    EXECUTE(
        visit->store, sql, INTEGER(visit->run->id), FUNCTION(sum->function), INTEGER(sum->calls),
        INTEGER(sum->self_ns), INTEGER(sum->total_ns),
        INTEGER_IF(visit->run->mode != RTS_MODE_TOTALS && !visit->run->is_agentless, sum->wall_ns),
        INTEGER_IF(has_durations, sum->min_ns), INTEGER_IF(has_durations, sum->max_ns),
        histogram->len > 0 ? BLOB(histogram->data, histogram->len) : NULL_VALUE, tenth, eleventh,
        INTEGER(sum->calls_made));
}

static void add_to_total(struct function_sum *total, const struct function_sum *sum)
{
    total->calls += sum->calls;
    total->calls_made += sum->calls_made;
    total->self_ns += sum->self_ns;
    total->total_ns += sum->total_ns;
    total->wall_ns += sum->wall_ns;
    total->min_ns = MIN(total->min_ns, sum->min_ns);
    total->max_ns = MAX(total->max_ns, sum->max_ns);
}

/* One function's sums in all its scopes, and their total. */
static void add_function(const struct visit *visit, struct function_sum *const *sums, size_t count)
{
    struct function_sum total = {.function = sums[0]->function, .min_ns = INT64_MAX};
    g_autoptr(GByteArray) total_histogram = g_byte_array_new();
    for (size_t i = 0; i < count; i++) {
        GByteArray *histogram = g_byte_array_set_size(visit->plain, 0);
        histogram_save(&sums[i]->histogram, histogram);
        histogram_merge(total_histogram, histogram->data, histogram->len);
        add_function_with(visit,
                          "INSERT INTO function_sums VALUES (?1, ?10, ?11, ?2, ?3, ?4, ?5, ?6, ?7,"
                          " ?8, ?9, ?12)" ADD_CALLS_AND_TIMES,
                          sums[i], histogram, INTEGER(sums[i]->scope->context),
                          INTEGER((int32_t)sums[i]->scope->core));
        add_to_total(&total, sums[i]);
    }
    add_function_with(
        visit,
        "INSERT INTO function_totals VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, percentile(?9, ?10, ?7, "
        "?8),"
        " percentile(?9, ?11, ?7, ?8), ?8, ?9, ?12)" ADD_CALLS_AND_TIMES
        ", (p50_ns, p99_ns) = (SELECT"
        " percentile(h, ?10, l, m), percentile(h, ?11, l, m) FROM (SELECT merge_two(histogram, ?9) "
        "h,"
        " coalesce(min(min_ns, ?7), min_ns, ?7) l, coalesce(max(max_ns, ?8), max_ns, ?8) m))",
        &total, total_histogram, INTEGER(50), INTEGER(99));
}

static int compare_functions(const void *first, const void *second)
{
    uint32_t a = (*(struct function_sum *const *)first)->function;
    uint32_t b = (*(struct function_sum *const *)second)->function;
    return (a > b) - (a < b);
}

static void add_functions(const struct visit *visit, const struct sum_table *table)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    size_t index = 0;
    for (struct function_sum *sum; (sum = sum_table_next(table, &index));)
        if (sum->function <= INT32_MAX &&
            (sum->calls || sum->wall_ns || sum->self_ns || sum->total_ns || sum->calls_made ||
             sum->min_ns != INT64_MAX))
            g_ptr_array_add(sorted, sum);
    g_ptr_array_sort(sorted, compare_functions);
    struct function_sum *const *sums = (struct function_sum *const *)sorted->pdata;
    for (size_t first = 0, end = 0; first < sorted->len; first = end) {
        while (end < sorted->len && sums[end]->function == sums[first]->function)
            end++;
        add_function(visit, sums + first, end - first);
    }
}

static void add_edge(const struct visit *visit, const struct edge_sum *edge)
{
    if (edge->calls == 0 && edge->total_ns == 0)
        return;
    const struct scope *scope = edge->callee->scope;
    EXECUTE(visit->store,
            "INSERT INTO edge_sums VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)"
            " ON CONFLICT DO UPDATE SET calls = calls + ?6, total_ns = total_ns + ?7",
            INTEGER(visit->run->id), FUNCTION(edge->caller->function),
            FUNCTION(edge->callee->function), INTEGER(scope->context),
            INTEGER((int32_t)scope->core), INTEGER(edge->calls), INTEGER(edge->total_ns));
}

void store_add_count(struct store *store, const struct run *run, uint32_t function,
                     const struct scope *scope, unsigned counter, int64_t count)
{
    EXECUTE(store,
            "INSERT INTO counter_sums VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET "
            "count = count + ?6",
            INTEGER(run->id), FUNCTION(function), INTEGER(scope->context), INTEGER(scope->core),
            INTEGER(counter), INTEGER(count));
}

static void add_counts(const struct visit *visit, const struct count_sum *sum)
{
    for (unsigned i = 0; i < RTS_COUNTS_FIELDS; i++)
        if (sum->counts[i] != 0)
            store_add_count(visit->store, visit->run, sum->function->function, sum->function->scope,
                            i, sum->counts[i]);
}

static void put_paths(void *item, void *argument)
{
    const struct context_info *context = item;
    const struct visit *visit = argument;
    if (context->paths.count <= PATH_FIRST_NODE)
        return;
    g_byte_array_set_size(visit->plain, 0);
    path_tree_save(&context->paths, visit->plain);
    struct value packed = store_compress(visit->store, visit->plain, visit->packed);
    EXECUTE(visit->store, "INSERT OR REPLACE INTO paths VALUES (?, ?, ?)", INTEGER(visit->run->id),
            INTEGER(context->id), packed);
}

void store_add_sums(struct store *store, const struct run *run,
                    const struct profile_results *results, bool with_paths)
{
    g_autoptr(GByteArray) plain = g_byte_array_new();
    g_autoptr(GByteArray) packed = g_byte_array_new();
    struct visit visit = {store, run, plain, packed};
    size_t index = 0;
    for (const struct scope *scope; (scope = sum_table_next(&results->sums.scopes, &index));)
        add_scope(&visit, scope);
    add_functions(&visit, &results->sums.functions);
    index = 0;
    for (const struct edge_sum *edge; (edge = sum_table_next(&results->sums.edges, &index));)
        add_edge(&visit, edge);
    index = 0;
    for (const struct count_sum *sum; (sum = sum_table_next(&results->sums.counts, &index));)
        add_counts(&visit, sum);
    store_add_measures(store, run, &results->sums);
    if (results->contexts)
        visit_contexts(results, with_paths, put_paths, &visit);
}
