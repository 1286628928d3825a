/* Takes each event to the part of the engine that it concerns, and books what it cost. */
#include "host/profile/state.h"
#include "host/profile/view.h"

static struct instant instant_of(const struct core *core, const struct event *event)
{
    return (struct instant){event->time_ns - core->cpu_lag_ns - (core->debt >> COST_FRACTION_BITS),
                            event->time_ns};
}

struct cost profile_cost_of(const struct profile *profile, const struct event *event,
                            int64_t *exception)
{
    const struct cost *costs = profile->costs.of;
    uint64_t kind = event->type;
    *exception = 0;
    if (kind == EVENT_ENTER || kind == EVENT_RETURN)
        return costs[kind == EVENT_ENTER ? RTS_COST_ENTRY : RTS_COST_RETURN];
    if (kind == RTS_AGENT_BEGIN)
        return costs[RTS_COST_AGENT_BEGIN + MIN(event->agent_begin.cause, RTS_CAUSE_OTHER)];
    struct cost cost = kind < RTS_COST_ENTRY ? costs[kind] : (struct cost){0};
    /* Whoever is interrupted also pays for the way back, sooner or later. */
    if (kind == RTS_IRQ_ENTER)
        *(is_agents_irq(event) ? &cost.before : exception) += costs[RTS_COST_EXCEPTION].before;
    return cost;
}

/* They are of what the agent has just interrupted. */
static void add_counts(struct profile *profile, struct core *core, const struct event *event)
{
    struct call_stack *stack = core->nesting > 0 ? stack_within(core, core->nesting - 1) : NULL;
    if (!stack || stack->is_in_own_work)
        return;
    ensure_bound(profile, stack);
    struct count_sum *sum =
        sums_counts(&profile->results.sums, stack->calls[stack->depth].edge->callee);
    for (unsigned i = 0; i < RTS_COUNTS_FIELDS; i++)
        sum->counts[i] += (int32_t)event->fields[i];
}

/* The scheduler may have probes, and run on a thread in which the agent works. Otherwise nobody is
 * known to have the core. */
static void apply_unowned_call(struct profile *profile, struct core *core,
                               const struct event *event)
{
    struct call_stack *stack = stack_within(core, core->nesting);
    if (!stack || !stack->is_in_own_work) {
        profile->ledger.tally.lost_events++;
        return;
    }
    ensure_bound(profile, stack);
    if (event->type == EVENT_ENTER)
        call_stack_enter(stack, &profile->ledger, stack_instant(stack, event->time_ns),
                         event->function);
    else
        call_stack_return(stack, &profile->ledger, stack_instant(stack, event->time_ns));
}

__attribute__((noinline)) static void apply_other(struct profile *profile, struct core *core,
                                                  const struct event *event)
{
    int64_t exception;
    struct cost cost = profile_cost_of(profile, event, &exception);
    core->debt += cost.before;
    core->exception_debt += exception;
    jobs_apply(profile, core, event);
    locks_apply(profile, core, event);
    switch (event->type) {
    case RTS_SKIPPED:
        profile->ledger.tally.skipped_calls += (uint32_t)event->skipped.calls;
        profile->ledger.tally.lost_events += 2 * (int64_t)(uint32_t)event->skipped.calls;
        break;
    case EVENT_ENTER:
    case EVENT_RETURN:
        apply_unowned_call(profile, core, event);
        break;
    case RTS_SWITCH:
    case RTS_IRQ_ENTER:
    case RTS_IRQ_EXIT:
    case RTS_AGENT_BEGIN:
    case RTS_AGENT_END:
    case RTS_OWN_WORK:
    case RTS_IRQ_GOES_ON:
    case RTS_AWAY:
    case RTS_RAN:
    case EVENT_AWAY:
    case EVENT_BACK:
    case EVENT_GAP:
    case RTS_LOST:
    case RTS_CORE_STOP:
        core_change_owner(profile, core, event);
        break;
    case RTS_THREAD:
    case RTS_PRIORITY:
    case RTS_IRQ:
        contexts_describe(profile, event);
        break;
    case RTS_THREAD_EXIT:
        core_exit_thread(profile, (uint32_t)event->thread_exit.thread, event->time_ns);
        break;
    case RTS_IRQ_DUE:
        core_measure_irq(profile, core, event);
        break;
    case RTS_CALL_GOES_ON:
        if (core->active)
            call_stack_resume(core->active, &profile->ledger, instant_of(core, event),
                              (uint32_t)event->call_goes_on.function & INT32_MAX);
        break;
    case RTS_COUNTS:
        add_counts(profile, core, event);
        break;
    case RTS_MARK:
        marks_apply(profile, core, event);
        break;
    case RTS_JUMP_SET:
        if (core->active)
            call_stack_set_jump(core->active, event->jump_set.buffer);
        break;
    case RTS_JUMP:
        if (core->active)
            call_stack_jump(core->active, &profile->ledger, instant_of(core, event),
                            event->jump.buffer);
        break;
    default:
        break;
    }
    core->debt += cost.after;
}

void profile_apply(struct profile *profile, const struct event *event)
{
    struct core *core = &profile->cores[event->stream];
    if ((event->type != EVENT_ENTER && event->type != EVENT_RETURN) || !core->active) {
        apply_other(profile, core, event);
        return;
    }
    struct call_clock clock = call_clock_of(profile, core);
    apply_call(profile, &clock, event->time_ns, event->type == EVENT_ENTER, event->function);
    core->debt = clock.debt;
}
