/* A stack of open calls, and what entering and returning add to the sums.
 *
 * A call's time is added to its function's self time and taken off its caller's, so nothing has to
 * be booked between two events. */
#ifndef PROFILE_CALLS_H
#define PROFILE_CALLS_H

#include "host/profile/profile.h"

/* The time on a stack's own clock, which stands while it is off the processor, and on the wall. */
struct instant {
    int64_t cpu_ns, wall_ns;
};

struct call {
    struct edge_sum *edge;
    uint32_t function, path;
    struct instant entered;
    /* The sums hold its time up to here. */
    struct instant booked;
    int64_t callees_ns;
};

/* What all stacks add to. */
struct ledger {
    struct sums *sums;
    struct path_budget path_budget;
    /* Calls entered earlier add their time, but are not counted. */
    int64_t counted_from_ns;
    /* The one core whose calls make paths, or -1. */
    int paths_core;
    struct profile_observer observer;
    struct profile_tally tally;
};

struct jump_mark {
    uint64_t buffer;
    uint32_t depth;
};

struct call_stack {
    /* The first stands for the root, and is no call. NULL until the stack is first bound. */
    struct call *calls;
    uint32_t depth, capacity;
    uint32_t too_deep;
    /* The clock, as of the last time that its core's time was booked. */
    int64_t cpu_ns;
    /* There may be callers below the first call that were entered in a gap. */
    bool has_unknown_base;
    /* The agent works on it. */
    bool is_in_own_work;
    unsigned core;
    struct context_info *context;
    /* Where it adds up; NULL while it is not bound. */
    struct scope *scope;
    struct edge_sum root_edge;
    GArray *jump_marks;
};

/* The wall time up to which the innermost call is booked. */
static inline int64_t call_stack_booked_ns(const struct call_stack *stack)
{
    return stack->depth > 0 ? stack->calls[stack->depth].booked.wall_ns : 0;
}

void call_stack_clear(struct call_stack *stack);

/* Finds the sums of the open calls on the stack's core. All below need a bound stack. */
void call_stack_bind(struct call_stack *stack, struct ledger *ledger);
/* Books the open calls' time so far, and lets go of the sums. */
void call_stack_unbind(struct call_stack *stack, struct instant now);

/* Ends the calls above `depth`, which either were left by a jump or will never be seen to end. */
void call_stack_unwind(struct call_stack *stack, struct ledger *ledger, struct instant now,
                       uint32_t depth, bool has_returned);
/* After a gap: forgets the open calls, and that the stack's base is a root. */
void call_stack_lose_track(struct call_stack *stack, struct ledger *ledger, struct instant now);

void call_stack_set_jump(struct call_stack *stack, uint64_t buffer);
void call_stack_jump(struct call_stack *stack, struct ledger *ledger, struct instant now,
                     uint64_t buffer);

void call_stack_enter(struct call_stack *stack, struct ledger *ledger, struct instant now,
                      uint32_t function);
/* For a call that began earlier: it adds its time from now on, and is not counted. */
void call_stack_resume(struct call_stack *stack, struct ledger *ledger, struct instant now,
                       uint32_t function);
void call_stack_return(struct call_stack *stack, struct ledger *ledger, struct instant now);

void call_stack_archive(struct call_stack *stack, struct archive *archive);

#endif
