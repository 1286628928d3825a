/* Splits a job's response time into parts that add up to it exactly. */
#ifndef ANALYSIS_EXPLAIN_H
#define ANALYSIS_EXPLAIN_H

#include "host/profile/profile.h"
#include "host/store/store.h"

enum cause {
    CAUSE_RUNNING,
    CAUSE_PREEMPTED,
    CAUSE_INTERRUPT,
    CAUSE_MASKED,
    CAUSE_LOCK,
    CAUSE_WAITING,
    CAUSE_AGENT,
    CAUSE_AWAY,
    CAUSE_UNKNOWN,
    CAUSES,
};

extern const char *const cause_names[CAUSES];

enum {
    MAX_LOCK_CHAIN = 8,
};

/* The job waits for the first mutex, its holder for the second, and so on. A holder of 0 is not
 * known. */
struct lock_chain {
    unsigned length;
    uint32_t mutexes[MAX_LOCK_CHAIN];
    int64_t holders[MAX_LOCK_CHAIN];
    bool is_cycle, is_holder_blocked;
};

struct part {
    enum cause cause;
    /* The other thread or the interrupt that had the processor, or CONTEXT_IDLE. */
    int64_t by;
    /* What that ran, or the job itself; or FUNCTION_ROOT. */
    uint32_t function;
    int64_t ns;
    /* As it was in the part's longest stretch. */
    struct lock_chain chain;
    int64_t longest_ns, fraction;
};

struct explanation {
    struct job job;
    /* Of struct part, the largest first. */
    GPtrArray *parts;
    /* From a function's number to how often the job's thread has called it. */
    GHashTable *calls;
};

struct explanation *explain_job(struct store *store, const struct run *run, const struct job *job);
void explanation_free(struct explanation *explanation);
typedef struct explanation Explanation;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Explanation, explanation_free)

int64_t explanation_total_ns(const struct explanation *explanation, enum cause cause);

#endif
