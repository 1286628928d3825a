/* Every call stack of a run with the time or the samples that are its own: what flame graphs show.
 */
#ifndef ANALYSIS_STACKS_H
#define ANALYSIS_STACKS_H

#include "host/store/names.h"

struct stack {
    /* Its parent comes before it. A thread's is NO_STACK, and it has no function. */
    uint32_t parent;
    const struct name *function;
    const char *text;
    /* Never below 0; the second includes all that it leads to. */
    int64_t own, total, calls;
};

#define NO_STACK UINT32_MAX

struct stacks {
    struct stack *all;
    uint32_t count;
    GPtrArray *thread_names;
};

/* Totals have no paths, so there each function stands right below its thread. With the filter's
 * function, only stacks that pass through it have any weight. */
bool stacks_gather(struct stacks *stacks, struct names *names, bool of_samples, GError **error);
void stacks_clear(struct stacks *stacks);
typedef struct stacks Stacks;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stacks, stacks_clear)

#endif
