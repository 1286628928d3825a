/* The engine: turns events into times. docs/architecture.md has the time model. */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "host/decode/event.h"
#include "host/profile/costs.h"
#include "host/profile/paths.h"

enum {
    MAX_LIVE_THREADS = 65535,
    MAX_CALL_DEPTH = 65536,
};

/* Who has an instant of a core. */
enum owner {
    OWNER_THREAD,
    OWNER_IRQ,
    OWNER_AGENT,
    OWNER_IDLE,
    OWNER_AWAY,
    OWNER_UNKNOWN,
    OWNERS,
};

/* A context is a thread, by its id; idle; or an interrupt. */
#define CONTEXT_IDLE INT64_C(0)
#define CONTEXT_OF_IRQ(number) (-2 - (int64_t)(uint32_t)(number))
/* A handler that started in a gap. */
#define CONTEXT_UNKNOWN_IRQ INT64_C(-1)

struct context_info {
    int64_t id;
    /* NULL until the firmware has described it. */
    char *name;
    int64_t priority, stack_size, deadline_ns;
    /* The store does not have this yet. */
    bool has_changed;
    struct path_tree paths;
};

/* A mutex, a semaphore or a queue. */
struct object_info {
    uint32_t id;
    /* As on the wire, or -1. */
    int kind;
    /* NULL unless the store does not have it yet. */
    char *name;
};

static inline bool is_mutex_kind(int kind)
{
    return kind >= 0 && kind <= RTS_KIND_INHERITING_MUTEX;
}

/* A thread that waits for a mutex which, through any others, waits for it. */
struct deadlock_link {
    int64_t thread, holder;
    uint32_t mutex, site;
};

struct ended_call {
    int64_t context;
    uint32_t core, function, depth;
    int64_t start_ns, end_ns, total_ns, self_ns;
    /* False if it was still open at the end, at a gap or when its thread exited. */
    bool has_returned;
};

/* A stretch of a core with one owner. */
struct slice {
    int64_t context;
    uint32_t core;
    enum owner owner;
    int64_t start_ns, end_ns;
};

struct profile_observer {
    void (*call_ended)(void *self, const struct ended_call *call);
    void (*slice_ended)(void *self, const struct slice *slice);
    void *self;
    /* It ends when it starts, and has no times yet. */
    void (*call_began)(void *self, const struct ended_call *call);
};

/* All since the last profile_forget, except that call paths cover all since profile_restart. */
struct profile_results {
    struct sums sums;
    int64_t core_ns[MAX_STREAMS][OWNERS];
    /* Of struct context_info: those that live, and those that have exited. */
    GHashTable *contexts;
    GPtrArray *exited;
    /* Of struct object_info: those that have been described. */
    GArray *objects;
};

/* Over all events that the engine has seen. */
struct profile_tally {
    int64_t lost_events;
    /* Among them, calls deeper than MAX_CALL_DEPTH. */
    int64_t too_deep_calls;
    /* And calls that the target ran without their probes. */
    int64_t skipped_calls;
    bool had_parallel_threads;
    bool has_too_many_threads;
};

struct profile;

struct profile *profile_new(unsigned cores, struct timebase timebase);
void profile_free(struct profile *profile);

/* What it takes out of the times and books to the agent; at first nothing. */
struct costs *profile_costs(struct profile *profile);
void profile_observe(struct profile *profile, struct profile_observer observer);
/* Call paths then count only what ran on this core. */
void profile_limit_paths(struct profile *profile, unsigned core);

/* Events come in order of time. */
void profile_apply(struct profile *profile, const struct event *event);

/* Books all time up to now. The wall time of threads that are switched out can wait, and is booked
 * only with `is_last`. The results are valid until the next event. */
const struct profile_results *profile_settle(struct profile *profile, int64_t now_ns, bool is_last);
/* Empties the results that profile_settle just gave. */
void profile_forget(struct profile *profile);
/* Throws away all that was added up. Calls that are open keep adding time, but do not count. */
void profile_restart(struct profile *profile, int64_t now_ns);
/* Hands over the cores' time alone, which is cheap. */
void profile_take_load(struct profile *profile, int64_t now_ns, int64_t core_ns[][OWNERS]);
/* Tells the observer of the calls and slices that are still open. */
void profile_finish(struct profile *profile, int64_t now_ns);

/* Adds the jobs that are still open at the end of the run to the results. */
void profile_close_jobs(struct profile *profile, int64_t now_ns);

/* Of struct deadlock_link. */
GArray *profile_find_deadlocks(const struct profile *profile);

/* Whether the results take enough memory that they should be stored and forgotten. */
bool profile_is_full(const struct profile *profile);
size_t profile_path_count(const struct profile *profile);
const struct profile_tally *profile_tally(const struct profile *profile);
/* Whether an observed call or slice that began in that range, ends included, is still open. */
bool profile_has_open(struct profile *profile, int64_t from_ns, int64_t to_ns);

/* The state without the results. Load only into a new engine. */
void profile_archive(struct profile *profile, struct archive *archive);

#endif
