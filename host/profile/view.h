/* What the engine knows between two events, for an analysis that follows it. */
#ifndef PROFILE_VIEW_H
#define PROFILE_VIEW_H

#include "host/profile/profile.h"

struct core_view {
    enum owner owner;
    /* The thread or interrupt that runs, or would but for the agent or the emulator; and the thread
     * below all. */
    int64_t context, thread;
    /* Its innermost open call, or FUNCTION_ROOT; and how many are open. */
    uint32_t function, depth;
    unsigned nesting;
};

struct thread_view {
    /* The core that has it, or -1; and the one that last had it. */
    int core;
    unsigned last_core;
    uint32_t function;
    /* With what it inherits; 0 if it is not known. */
    int64_t priority;
    bool is_blocked, is_asleep;
    /* The mutex that it waits for, or 0, and who holds that: 0 if nobody is known to, -1 if a gap
     * hides it. */
    uint32_t mutex;
    int64_t holder;
};

struct core_view profile_view_core(const struct profile *profile, unsigned core);
struct thread_view profile_view_thread(const struct profile *profile, int64_t thread);

/* What the engine books to the agent for a record, and to interrupts before it. */
struct cost profile_cost_of(const struct profile *profile, const struct event *event,
                            int64_t *exception);

#endif
