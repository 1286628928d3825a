/* Whose clock runs, in totals mode. Calls are in totals_calls.c. */
#include "totals.h"

#include "jobs.h"
#include "totals_calls.h"

enum {
    MAX_QUIET_IRQS = 8,
};

struct rts_sum_costs rts_sum_costs;
struct rts_core_sums rts_core_sums[RTS_CORES];

static uint32_t quiet_irqs[MAX_QUIET_IRQS];
static _Atomic unsigned quiet_irq_count;

static int64_t nearest_tick(int64_t time)
{
    return (time + (1 << RTS_COST_FRACTION_BITS) / 2) & -(1 << RTS_COST_FRACTION_BITS);
}

/* Rounded as a context's row is sent, so that the threads add up to their cores exactly. */
static void book(struct rts_core_sums *sums, int64_t from, int64_t to)
{
    int64_t time = nearest_tick(to) - nearest_tick(from);
    if (sums->context->kind == RTS_ROW_THREAD)
        sums->thread_time += time;
    else if (sums->context->kind == RTS_ROW_IRQ)
        sums->irq_time += time;
    else if (sums->context->kind == RTS_ROW_IDLE)
        sums->idle_time += time;
}

/* `cost` is what the agent has taken before this, or will before the clock starts again. */
RTS_INLINE struct rts_core_sums *stop_clock(struct rts_core *core, int32_t cost)
{
    int64_t now = rts_totals_clock(core) - cost;
    struct rts_core_sums *sums = &rts_core_sums[rts_core_number(core)];
    book(sums, sums->resumed, now);
    sums->context->total = now;
    return sums;
}

RTS_INLINE void start_clock(struct rts_core *core, struct rts_core_sums *sums, int32_t cost)
{
    int64_t bias = (sums->resumed = sums->context->total) - cost;
    uint64_t now = rts_port_sum_stamp();
    core->clock.bias = (int64_t)((uint64_t)bias - (now << RTS_COST_FRACTION_BITS));
}

static void count_switch(struct rts_core *core, struct rts_row *context)
{
    context->migrations += context->switches > 0 && context->core != rts_core_number(core);
    context->core = (uint8_t)rts_core_number(core);
    atomic_store_explicit(&context->switches, context->switches + 1, memory_order_relaxed);
    atomic_thread_fence(memory_order_release);
}

static struct rts_row *context_of(struct rts_core *core, struct rts_core_sums *sums,
                                  struct rts_shadow *shadow)
{
    if (shadow == &rts_no_shadow)
        return &sums->idle;
    if (shadow->summed_in != core->setting) {
        shadow->summed_in = core->setting;
        shadow->context = rts_table_add_thread(shadow->thread_id);
        if (shadow->context)
            shadow->context->shadow = shadow;
        rts_calls_adopt(shadow, shadow->context ? shadow->context : &sums->untabled_thread,
                        shadow->born_in == core->setting);
    }
    struct rts_row *context = shadow->context ? shadow->context : &sums->untabled_thread;
    count_switch(core, context);
    return context;
}

void rts_totals_lose_track(struct rts_shadow *shadow)
{
    if (shadow != &rts_no_shadow && shadow->summed_in != 0) {
        shadow->summed_in = shadow->born_in = 0;
        shadow->context = NULL;
    }
}

void rts_totals_join(struct rts_core *core)
{
    struct rts_core_sums *sums = &rts_core_sums[rts_core_number(core)];
    rts_table_start_row(&sums->idle, RTS_ROW_IDLE);
    rts_table_start_row(&sums->agent, RTS_ROW_AGENT);
    rts_table_start_row(&sums->untabled_edge, RTS_ROW_EDGE);
    rts_table_start_row(&sums->untabled_thread, RTS_ROW_THREAD);
    rts_table_start_row(&sums->untabled_irq, RTS_ROW_IRQ);
    sums->thread_time = sums->irq_time = sums->idle_time = 0;
    sums->context = context_of(core, sums, rts_shadow_of_thread(core));
    rts_calls_adopt(&core->irq_shadow, &sums->agent, true);
    if (core->irq_nesting > 0) {
        sums->interrupted[0].context = sums->context;
        sums->interrupted[0].function = sums->context = &sums->agent;
        sums->interrupted[0].is_quiet = false;
    }
    core->call_cost = rts_sum_costs.call;
    core->outer_cost = rts_sum_costs.outer;
    core->skipped_calls = 0;
    core->is_summing = true;
    rts_ring_clear_limit(core);
    sums->since = rts_port_clock();
    start_clock(core, sums, 0);
    core->clock.away = 0;
}

void rts_totals_leave(struct rts_core *core)
{
    stop_clock(core, 0)->until = rts_port_clock();
    core->is_summing = false;
    core->quiet_depth = 0;
}

void rts_totals_switch(struct rts_core *core, struct rts_shadow *next, const uint32_t *fields)
{
    int64_t resumed = rts_core_sums[rts_core_number(core)].resumed;
    struct rts_core_sums *sums = stop_clock(core, rts_sum_costs.hook / 2);
    struct rts_row **thread =
        core->irq_nesting > 0 ? &sums->interrupted[0].context : &sums->context;
    struct rts_shadow *shadow = rts_shadow_of_thread(core);
    /* The scheduler's work between an interrupt and the switch that it caused is not the thread's.
     */
    if (fields[1] == RTS_INTERRUPTED && core->irq_nesting == 0 &&
        (!shadow->top->edge || shadow->top->entered < resumed)) {
        book(sums, sums->context->total, resumed);
        sums->irq_time += sums->context->total - resumed;
        sums->context->total = resumed;
    }
    if (fields[1] == RTS_EXITED && shadow->context) {
        rts_calls_end_all(shadow, shadow->context->total);
        shadow->context->shadow = NULL;
        rts_table_retire_thread(shadow->context);
    }
    rts_ring_add_if_room(core, RTS_WORD(SWITCH), fields);
    if (fields[1] != RTS_EXITED)
        rts_jobs_note(core, RTS_WORD(SWITCH), fields);
    if (next != shadow)
        *thread = context_of(core, sums, next);
    if (core->is_summing)
        start_clock(core, sums, rts_sum_costs.hook / 2);
}

void rts_totals_turn_back(struct rts_core *core, int64_t time)
{
    struct rts_core_sums *sums = stop_clock(core, 0);
    time -= rts_sum_costs.hook / 2;
    book(sums, sums->context->total, time);
    sums->context->total = time;
    start_clock(core, sums, rts_sum_costs.hook / 2);
}

static bool is_quiet(const struct rts_row *irq)
{
    for (unsigned i = 0; i < quiet_irq_count; i++)
        if (quiet_irqs[i] == irq->word)
            return true;
    return irq->is_quiet || irq->kind == RTS_ROW_AGENT;
}

void rts_totals_quieten(uint32_t irq_number)
{
    if (quiet_irq_count < MAX_QUIET_IRQS) {
        quiet_irqs[quiet_irq_count] = irq_number;
        quiet_irq_count++;
    }
}

/* Whether it is left out of the events. Handlers share a shadow stack, so the top call of the
 * interrupted one stands for the root meanwhile. */
static bool enter_irq(struct rts_core *core, struct rts_core_sums *sums, uint32_t number)
{
    if (core->irq_nesting >= RTS_MAX_SUMMED_NESTING)
        return false;
    struct rts_row *irq = &sums->agent;
    if (number != RTS_DRAIN_IRQ) {
        irq = rts_table_find(&sums->idle, number, RTS_ROW_IRQ, NULL);
        irq = irq ? irq : &sums->untabled_irq;
        irq->shadow = &core->irq_shadow;
        count_switch(core, irq);
        sums->irq_time += rts_sum_costs.exception;
    }
    bool is_left_out = is_quiet(irq);
    sums->interrupted[core->irq_nesting].context = sums->context;
    sums->interrupted[core->irq_nesting].function = rts_calls_swap_root(&core->irq_shadow, irq);
    sums->interrupted[core->irq_nesting].is_quiet = is_left_out;
    sums->context = irq;
    return is_left_out;
}

static bool is_in_quiet_irq(const struct rts_core *core, const struct rts_core_sums *sums)
{
    return core->irq_nesting - 1 < RTS_MAX_SUMMED_NESTING &&
           sums->interrupted[core->irq_nesting - 1].is_quiet;
}

static void exit_irq(struct rts_core *core, struct rts_core_sums *sums)
{
    if (core->irq_nesting - 1 >= RTS_MAX_SUMMED_NESTING)
        return;
    rts_calls_swap_root(&core->irq_shadow, sums->interrupted[core->irq_nesting - 1].function);
    sums->context = sums->interrupted[core->irq_nesting - 1].context;
}

void rts_totals_note(struct rts_core *core, uint32_t word, const uint32_t *payload)
{
    bool is_irq = word == RTS_WORD(IRQ_ENTER) || word == RTS_WORD(IRQ_EXIT);
    int32_t cost = (is_irq ? rts_sum_costs.irq : rts_sum_costs.hook) / 2;
    struct rts_core_sums *sums =
        stop_clock(core, word == RTS_WORD(IRQ_ENTER) ? cost + rts_sum_costs.exception : cost);
    bool is_left_out = false;
    if (word == RTS_WORD(IRQ_ENTER)) {
        is_left_out = enter_irq(core, sums, payload[0]);
        core->quiet_depth += is_left_out;
    } else if (word == RTS_WORD(IRQ_EXIT)) {
        is_left_out = is_in_quiet_irq(core, sums);
        core->quiet_depth -= is_left_out;
        exit_irq(core, sums);
    } else if (word == RTS_WORD(IRQ_DUE)) {
        is_left_out = is_in_quiet_irq(core, sums);
    } else if (word == RTS_WORD(TICK)) {
        /* On a slow line the tick's interrupt alone would leave no room for anything else. */
        sums->context->is_quiet = is_left_out = true;
    } else if (word == RTS_WORD(JUMP_SET) || word == RTS_WORD(JUMP)) {
        (word == RTS_WORD(JUMP) ? rts_calls_jump : rts_calls_set_jump)(core->shadow, payload[0],
                                                                       sums->context->total);
        is_left_out = true;
    }
    if (!is_left_out)
        rts_ring_add_if_room(core, word, payload);
    if (!is_irq)
        rts_jobs_note(core, word, payload);
    if (core->is_summing)
        start_clock(core, sums, cost);
}

struct rts_row *rts_totals_find_edge(struct rts_core *core, struct rts_row *caller, uint32_t word)
{
    struct rts_core_sums *sums = stop_clock(core, rts_sum_costs.miss);
    struct rts_row *edge = rts_table_find(caller, word, RTS_ROW_EDGE, NULL);
    if (!edge) {
        struct rts_row *function = rts_table_find(sums->context, word - 1, RTS_ROW_FUNCTION, NULL);
        edge = rts_table_find(caller, word, RTS_ROW_EDGE, function);
    }
    /* Its time then stays with the caller. */
    if (!edge) {
        edge = &sums->untabled_edge;
        edge->function = caller;
    }
    start_clock(core, sums, 0);
    return edge;
}
