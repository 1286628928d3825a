#include "host/profile/sums.h"

#include "host/decode/event.h"

enum {
    FIRST_SLOTS = 64,
    /* A quarter full, so that a look-up seldom has to step on. */
    SLOTS_PER_SUM = 4,
};

static void init_table(struct sum_table *table, uint32_t slots)
{
    *table = (struct sum_table){g_new0(struct sum_slot, slots), slots - 1, 0};
}

static struct sum_slot *place_of(const struct sums *sums, const struct sum_table *table,
                                 struct sum_slot slot)
{
    const struct edge_sum *edge = slot.sum;
    return table != &sums->edges
               ? sum_table_find(table, slot.key)
               : sum_table_find_from(
                     table, slot.key,
                     hash_of_edge(edge->caller->scope, edge->caller->function, (uint32_t)slot.key));
}

static void grow(struct sums *sums, struct sum_table *table)
{
    struct sum_table old = *table;
    init_table(table, 2 * (old.mask + 1));
    table->count = old.count;
    for (uint32_t i = 0; i <= old.mask; i++)
        if (old.slots[i].sum)
            *place_of(sums, table, old.slots[i]) = old.slots[i];
    g_free(old.slots);
}

static void *insert(struct sums *sums, struct sum_table *table, struct sum_slot slot, size_t size)
{
    if (++table->count > table->mask / SLOTS_PER_SUM)
        grow(sums, table);
    sums->bytes += size + (size_t)2 * SLOTS_PER_SUM * sizeof slot;
    *place_of(sums, table, slot) = slot;
    return slot.sum;
}

static void *add(struct sums *sums, struct sum_table *table, uint64_t key, size_t size)
{
    return insert(sums, table, (struct sum_slot){key, g_malloc0(size)}, size);
}

void *sum_table_next(const struct sum_table *table, size_t *index)
{
    while (*index <= table->mask) {
        void *sum = table->slots[(*index)++].sum;
        if (sum)
            return sum;
    }
    return NULL;
}

static void clear_table(struct sum_table *table)
{
    for (uint32_t i = 0; i <= table->mask; i++)
        g_free(table->slots[i].sum);
    g_free(table->slots);
}

void sums_init(struct sums *sums)
{
    init_table(&sums->scopes, FIRST_SLOTS);
    init_table(&sums->functions, FIRST_SLOTS);
    init_table(&sums->edges, FIRST_SLOTS);
    init_table(&sums->measures, FIRST_SLOTS);
    init_table(&sums->counts, FIRST_SLOTS);
    sums->jobs = g_array_new(false, false, sizeof(struct job));
    sums->marks = g_array_new(false, false, sizeof(struct mark));
    sums->bytes = sums->timed_calls = 0;
}

void sums_clear(struct sums *sums)
{
    size_t index = 0;
    for (struct function_sum *sum; (sum = sum_table_next(&sums->functions, &index));)
        histogram_clear(&sum->histogram);
    index = 0;
    for (struct measure *measure; (measure = sum_table_next(&sums->measures, &index));)
        histogram_clear(&measure->histogram);
    clear_table(&sums->measures);
    clear_table(&sums->counts);
    g_array_unref(sums->jobs);
    g_array_unref(sums->marks);
    clear_table(&sums->scopes);
    clear_table(&sums->functions);
    clear_table(&sums->edges);
}

struct scope *sums_scope(struct sums *sums, int64_t context, unsigned core)
{
    uint64_t key = (uint64_t)context * (MAX_STREAMS + 1) + (uint32_t)(core + 1);
    struct scope *scope = sum_table_find(&sums->scopes, key)->sum;
    if (!scope) {
        scope = add(sums, &sums->scopes, key, sizeof *scope);
        *scope = (struct scope){.context = context, .core = core, .key = sums->scopes.count};
    }
    return scope;
}

struct function_sum *sums_function(struct sums *sums, const struct scope *scope, uint32_t function)
{
    uint64_t key = (uint64_t)scope->key << 32 | function;
    struct function_sum *sum = sum_table_find(&sums->functions, key)->sum;
    if (!sum) {
        sum = add(sums, &sums->functions, key, sizeof *sum);
        *sum = (struct function_sum){
            .scope = scope,
            .function = function,
            .key = sums->functions.count,
            .min_ns = INT64_MAX,
        };
    }
    return sum;
}

__attribute__((noinline)) struct edge_sum *
sums_add_edge(struct sums *sums, struct function_sum *caller, uint32_t function)
{
    struct edge_sum *edge = g_new(struct edge_sum, 1);
    *edge = (struct edge_sum){caller, sums_function(sums, caller->scope, function), .calls = 0};
    return insert(sums, &sums->edges, (struct sum_slot){key_of_edge(caller, function), edge},
                  sizeof *edge);
}

void sums_settle(struct sums *sums)
{
    size_t index = 0;
    for (struct function_sum *sum; (sum = sum_table_next(&sums->functions, &index));)
        sum->calls = sum->calls_made = sum->self_ns = 0;
    index = 0;
    for (const struct edge_sum *edge; (edge = sum_table_next(&sums->edges, &index));) {
        edge->callee->calls += edge->calls;
        edge->callee->self_ns += edge->every_ns;
        edge->caller->calls_made += edge->calls;
        edge->caller->self_ns -= edge->every_ns;
    }
}

struct count_sum *sums_counts(struct sums *sums, const struct function_sum *function)
{
    struct count_sum *sum = sum_table_find(&sums->counts, function->key)->sum;
    sum = sum ? sum : add(sums, &sums->counts, function->key, sizeof *sum);
    sum->function = function;
    return sum;
}

struct measure *sums_measure(struct sums *sums, enum measure_kind kind, int64_t subject)
{
    uint64_t key = (uint64_t)subject * MEASURE_KINDS + kind;
    struct measure *measure = sum_table_find(&sums->measures, key)->sum;
    if (!measure) {
        measure = add(sums, &sums->measures, key, sizeof *measure);
        *measure = (struct measure){kind, subject, .min_ns = INT64_MAX, .max_ns = -1};
    }
    return measure;
}

void sums_add_measure(struct sums *sums, enum measure_kind kind, int64_t subject, int64_t ns,
                      struct occasion occasion)
{
    struct measure *measure = sums_measure(sums, kind, subject);
    ns = MAX(ns, 0);
    measure->count++;
    measure->total_ns += ns;
    measure->min_ns = MIN(measure->min_ns, ns);
    if (ns > measure->max_ns) {
        measure->max_ns = ns;
        measure->longest = occasion;
    }
    if (kind == MEASURE_RESPONSE || kind == MEASURE_RELEASE_LATENCY || kind == MEASURE_IRQ_TIME) {
        sums->bytes += histogram_add(&measure->histogram, (uint64_t)ns);
        sums->timed_calls++;
    }
}
