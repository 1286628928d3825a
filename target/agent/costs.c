#include "costs.h"

#include "cost_subject.h"
#include "counters.h"
#include "mode.h"
#include "names.h"
#include "own_work.h"
#include "shadow.h"
#include "totals.h"

enum {
    /* A call's cost is multiplied by millions, so it gets more rounds than the rest. */
    ROUND_BITS = 6,
    CALL_ROUND_BITS = 9,
    COARSE_TICK_INSTRUCTIONS = 32,
    /* With ticks this long, one try leaves the time between two stamps several instructions off. */
    RARE_TICK_INSTRUCTIONS = 256,
    TRIES_FOR_RARE_TICKS = 8,
    NOPS = 8,
    CALL_COSTS = 4,
    SHADOW_RETURNS = 4,
    /* Enough for any experiment. */
    ALL_SLOTS = 16,
};

struct experiment {
    void (*run)(void);
    /* How many slots the quick way may take. */
    unsigned quick_slots;
    /* The slots whose stamps enclose the inner time. */
    unsigned from_slot, to_slot;
    unsigned round_bits;
};

/* Means, in the unit of COST. `inner` is 0 if the slots were not written. */
struct timing {
    int32_t whole, inner;
};

uint32_t rts_costs[RTS_MODES][RTS_COSTS][RTS_COST_FIELDS];
bool rts_is_measuring_costs;

static uint32_t (*next_cost)[RTS_COST_FIELDS];
/* Experiments are timed on the clock of totals mode, which stands while the agent works. */
static bool is_on_sum_clock;
/* Or, if this is not -1, on that counter. */
static int metered_counter = -1;
static struct rts_thread test_thread;
static struct rts_object test_object;

/* Delays of all lengths, so that the rounds start at every phase of a coarse clock's tick. They are
 * the same in each experiment, and so cancel in a difference. */
static void dither(unsigned round)
{
    for (unsigned steps = round * 2654435761U >> 27; steps > 0; steps--)
        __asm__ volatile("nop");
}

static struct timing count_once(const struct experiment *experiment)
{
    struct rts_core *core = rts_port_core_state();
    uint32_t inner = rts_counters_sum_at_returns(core, (unsigned)metered_counter);
    uint32_t whole = rts_counters_sum(core, (unsigned)metered_counter);
    for (unsigned round = 0; round < 1U << experiment->round_bits; round++) {
        core->head = core->tail = core->slots;
        rts_ring_clear_limit(core);
        experiment->run();
    }
    whole = rts_counters_sum(core, (unsigned)metered_counter) - whole;
    inner = rts_counters_sum_at_returns(core, (unsigned)metered_counter) - inner;
    unsigned shift = RTS_COST_FRACTION_BITS - experiment->round_bits;
    return (struct timing){(int32_t)(whole << shift), (int32_t)(inner << shift)};
}

RTS_OPAQUE static struct timing time_once(const struct experiment *experiment)
{
    if (RTS_COUNTER_COUNT > 0 && metered_counter >= 0)
        return count_once(experiment);
    struct rts_core *core = rts_port_core_state();
    struct rts_slot *slots = core->slots;
    uint32_t inner = 0;
    int64_t sum_start = rts_totals_clock(core);
    uint64_t start = rts_port_clock();
    for (unsigned round = 0; round < 1U << experiment->round_bits; round++) {
        core->head = core->tail = slots;
        core->limit = rts_is_summing(core) ? NULL : slots + experiment->quick_slots;
        core->switch_limit = core->mode == RTS_MODE_TRACE ? core->limit : NULL;
        slots[experiment->from_slot].stamp = slots[experiment->to_slot].stamp = 0;
        dither(round);
        experiment->run();
        inner += slots[experiment->to_slot].stamp - slots[experiment->from_slot].stamp;
    }
    uint64_t end = rts_port_clock();
    /* A heartbeat has moved the slots. */
    if (start >> 32 != end >> 32 || core->epoch != end >> 32) {
        core->epoch = (uint32_t)(end >> 32);
        return time_once(experiment);
    }
    if (is_on_sum_clock)
        return (struct timing){
            (int32_t)((rts_totals_clock(core) - sum_start) >> experiment->round_bits), 0};
    unsigned shift = RTS_COST_FRACTION_BITS - experiment->round_bits;
    return (struct timing){(int32_t)((uint32_t)(end - start) << shift), (int32_t)(inner << shift)};
}

/* The first try meets cold caches, and either may be disturbed. */
static struct timing time_experiment(const struct experiment *experiment)
{
    struct timing first = time_once(experiment);
    struct timing second = time_once(experiment);
    return first.whole < second.whole ? first : second;
}

/* With `run` less with `baseline`. */
static struct timing extra_time(void (*run)(void), void (*baseline)(void),
                                struct experiment experiment)
{
    experiment.run = baseline;
    int32_t base = time_experiment(&experiment).whole;
    experiment.run = run;
    struct timing timing = time_experiment(&experiment);
    timing.whole -= base;
    return timing;
}

static void add_cost(unsigned kind, int32_t before, int32_t after, int32_t spread)
{
    uint32_t *fields = *next_cost++;
    fields[0] = kind;
    fields[1] = before > 0 ? (uint32_t)before : 0;
    fields[2] = after > 0 ? (uint32_t)after : 0;
    fields[3] = (uint32_t)(spread < 0 ? -spread : spread);
}

/* Their names start with rts_, so that they get no probes. */
#define EXPERIMENT(name, ...)                   \
    RTS_OPAQUE static void rts_try_##name(void) \
    {                                           \
        __VA_ARGS__;                            \
    }

EXPERIMENT(nothing, )
EXPERIMENT(nops, __asm__ volatile(".rept %c0\n\tnop\n\t.endr" : : "i"(NOPS)))
EXPERIMENT(probed_sum, rts_subject_probed_sum(1, 2, 3, 4))
EXPERIMENT(plain_sum, rts_subject_plain_sum(1, 2, 3, 4))
EXPERIMENT(context_switch, rts_hook_switch(&test_thread, RTS_PREEMPTED))
EXPERIMENT(wake, rts_hook_wake(&test_thread, RTS_WAKE_TIME))
EXPERIMENT(priority, rts_hook_thread_priority(&test_thread, 0, 0))
EXPERIMENT(sleep, rts_hook_sleep(0, NULL))
EXPERIMENT(irq_due, rts_hook_irq_due(0))
EXPERIMENT(tick, rts_hook_tick())
EXPERIMENT(wait, rts_hook_wait(&test_object, NULL, NULL))
EXPERIMENT(take, rts_hook_take(&test_object, NULL, NULL))
EXPERIMENT(release, rts_hook_release(&test_object))
EXPERIMENT(timeout, rts_hook_timeout(&test_object))
EXPERIMENT(job, rts_job_end())
EXPERIMENT(mark, rts_value("measured", 0))
EXPERIMENT(own_work, rts_own_work_begin())
EXPERIMENT(irq_hooks, rts_hook_irq_enter(0, NULL); rts_hook_irq_exit())
EXPERIMENT(request, rts_port_request_drain(); rts_port_take_interrupts())

/* A clock that seldom ticks between a call's stamps needs all the rounds that can be had. */
static struct experiment call_experiment(int32_t instruction)
{
    bool is_coarse = instruction < (1 << RTS_COST_FRACTION_BITS) / COARSE_TICK_INSTRUCTIONS;
    return (struct experiment){NULL, ALL_SLOTS, 0, 1,
                               is_coarse ? RTS_COST_FRACTION_BITS : CALL_ROUND_BITS};
}

static int32_t mean_inner_time(struct experiment experiment)
{
    int32_t sum = 0;
    experiment.run = rts_subject_probed;
    for (unsigned i = 0; i < TRIES_FOR_RARE_TICKS; i++)
        sum += time_once(&experiment).inner;
    return sum / TRIES_FOR_RARE_TICKS;
}

/* Only two sums matter: what falls between a call's stamps, and what falls outside them. Each probe
 * gets half of both. */
static void measure_calls(int32_t instruction)
{
    const struct experiment quick = call_experiment(instruction);
    const struct experiment brief = {NULL, ALL_SLOTS, 0, 1, ROUND_BITS};
    int32_t other = extra_time(rts_try_probed_sum, rts_try_plain_sum, brief).whole;
    struct timing call = extra_time(rts_subject_probed, rts_subject_plain, quick);
    if (instruction < (1 << RTS_COST_FRACTION_BITS) / RARE_TICK_INSTRUCTIONS)
        call.inner = mean_inner_time(quick);
    int32_t body = extra_time(rts_subject_plain, rts_try_nothing, quick).whole + instruction;
    int32_t inner = call.inner > 0 ? call.inner - body : 0;
    int32_t outer = call.whole - inner;
    add_cost(RTS_COST_ENTRY, outer / 2, inner / 2, other - call.whole);
    add_cost(RTS_COST_RETURN, inner - inner / 2, outer - outer / 2, 0);

    /* With no slot the entry needs room, and with one the return. */
    for (unsigned cause = RTS_CAUSE_ENTRY; cause <= RTS_CAUSE_RETURN; cause++) {
        const struct experiment slow = {NULL, cause, cause,
                                        cause + RTS_WORD_SLOTS(RTS_WORD(AGENT_BEGIN)), ROUND_BITS};
        struct timing episode = extra_time(rts_subject_probed, rts_subject_plain, slow);
        add_cost(RTS_COST_AGENT_BEGIN + cause, episode.whole - call.whole - episode.inner, 0, 0);
    }
}

static void measure_hooks(int32_t instruction)
{
    static const struct {
        uint8_t type;
        void (*run)(void);
    } hooks[] = {
        {RTS_SWITCH, rts_try_context_switch},
        {RTS_WAKE, rts_try_wake},
        {RTS_PRIORITY, rts_try_priority},
        {RTS_SLEEP, rts_try_sleep},
        {RTS_IRQ_DUE, rts_try_irq_due},
        {RTS_WAIT, rts_try_wait},
        {RTS_TAKE, rts_try_take},
        {RTS_RELEASE, rts_try_release},
        {RTS_TIMEOUT, rts_try_timeout},
        {RTS_TICK, rts_try_tick},
        {RTS_JOB, rts_try_job},
        {RTS_MARK, rts_try_mark},
        {RTS_OWN_WORK, rts_try_own_work},
    };
    _Static_assert(sizeof hooks / sizeof hooks[0] + 8 == RTS_COSTS, "one COST each");
    const struct experiment quick = {NULL, ALL_SLOTS, 0, 0, ROUND_BITS};
    const struct experiment slow = {NULL, 0, 0, RTS_WORD_SLOTS(RTS_WORD(AGENT_BEGIN)), ROUND_BITS};
    struct timing episode = extra_time(rts_try_wake, rts_try_nothing, slow);
    add_cost(RTS_COST_AGENT_BEGIN + RTS_CAUSE_OTHER,
             episode.whole - episode.inner - extra_time(rts_try_wake, rts_try_nothing, quick).whole,
             0, 0);
    /* A hook's own return counts, which the baseline takes off. */
    for (unsigned i = 0; i < sizeof hooks / sizeof hooks[0]; i++) {
        int32_t whole = extra_time(hooks[i].run, rts_try_nothing, quick).whole + instruction;
        add_cost(hooks[i].type, whole / 2, whole - whole / 2, 0);
    }
}

static const struct experiment irq_experiment = {NULL, ALL_SLOTS, 0,
                                                 RTS_WORD_SLOTS(RTS_WORD(IRQ_ENTER)), ROUND_BITS};

/* Returns what they cost outside their stamps. */
static int32_t measure_irq_hooks(void)
{
    struct timing hooks = extra_time(rts_try_irq_hooks, rts_try_nothing, irq_experiment);
    int32_t outer = hooks.whole - hooks.inner;
    add_cost(RTS_IRQ_ENTER, outer / 2, hooks.inner / 2, 0);
    add_cost(RTS_IRQ_EXIT, hooks.inner - hooks.inner / 2, outer - outer / 2, 0);
    return outer;
}

/* The drain's interrupt stands for all: what it costs outside its stamps, beyond the hooks, is the
 * kernel's way in and out. */
static int32_t measure_exception(int32_t outer)
{
    struct experiment experiment = irq_experiment;
    experiment.run = rts_try_request;
    int32_t masked = time_experiment(&experiment).whole;
    struct rts_core *core = rts_port_core_state();
    core->head = core->slots;
    rts_port_unmask();
    rts_port_take_interrupts();
    struct timing taken = time_experiment(&experiment);
    rts_port_mask();
    int32_t exception = taken.whole - masked - taken.inner - outer;
    add_cost(RTS_COST_EXCEPTION, exception, 0, 0);
    return exception;
}

/* The rows of the thread, of the probed subject and of the edge to it, in the order of their
 * making. */
#define SUBJECT_EDGE (&rts_rows[3])

static void hide_edge(struct rts_row *stand_in)
{
    stand_in->next = SUBJECT_EDGE;
    *rts_table_bucket(SUBJECT_EDGE->owner, SUBJECT_EDGE->word) = stand_in;
}

static void measure_sums(struct rts_core *core, int32_t instruction, int32_t exception)
{
    rts_table_clear();
    core->setting = test_thread.shadow.born_in = 1;
    rts_totals_join(core);
    is_on_sum_clock = true;
    const struct experiment calls = call_experiment(instruction);
    const struct experiment brief = {NULL, ALL_SLOTS, 0, 0, ROUND_BITS};
    struct rts_sum_costs costs = {.exception = exception};
    rts_subject_probed();
    if (rts_table_count() > 3) {
        SUBJECT_EDGE->total = 0;
        costs.call = extra_time(rts_subject_probed, rts_subject_plain, calls).whole;
        /* Each experiment runs twice. */
        int32_t stamped = (int32_t)(SUBJECT_EDGE->total >> (calls.round_bits + 1));
        int32_t body = extra_time(rts_subject_plain, rts_try_nothing, calls).whole + instruction;
        costs.outer = costs.call - (stamped - body);
        rts_table_start_row(&rts_rows[4], RTS_ROW_EDGE);
        hide_edge(&rts_rows[4]);
        costs.miss = extra_time(rts_subject_probed, rts_subject_plain, calls).whole - costs.call;
    }
    costs.hook = extra_time(rts_try_wake, rts_try_nothing, brief).whole + instruction;
    costs.irq = extra_time(rts_try_irq_hooks, rts_try_nothing, brief).whole;
    rts_sum_costs = costs;
    is_on_sum_clock = false;
}

/* As for time, except that all hooks count as one kind. */
static struct rts_counter_costs measure_counter(void)
{
    const struct experiment experiment = {NULL, 0, 0, 0, ROUND_BITS};
    int32_t instruction = extra_time(rts_try_nops, rts_try_nothing, experiment).whole / NOPS;
    struct timing call = extra_time(rts_subject_probed, rts_subject_plain, experiment);
    int32_t body = extra_time(rts_subject_plain, rts_try_nothing, experiment).whole + instruction;
    int32_t inner = call.inner > 0 ? call.inner - body : 0;
    int32_t outer = call.whole - inner;
    int32_t hook = extra_time(rts_try_wake, rts_try_nothing, experiment).whole + instruction;
    int32_t masked = extra_time(rts_try_request, rts_try_nothing, experiment).whole;
    rts_port_unmask();
    rts_port_take_interrupts();
    int32_t taken = extra_time(rts_try_request, rts_try_nothing, experiment).whole;
    rts_port_mask();
    return (struct rts_counter_costs){{outer / 2, inner - inner / 2, hook / 2},
                                      {inner / 2, outer - outer / 2, hook - hook / 2},
                                      taken - masked - hook};
}

static void measure_counters(struct rts_core *core)
{
    core->is_counting = true;
    for (metered_counter = 0; metered_counter < RTS_COUNTER_COUNT; metered_counter++)
        rts_counter_costs[metered_counter] = measure_counter();
    metered_counter = -1;
}

/* All else costs what it does in trace mode. */
static void measure_hooks_in(enum rts_mode mode, struct rts_core *core, int32_t instruction)
{
    for (unsigned i = 0; i < RTS_COSTS; i++)
        for (unsigned field = 0; field < RTS_COST_FIELDS; field++)
            rts_costs[mode][i][field] = rts_costs[RTS_MODE_TRACE][i][field];
    core->mode = mode;
    next_cost = rts_costs[mode] + CALL_COSTS;
    measure_hooks(instruction);
    measure_irq_hooks();
}

void rts_measure_costs(struct rts_core *core)
{
    struct rts_return returns[SHADOW_RETURNS];
    rts_shadow_init(&test_thread.shadow, returns, SHADOW_RETURNS, 0, UINTPTR_MAX - 1);
    struct rts_shadow *shadow = core->shadow;
    core->shadow = &test_thread.shadow;
    rts_is_measuring_costs = true;
    rts_ring_open(core);

    const struct experiment plain = {NULL, ALL_SLOTS, 0, 0, ROUND_BITS};
    int32_t instruction = extra_time(rts_try_nops, rts_try_nothing, plain).whole / NOPS;
    next_cost = rts_costs[RTS_MODE_TRACE];
    measure_calls(instruction);
    measure_hooks(instruction);
    int32_t exception = measure_exception(measure_irq_hooks());
    if (RTS_WITH_FLIGHT)
        measure_hooks_in(RTS_MODE_FLIGHT, core, instruction);
    if (RTS_WITH_TOTALS) {
        measure_sums(core, instruction, exception);
        measure_hooks_in(RTS_MODE_TOTALS, core, instruction);
        next_cost = rts_costs[RTS_MODE_TOTALS];
        add_cost(RTS_COST_ENTRY, rts_sum_costs.outer, rts_sum_costs.call - rts_sum_costs.outer,
                 (int32_t)rts_costs[RTS_MODE_TRACE][0][3]);
        add_cost(RTS_COST_RETURN, 0, 0, 0);
        rts_totals_leave(core);
        if (RTS_BOOT_MODE == RTS_MODE_TOTALS)
            rts_table_clear();
    }

    core->mode = RTS_MODE_TRACE;
    core->shadow = &test_thread.shadow;
    measure_counters(core);
    rts_is_measuring_costs = false;
    core->setting = 0;
    core->shadow = shadow;
    rts_shadow_init(&test_thread.shadow, NULL, 0, 0, 0);
}
