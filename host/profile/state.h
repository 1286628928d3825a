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
    /* Of one thread; more are not followed. */
    MAX_HELD_MUTEXES = 16,
};

struct job_state {
    /* Each is -1 if there is none. A release may lie ahead. */
    int64_t release_ns, start_ns, earlier_start_ns;
    /* No release can be earlier; and when this one became known. */
    int64_t floor_ns, armed_ns;
    /* The object whose posts release it, or 0. */
    uint32_t source;
    bool is_asleep, is_marked;
    /* From its start to its first wait, a thread is setting up; that is a job only if it has no
     * other. */
    bool is_setting_up;
};

struct wait_state {
    /* 0 if it waits for none. */
    uint32_t object, site;
    int64_t since_ns;
    /* The less urgent thread that has kept the holder from running, or 0. */
    int64_t inverted_by;
};

struct object {
    struct object_info info;
    /* Of a mutex. The second is -1 if the take was not seen; the third is when the holder was last
     * known. */
    int64_t holder, held_since_ns, confirmed_ns;
    uint32_t site;
    /* Of int64_t: when the posts came that have not been taken. NULL if they are not known. */
    GArray *posts;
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
    bool has_run, has_exited, is_blocked;
    int64_t effective_priority;
    struct job_state job;
    struct wait_state wait;
    uint32_t held[MAX_HELD_MUTEXES], held_count;
    /* Of struct mark: spans that have begun. No checkpoint has them. */
    GArray *spans;
};

/* An interrupt, or a drain of the agent. */
struct level {
    enum owner owner;
    struct call_stack stack;
    struct instant entered;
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
    bool is_away, is_in_gap, has_stopped;
    int64_t gap_began_ns, gap_ended_ns, stopped_ns;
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
    struct timebase timebase;
    /* Of struct object, by id. */
    GHashTable *objects;
    /* Of int64_t: the threads that wait for a mutex. */
    GArray *lock_waiters;
    unsigned live_threads;
    unsigned cores_with_threads;
    bool has_had_gap, has_had_turn;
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
struct context *contexts_look_up(const struct profile *profile, int64_t id);
/* Whether the thread may have run in a gap since then. */
bool contexts_was_unseen(const struct profile *profile, const struct context *thread,
                         int64_t since_ns);
void contexts_describe(struct profile *profile, const struct event *event);
void contexts_retire(struct profile *profile, struct context *thread, int64_t now_ns);
void contexts_drop_exited(struct profile *profile);

/* cores.c. Whatever changes who has a core stands between these two. */
void core_book(struct profile *profile, struct core *core, int64_t now_ns);
void core_reassign(struct profile *profile, struct core *core, int64_t now_ns);
void core_end_slice(struct profile *profile, struct core *core, int64_t now_ns);

void core_change_owner(struct profile *profile, struct core *core, const struct event *event);
void core_measure_irq(struct profile *profile, struct core *core, const struct event *event);
void core_exit_thread(struct profile *profile, uint32_t id, int64_t now_ns);

/* The stack of whatever runs inside so many levels, or NULL. */
static inline struct call_stack *stack_within(struct core *core, unsigned nesting)
{
    struct level *level = nesting > 0 ? &core->levels[MIN(nesting, MAX_NESTING) - 1] : NULL;
    return !level ? core->thread : level->owner == OWNER_AGENT ? NULL : &level->stack;
}

static inline bool is_agents_irq(const struct event *event)
{
    return event->irq_enter.number == RTS_AGENT_IRQ_NUMBER;
}

/* The thread whose own code made the core's next record, or NULL. */
static inline struct context *acting_thread(const struct core *core)
{
    return core->nesting == 0 && core->thread && core->thread != &core->idle
               ? context_of(core->thread)
               : NULL;
}

/* jobs.c, locks.c and marks.c. Each gets a record before the core's owner changes. */
void jobs_apply(struct profile *profile, struct core *core, const struct event *event);
void jobs_archive(struct job_state *job, struct archive *archive);
void marks_apply(struct profile *profile, struct core *core, const struct event *event);
void locks_init(struct profile *profile);
void locks_clear(struct profile *profile);
void locks_apply(struct profile *profile, struct core *core, const struct event *event);
/* After a switch. */
void locks_find_inversions(struct profile *profile);
const struct object *locks_awaited_mutex(const struct profile *profile,
                                         const struct context *thread);
/* When the oldest post came that has not been taken, or -1. */
int64_t locks_oldest_post_ns(const struct profile *profile, uint32_t object);
void locks_archive_thread(struct context *thread, struct archive *archive);
void locks_archive(struct profile *profile, struct archive *archive);

/* A time on the target's clock in the run's, or -1 if it lies before that. */
static inline int64_t profile_ns(const struct profile *profile, uint64_t low, uint64_t high)
{
    uint64_t ticks = (uint32_t)low | high << 32;
    uint64_t most = (UINT64_C(1) << 61) / (profile->timebase.whole_ns_per_tick + 1);
    uint64_t origin = profile->timebase.origin_ticks;
    return ticks < origin ? -1
                          : timebase_ns(&profile->timebase, origin + MIN(ticks - origin, most));
}

/* What turns the stamps of a core's calls into instants. `debt` goes back to the core. */
struct call_clock {
    struct call_stack *stack;
    int64_t lag_ns, debt;
    struct cost entry, exit;
};

static inline struct call_clock call_clock_of(const struct profile *profile,
                                              const struct core *core)
{
    return (struct call_clock){core->active, core->cpu_lag_ns, core->debt,
                               profile->costs.of[RTS_COST_ENTRY],
                               profile->costs.of[RTS_COST_RETURN]};
}

static inline struct instant pay_for_probe(struct call_clock *clock, struct cost cost,
                                           int64_t time_ns)
{
    int64_t debt = clock->debt + cost.before;
    clock->debt = debt + cost.after;
    return (struct instant){time_ns - clock->lag_ns - (debt >> COST_FRACTION_BITS), time_ns};
}

static inline void apply_call(struct profile *profile, struct call_clock *clock, int64_t time_ns,
                              bool is_entry, uint32_t function)
{
    if (is_entry)
        call_stack_enter(clock->stack, &profile->ledger,
                         pay_for_probe(clock, clock->entry, time_ns), function);
    else
        call_stack_return(clock->stack, &profile->ledger,
                          pay_for_probe(clock, clock->exit, time_ns));
}

static inline void ensure_bound(struct profile *profile, struct call_stack *stack)
{
    if (!stack->scope)
        call_stack_bind(stack, &profile->ledger);
}

#endif
