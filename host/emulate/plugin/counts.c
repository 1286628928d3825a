/* Loads, stores, branches and misses for each function, context and core; and how often each
 * instruction has run. */
#include "host/emulate/plugin/tracer.h"

enum {
    MAX_SUMS = 50000,
};

struct sum {
    const struct function *function;
    uint32_t core, context;
    bool is_irq;
    uint64_t counts[COUNTS];
};

struct function no_function = {.number = RTS_UNKNOWN_FUNCTION};

static struct function *with_counts;
static GHashTable *sums;

void counts_settle(void)
{
    struct function *owner = tracer.owner;
    tracer.counts[COUNT_LOADS] = tracer.tally->loads;
    tracer.counts[COUNT_STORES] = tracer.tally->stores;
    tracer.tally->loads = tracer.tally->stores = 0;
    for (enum count count = 0; count < COUNTS; count++) {
        owner->counts[count] += tracer.counts[count];
        tracer.counts[count] = 0;
    }
    if (G_UNLIKELY(!owner->has_counts)) {
        owner->has_counts = true;
        owner->next_with_counts = with_counts;
        with_counts = owner;
    }
}

static guint hash_sum(const void *pointer)
{
    const struct sum *sum = pointer;
    return sum->function->number * 2654435761U + sum->context * 40503 + sum->core;
}

static gboolean is_same_sum(const void *first, const void *second)
{
    const struct sum *a = first;
    const struct sum *b = second;
    return a->function == b->function && a->core == b->core && a->context == b->context &&
           a->is_irq == b->is_irq;
}

static void send_sums(void)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, sums);
    for (void *item; g_hash_table_iter_next(&all, &item, NULL);) {
        const struct sum *sum = item;
        for (enum count count = 0; count < COUNTS; count++)
            if (sum->counts[count] > 0)
                OUTPUT_NOTICE(COUNT_SUM, sum->function->number, sum->context, sum->is_irq,
                              sum->core, count, sum->counts[count]);
    }
    g_hash_table_remove_all(sums);
}

void counts_leave_context(const struct core *core)
{
    const struct exception *exception = core->context ? top_exception(core->context) : NULL;
    struct sum key = {NULL,
                      core->number,
                      exception       ? exception->number
                      : core->context ? core->context->id
                                      : 0,
                      exception,
                      {0}};
    sums = sums ? sums : g_hash_table_new_full(hash_sum, is_same_sum, g_free, NULL);
    counts_settle();
    for (; with_counts; with_counts = with_counts->next_with_counts) {
        key.function = with_counts;
        struct sum *sum = g_hash_table_lookup(sums, &key);
        if (!sum)
            g_hash_table_add(sums, sum = g_memdup2(&key, sizeof key));
        for (enum count count = 0; count < COUNTS; count++) {
            sum->counts[count] += with_counts->counts[count];
            with_counts->counts[count] = 0;
        }
        with_counts->has_counts = false;
    }
    if (g_hash_table_size(sums) > MAX_SUMS)
        send_sums();
}

static void send_step(void *item, void *unused)
{
    (void)unused;
    const struct step *step = item;
    uint64_t bytes[2];
    memcpy(bytes, step->bytes, sizeof bytes);
    if (step->executions > 0 && step_is_reported(step))
        OUTPUT_NOTICE(INSTRUCTION_SUM, step->address, GUINT64_FROM_LE(bytes[0]),
                      step->isa == &x86_64_isa ? 2 : step->isa == &thumb_isa,
                      step->function->planned.address, step->executions, GUINT64_FROM_LE(bytes[1]));
}

void counts_send(void)
{
    if (sums)
        send_sums();
    visit_steps(send_step);
}

void counts_forget(void)
{
    counts_leave_context(tracer.running);
    g_hash_table_remove_all(sums);
}
