/* Jobs, locks, interrupts and marks: storing them, and the questions about them. */
#ifndef STORE_SCHEDULING_H
#define STORE_SCHEDULING_H

#include "host/profile/profile.h"
#include "host/store/queries.h"

void store_add_measures(struct store *store, const struct run *run, const struct sums *sums);

/* The single jobs and marks. They count as events for --keep-events. */
void store_add_jobs_and_marks(struct store *store, const struct run *run, const struct sums *sums);

void store_add_object(struct store *store, const struct run *run, const struct object_info *object);
void store_add_site(struct store *store, const struct run *run, uint32_t site, const char *name);

/* Of struct deadlock_link; they replace those that the run had. */
void store_set_deadlocks(struct store *store, const struct run *run, const GArray *links);

query_function query_jobs, query_locks, query_irqs, query_marks;
/* For each thread, its longest job in each of the filter's intervals. */
query_function query_longest_jobs;
/* Rows of held, wanted (both ids), held_name, wanted_name, thread and site; and of thread, mutex,
 * holder and site. */
query_function query_lock_orders, query_deadlocks;

/* The thread's jobs in that stretch, open ones too, whose response is longer. */
int64_t count_longer_jobs(struct store *store, const struct run *run, int64_t thread,
                          int64_t response_ns, int64_t from_ns, int64_t to_ns);

/* The saved histogram of the thread's responses. */
GByteArray *query_responses(struct store *store, const struct run *run, int64_t thread);

/* Of the threads that the filter allows: the job with the longest response, or with `at_ns` from 0
 * the first that ends after then. False if there is none. */
bool find_job(struct store *store, const struct run *run, const struct filter *filter,
              int64_t at_ns, struct job *job);

/* Of struct job: a few of its thread's jobs near it whose responses lie in that range, the nearest
 * first. */
GArray *find_similar_jobs(struct store *store, const struct run *run, const struct job *job,
                          int64_t least_ns, int64_t most_ns, unsigned count);

struct description_of {
    char *name;
    /* Of a thread, or -1. Of a mutex, whether it inherits priority. */
    int64_t priority;
    bool inherits;
};

struct description_of describe_context(struct store *store, const struct run *run, int64_t context);
struct description_of describe_object(struct store *store, const struct run *run, uint32_t object);

#endif
