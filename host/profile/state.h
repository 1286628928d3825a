/* The engine's state, for the files of this folder. */
#ifndef PROFILE_STATE_H
#define PROFILE_STATE_H

#include "host/profile/calls.h"

enum {
    /* Deeper handlers count as the innermost of these. */
    MAX_NESTING = 32,
    NO_CORE = -1,
    /* Interrupts and idle. */
    MAX_OTHER_CONTEXTS = 65536,
};

struct context {
    /* First, so that the results can hand out contexts as this. */
    struct context_info info;
    /* The rest is for threads. */
    struct call_stack stack;
    uint64_t core_mask;
    /* The core that has it, or NO_CORE. */
    int running_on;
    /* Its stack was last known to be right then; -1 if it is older than the run. */
    int64_t seen_ns;
    bool has_run, has_exited;
};

/* An interrupt, or a drain of the agent. */
struct level {
    enum owner owner;
    struct call_stack stack;
};

struct core {
    /* Where calls go: NULL if nobody known has the core. */
    struct call_stack *active;
    /* The active stack's clock is the run's time less this. */
    int64_t cpu_lag_ns;
    /* Of the time since the last booking, what was the agent's, and what was an interrupt's way in
     * and out. They have the fraction of a cost. */
    int64_t debt, exception_debt;

    unsigned number;
    enum owner owner;
    int64_t booked_ns;
    /* The thread's clock when the last interrupt ended, or -1 if it has been switched since. */
    int64_t resumed_cpu_ns;
    struct slice slice;
    bool is_away, is_in_gap;
    int64_t gap_began_ns, gap_ended_ns;
    /* Idle's own stack, a thread's, or NULL if it is not known. */
    struct call_stack *thread;
    struct call_stack idle;
    unsigned nesting;
    struct level levels[MAX_NESTING];
};

struct profile {
    struct ledger ledger;
    struct costs costs;
    struct profile_results results;
    unsigned live_threads;
    unsigned cores_with_threads;
    bool has_had_gap;
    unsigned core_count;
    struct core cores[];
};

static inline struct context *context_of(const struct call_stack *stack)
{
    return (struct context *)stack->context;
}

static inline struct instant stack_instant(const struct call_stack *stack, int64_t now_ns)
{
    return (struct instant){stack->cpu_ns, now_ns};
}

/* contexts.c. Finding one makes it if need be. */
void contexts_init(struct profile *profile);
struct context *contexts_find(struct profile *profile, int64_t id);
void contexts_describe(struct profile *profile, const struct event *event);
void contexts_retire(struct profile *profile, struct context *thread, int64_t now_ns);
void contexts_drop_exited(struct profile *profile);

/* cores.c. Whatever changes who has a core stands between these two. */
void core_book(struct profile *profile, struct core *core, int64_t now_ns);
void core_reassign(struct profile *profile, struct core *core, int64_t now_ns);
void core_end_slice(struct profile *profile, struct core *core, int64_t now_ns);

static inline void ensure_bound(struct profile *profile, struct call_stack *stack)
{
    if (!stack->scope)
        call_stack_bind(stack, &profile->ledger);
}

#endif
