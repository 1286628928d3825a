/* Who has each core, and for how long. */
#include "host/profile/state.h"

static bool is_idle(const struct core *core)
{
    return core->thread == &core->idle;
}

static struct level *innermost(struct core *core)
{
    return &core->levels[MIN(core->nesting, MAX_NESTING) - 1];
}

static int64_t take_whole_ns(int64_t *debt)
{
    int64_t whole_ns = *debt >> COST_FRACTION_BITS;
    *debt -= whole_ns * (1 << COST_FRACTION_BITS);
    return whole_ns;
}

static void book_to_stack(struct profile *profile, struct core *core, int64_t owners_ns,
                          int64_t probes_ns)
{
    if (core->active) {
        core->active->cpu_ns += owners_ns;
        core->active->scope->cpu_ns += owners_ns;
        core->active->scope->agent_ns += probes_ns;
    } else if (core->owner == OWNER_AGENT && acting_thread(core)) {
        ensure_bound(profile, core->thread);
        core->thread->scope->agent_ns += owners_ns;
    }
}

void core_book(struct profile *profile, struct core *core, int64_t now_ns)
{
    int64_t passed_ns = now_ns - core->booked_ns;
    core->booked_ns = now_ns;
    int64_t *owners_ns = profile->results.core_ns[core->number];
    int64_t agent_ns = take_whole_ns(&core->debt);
    int64_t exception_ns = take_whole_ns(&core->exception_debt);
    if (core->owner != OWNER_UNKNOWN && core->owner != OWNER_AGENT) {
        owners_ns[OWNER_AGENT] += agent_ns;
        owners_ns[OWNER_IRQ] += exception_ns;
        passed_ns -= agent_ns + exception_ns;
        core->cpu_lag_ns += agent_ns + exception_ns;
    }
    owners_ns[core->owner] += passed_ns;
    if (core->owner == OWNER_THREAD && profile->cores_with_threads > 1 && passed_ns > 0)
        profile->ledger.tally.had_parallel_threads = true;
    book_to_stack(profile, core, passed_ns, core->owner == OWNER_AGENT ? 0 : agent_ns);
}

static enum owner owner_of(struct core *core)
{
    const struct call_stack *stack = stack_within(core, core->nesting);
    if (core->is_in_gap)
        return OWNER_UNKNOWN;
    if (core->is_away)
        return OWNER_AWAY;
    if (stack && stack->is_in_own_work)
        return OWNER_AGENT;
    if (core->nesting > 0)
        return innermost(core)->owner;
    if (!core->thread)
        return OWNER_UNKNOWN;
    return is_idle(core) ? OWNER_IDLE : OWNER_THREAD;
}

void core_end_slice(struct profile *profile, struct core *core, int64_t now_ns)
{
    const struct profile_observer *observer = &profile->ledger.observer;
    core->slice.end_ns = now_ns;
    if (observer->slice_ended && now_ns > core->slice.start_ns)
        observer->slice_ended(observer->self, &core->slice);
}

static void start_slice(struct profile *profile, struct core *core, int64_t now_ns)
{
    int64_t context = core->active ? core->active->context->id : CONTEXT_IDLE;
    if (core->slice.owner == core->owner && core->slice.context == context)
        return;
    core_end_slice(profile, core, now_ns);
    core->slice = (struct slice){context, core->number, core->owner, now_ns, now_ns};
}

void core_reassign(struct profile *profile, struct core *core, int64_t now_ns)
{
    profile->cores_with_threads -= core->owner == OWNER_THREAD;
    core->owner = owner_of(core);
    profile->cores_with_threads += core->owner == OWNER_THREAD;

    core->active = NULL;
    if (!core->is_in_gap && !core->is_away && core->owner != OWNER_AGENT)
        core->active = stack_within(core, core->nesting);
    if (core->active) {
        ensure_bound(profile, core->active);
        core->cpu_lag_ns = now_ns - core->active->cpu_ns;
    }
    start_slice(profile, core, now_ns);
}

static void push_level(struct profile *profile, struct core *core, enum owner owner,
                       int64_t context)
{
    if (core->nesting++ >= MAX_NESTING)
        return;
    struct level *level = innermost(core);
    level->owner = owner;
    if (owner == OWNER_AGENT)
        return;
    struct call_stack *stack = &level->stack;
    bool has_unknown_base = owner == OWNER_UNKNOWN;
    /* It mostly is the same handler as last time, and then its sums are at hand. */
    if (!stack->scope || stack->context->id != context ||
        stack->has_unknown_base != has_unknown_base) {
        stack->context = &contexts_find(profile, context)->info;
        stack->has_unknown_base = has_unknown_base;
        call_stack_bind(stack, &profile->ledger);
    }
    stack->is_in_own_work = false;
    stack->scope->switches += owner == OWNER_IRQ;
    level->entered = stack_instant(stack, core->booked_ns);
}

static void pop_level(struct profile *profile, struct core *core, int64_t now_ns)
{
    if (core->nesting == 0)
        return;
    struct call_stack *stack = &innermost(core)->stack;
    if (core->nesting-- > MAX_NESTING)
        return;
    /* No jump may lead into a handler that has ended. */
    g_clear_pointer(&stack->jump_marks, g_array_unref);
    if (stack->depth > 0) {
        ensure_bound(profile, stack);
        call_stack_unwind(stack, &profile->ledger, stack_instant(stack, now_ns), 0, false);
    }
}

static void lose_track(struct profile *profile, struct call_stack *stack, int64_t now_ns)
{
    ensure_bound(profile, stack);
    call_stack_lose_track(stack, &profile->ledger, stack_instant(stack, now_ns));
}

static void take_thread_off(struct profile *profile, struct core *core, int64_t now_ns)
{
    struct context *thread = core->thread && !is_idle(core) ? context_of(core->thread) : NULL;
    core->thread = NULL;
    core->resumed_cpu_ns = -1;
    if (!thread)
        return;
    thread->running_on = NO_CORE;
    thread->seen_ns = now_ns;
    if (thread->has_exited)
        contexts_retire(profile, thread, now_ns);
}

/* The earliest time at which the thread may have run in a gap, or INT64_MAX. */
static int64_t first_unseen_ns(const struct profile *profile, const struct context *thread)
{
    int64_t first_ns = INT64_MAX;
    for (unsigned i = 0; i < profile->core_count; i++) {
        const struct core *core = &profile->cores[i];
        if ((core->is_in_gap || core->gap_ended_ns > thread->seen_ns) &&
            (thread->core_mask == 0 || thread->core_mask >> i & 1))
            first_ns = MIN(first_ns, MAX(core->gap_began_ns, thread->seen_ns));
    }
    return first_ns;
}

/* Under a coarse clock a thread can appear on one core at the instant that it leaves another. */
static struct context *claim_thread(struct profile *profile, int64_t id, int64_t now_ns)
{
    struct context *thread = contexts_find(profile, id);
    if (thread->running_on == NO_CORE)
        return thread;
    struct core *other = &profile->cores[thread->running_on];
    core_book(profile, other, now_ns);
    take_thread_off(profile, other, now_ns);
    core_reassign(profile, other, now_ns);
    return contexts_find(profile, id);
}

static void put_thread_on(struct profile *profile, struct core *core, uint32_t id, int64_t now_ns)
{
    if (id == RTS_IDLE_THREAD) {
        core->thread = &core->idle;
        return;
    }
    struct context *thread = claim_thread(profile, id, now_ns);
    struct call_stack *stack = &thread->stack;
    int64_t unseen_ns = profile->has_had_gap ? first_unseen_ns(profile, thread) : INT64_MAX;
    if (unseen_ns != INT64_MAX)
        lose_track(profile, stack, MAX(unseen_ns, call_stack_booked_ns(stack)));
    bool has_migrated = thread->has_run && stack->core != core->number;
    if (stack->core != core->number && (stack->scope || stack->depth > 0)) {
        ensure_bound(profile, stack);
        call_stack_unbind(stack, stack_instant(stack, now_ns));
    }
    stack->core = core->number;
    ensure_bound(profile, stack);
    stack->scope->migrations += has_migrated;
    thread->has_run = true;
    thread->running_on = (int)core->number;
    core->thread = stack;
}

static void switch_thread(struct profile *profile, struct core *core, uint32_t id, int64_t now_ns)
{
    /* Some kernels report every run of their scheduler. */
    if (core->thread && core->thread->context->id == id)
        return;
    take_thread_off(profile, core, now_ns);
    put_thread_on(profile, core, id, now_ns);
    ensure_bound(profile, core->thread);
    core->thread->scope->switches++;
}

static void vacate(struct profile *profile, struct core *core, int64_t now_ns)
{
    while (core->nesting > 0)
        pop_level(profile, core, now_ns);
    take_thread_off(profile, core, now_ns);
}

static void begin_gap(struct profile *profile, struct core *core, int64_t now_ns)
{
    if (core->thread)
        lose_track(profile, core->thread, now_ns);
    lose_track(profile, &core->idle, now_ns);
    vacate(profile, core, now_ns);
    if (!core->is_in_gap)
        core->gap_began_ns = now_ns;
    core->is_in_gap = profile->has_had_gap = true;
}

static void end_gap(struct profile *profile, struct core *core, const struct event *event)
{
    profile->ledger.tally.lost_events +=
        (int64_t)(MIN(event->lost.calls, UINT32_MAX) + MIN(event->lost.scheduling, UINT32_MAX));
    vacate(profile, core, event->time_ns);
    put_thread_on(profile, core, (uint32_t)event->lost.thread, event->time_ns);
    for (uint64_t i = 0; i < MIN(event->lost.depth, MAX_NESTING); i++)
        push_level(profile, core, OWNER_UNKNOWN, CONTEXT_UNKNOWN_IRQ);
    core->is_in_gap = false;
    core->gap_ended_ns = event->time_ns;
}

void core_exit_thread(struct profile *profile, uint32_t id, int64_t now_ns)
{
    if (id == RTS_IDLE_THREAD)
        return;
    struct context *thread = contexts_find(profile, id);
    thread->has_exited = true;
    if (thread->running_on == NO_CORE)
        contexts_retire(profile, thread, now_ns);
}

/* Where cores take turns, one that ran since then has held up this one. */
static bool has_awaited_turn(const struct profile *profile, const struct core *core,
                             int64_t since_ns)
{
    for (const struct core *other = profile->cores;
         profile->has_had_turn && other < profile->cores + profile->core_count; other++)
        if (other != core && (other->slice.start_ns >= since_ns ||
                              (other->owner != OWNER_IDLE && other->owner != OWNER_AWAY)))
            return true;
    return false;
}

void core_measure_irq(struct profile *profile, struct core *core, const struct event *event)
{
    const struct level *level =
        core->nesting > 0 && core->nesting <= MAX_NESTING ? innermost(core) : NULL;
    if (!level || level->owner != OWNER_IRQ || level->entered.wall_ns < 0)
        return;
    struct sums *sums = &profile->results.sums;
    int64_t irq = level->stack.context->id;
    struct occasion occasion = {level->entered.wall_ns, irq, 0};
    if (event->type == RTS_IRQ_DUE) {
        int64_t due_ns = profile_ns(profile, event->irq_due.due_low, event->irq_due.due_high);
        if (due_ns >= 0 && !has_awaited_turn(profile, core, due_ns))
            sums_add_measure(sums, MEASURE_IRQ_LATENCY, irq, level->entered.wall_ns - due_ns,
                             occasion);
        return;
    }
    sums_add_measure(sums, MEASURE_IRQ_TIME, irq, level->stack.cpu_ns - level->entered.cpu_ns,
                     occasion);
    unsigned depth = 0;
    for (unsigned i = 0; i + 1 < core->nesting; i++)
        depth += core->levels[i].owner != OWNER_AGENT;
    if (depth > 0)
        sums_add_measure(sums, MEASURE_IRQ_DEPTH, irq, depth, occasion);
}

/* The scheduler's work between an interrupt and the switch that it caused is not the thread's. */
static void book_way_to_switch(struct profile *profile, struct core *core, int64_t now_ns)
{
    const struct call_stack *stack = core->active;
    if (!stack || stack != core->thread || core->resumed_cpu_ns < 0 ||
        (stack->depth > 0 && stack->calls[stack->depth].entered.wall_ns > core->slice.start_ns))
        return;
    core->exception_debt += (stack->cpu_ns - core->resumed_cpu_ns) * (1 << COST_FRACTION_BITS);
    core_book(profile, core, now_ns);
}

static void resume_irq(struct profile *profile, struct core *core, const struct event *event)
{
    push_level(profile, core, OWNER_IRQ, CONTEXT_OF_IRQ(event->irq_goes_on.number));
    if (core->nesting <= MAX_NESTING) {
        innermost(core)->stack.scope->switches--;
        innermost(core)->entered.wall_ns = -1;
    }
}

static void add_unseen_time(struct profile *profile, struct core *core, const struct event *event)
{
    int64_t ns = (uint32_t)event->ran.ticks * (int64_t)profile->timebase.whole_ns_per_tick;
    if (event->ran.core >= profile->core_count)
        return;
    ns = event->ran.is_less ? -ns : ns;
    profile->results.core_ns[event->ran.core][core->owner] += ns;
    profile->results.core_ns[event->ran.core][event->ran.is_less ? OWNER_AWAY : OWNER_IDLE] -= ns;
    book_to_stack(profile, core, ns, 0);
}

void core_change_owner(struct profile *profile, struct core *core, const struct event *event)
{
    int64_t now_ns = event->time_ns;
    core_book(profile, core, now_ns);
    switch (event->type) {
    case RTS_SWITCH:
        if (event->context_switch.reason == RTS_REASON_INTERRUPTED)
            book_way_to_switch(profile, core, now_ns);
        switch_thread(profile, core, (uint32_t)event->context_switch.thread, now_ns);
        locks_find_inversions(profile);
        break;
    case RTS_IRQ_ENTER:
        push_level(profile, core, is_agents_irq(event) ? OWNER_AGENT : OWNER_IRQ,
                   CONTEXT_OF_IRQ(event->irq_enter.number));
        break;
    case RTS_IRQ_GOES_ON:
        resume_irq(profile, core, event);
        break;
    case RTS_RAN:
        add_unseen_time(profile, core, event);
        break;
    case RTS_AWAY:
        core->is_away = !event->away.is_back;
        break;
    case RTS_AGENT_BEGIN:
        push_level(profile, core, OWNER_AGENT, CONTEXT_IDLE);
        break;
    case RTS_IRQ_EXIT:
        core_measure_irq(profile, core, event);
        core->resumed_cpu_ns = core->thread ? core->thread->cpu_ns : -1;
        pop_level(profile, core, now_ns);
        break;
    case RTS_AGENT_END:
        pop_level(profile, core, now_ns);
        break;
    case RTS_OWN_WORK:
        if (stack_within(core, core->nesting))
            stack_within(core, core->nesting)->is_in_own_work = !event->own_work.is_end;
        break;
    case EVENT_AWAY:
    case EVENT_BACK:
        core->is_away = event->type == EVENT_AWAY;
        profile->has_had_turn = true;
        break;
    case EVENT_GAP:
        begin_gap(profile, core, now_ns);
        break;
    case RTS_LOST:
        end_gap(profile, core, event);
        break;
    default:
        vacate(profile, core, now_ns);
        core->thread = &core->idle;
        core->has_stopped = true;
        core->stopped_ns = now_ns;
    }
    core_reassign(profile, core, now_ns);
}
