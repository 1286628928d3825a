/* What the engine has added up since it was last emptied. The store adds it to what it holds, so
 * memory does not grow with the run. */
#ifndef PROFILE_SUMS_H
#define PROFILE_SUMS_H

#include "host/profile/measures.h"
#include "protocol/records.h"

/* Callers that are no function: none, or one that was entered in a gap. Real numbers are lower. */
#define FUNCTION_ROOT UINT32_MAX
#define FUNCTION_UNKNOWN (UINT32_MAX - 1)
/* In call paths only: all that did not fit. */
#define FUNCTION_OVERFLOW (UINT32_MAX - 2)

/* The core of sums that the target has added up for a thread that migrates. */
#define SEVERAL_CORES UINT32_MAX

/* A thread, an interrupt or idle, on one core. */
struct scope {
    int64_t context;
    uint32_t core;
    uint32_t key;
    int64_t cpu_ns;
    /* Switches in, or entries of the handler. */
    int64_t switches;
    int64_t migrations;
    /* Of a thread: what the agent took inside it, beside `cpu_ns`. */
    int64_t agent_ns;
};

struct function_sum {
    const struct scope *scope;
    uint32_t function;
    uint32_t key;
    /* Calls that are open now: only the outermost adds to the total. */
    uint32_t open_calls;
    int64_t self_ns, total_ns, wall_ns;
    /* Of the calls that were seen whole. */
    int64_t min_ns, max_ns;
    struct histogram histogram;
    int64_t calls, calls_made;
};

struct edge_sum {
    struct function_sum *caller, *callee;
    uint32_t open_calls;
    int64_t calls, total_ns;
    /* As the total, but with each of recursive calls. */
    int64_t every_ns;
};

/* What the hardware counters counted in a function's own body. */
struct count_sum {
    const struct function_sum *function;
    int64_t counts[RTS_COUNTS_FIELDS];
};

struct sum_slot {
    uint64_t key;
    void *sum;
};

/* Open addressing, inline: there is a look-up for every call. */
struct sum_table {
    struct sum_slot *slots;
    uint32_t mask, count;
};

struct sums {
    struct sum_table scopes, functions, edges, measures, counts;
    /* Of struct job and struct mark, in the order in which they end. */
    GArray *jobs, *marks;
    /* Roughly the memory that they take. */
    size_t bytes;
    uint64_t timed_calls;
};

void sums_init(struct sums *sums);
void sums_clear(struct sums *sums);

struct scope *sums_scope(struct sums *sums, int64_t context, unsigned core);
struct function_sum *sums_function(struct sums *sums, const struct scope *scope, uint32_t function);
struct edge_sum *sums_add_edge(struct sums *sums, struct function_sum *caller, uint32_t function);

struct count_sum *sums_counts(struct sums *sums, const struct function_sum *function);

struct measure *sums_measure(struct sums *sums, enum measure_kind kind, int64_t subject);
void sums_add_measure(struct sums *sums, enum measure_kind kind, int64_t subject, int64_t ns,
                      struct occasion occasion);

/* Sets the functions' calls and self times from the edges, which alone the engine keeps up. */
void sums_settle(struct sums *sums);

/* Walks a table: `*index` starts at 0. NULL after the last. */
void *sum_table_next(const struct sum_table *table, size_t *index);

static inline uint32_t hash_of_pair(uint64_t pair)
{
    return (uint32_t)(pair * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

/* The slot that holds the key, or the free one where it belongs. */
static inline struct sum_slot *sum_table_find_from(const struct sum_table *table, uint64_t key,
                                                   uint32_t hash)
{
    for (;; hash++) {
        struct sum_slot *slot = &table->slots[hash & table->mask];
        if (G_LIKELY(slot->key == key) || !slot->sum)
            return slot;
    }
}

static inline struct sum_slot *sum_table_find(const struct sum_table *table, uint64_t key)
{
    return sum_table_find_from(table, key, hash_of_pair(key ^ key >> 29));
}

/* It needs nothing from the caller's own look-up, so the processor can overlap the two. */
static inline uint32_t hash_of_edge(const struct scope *scope, uint32_t caller, uint32_t callee)
{
    return hash_of_pair((uint64_t)(caller + scope->key * 40503U) << 20 ^ callee);
}

static inline uint64_t key_of_edge(const struct function_sum *caller, uint32_t function)
{
    return (uint64_t)caller->key << 32 | function;
}

static inline struct edge_sum *sums_hashed_edge(struct sums *sums, struct function_sum *caller,
                                                uint32_t function, uint32_t hash)
{
    struct edge_sum *edge =
        sum_table_find_from(&sums->edges, key_of_edge(caller, function), hash)->sum;
    return G_LIKELY(edge) ? edge : sums_add_edge(sums, caller, function);
}

static inline struct edge_sum *sums_edge(struct sums *sums, struct function_sum *caller,
                                         uint32_t function)
{
    return sums_hashed_edge(sums, caller, function,
                            hash_of_edge(caller->scope, caller->function, function));
}

#endif
