/* Adds the engine's results to a run's sums, and keeps the names that they refer to. */
#ifndef STORE_RESULTS_H
#define STORE_RESULTS_H

#include "host/profile/profile.h"
#include "host/store/store.h"

struct symbol {
    const char *name, *symbol, *file;
    int line;
    uint64_t address;
};

/* A COST record, as the target sent it. After the last, work out the uncertainty that they leave.
 */
void store_add_cost(struct store *store, const struct run *run, const struct event *event);
void store_note_uncertainty(struct store *store, const struct run *run);
void store_load_costs(struct store *store, const struct run *run, struct costs *costs);

void store_add_symbol(struct store *store, const struct run *run, uint32_t function,
                      const struct symbol *symbol);
void store_add_contexts(struct store *store, const struct run *run,
                        const struct profile_results *results);

/* One without a name gets a stand-in, unless the store knows it already. */
void store_add_context(struct store *store, const struct run *run,
                       const struct context_info *context);

/* Replaces stand-ins by the names in an earlier run since the same boot. */
void store_inherit_names(struct store *store, const struct run *run, int64_t earlier_run_id);

/* A core of -1, or a NULL, is not known or does not apply. */
struct thread_state {
    int64_t thread;
    const char *state;
    int core;
    const char *waits_for, *stack;
};

void store_add_thread_state(struct store *store, const struct run *run,
                            const struct thread_state *state);

/* `start_ns` is where the sums begin: 0, or the start of a window or interval. */
void store_add_load(struct store *store, const struct run *run, int64_t start_ns,
                    const int64_t core_ns[][OWNERS]);

/* The call paths of threads that live on are large, so they are written only `with_paths`. */
void store_add_sums(struct store *store, const struct run *run,
                    const struct profile_results *results, bool with_paths);

/* `counter` is the event's place among those that the run counts. */
void store_add_count(struct store *store, const struct run *run, uint32_t function,
                     const struct scope *scope, unsigned counter, int64_t count);

#endif
