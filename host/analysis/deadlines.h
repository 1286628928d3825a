/* Deadlines that the user gives, and the jobs that miss them. */
#ifndef ANALYSIS_DEADLINES_H
#define ANALYSIS_DEADLINES_H

#include "host/store/queries.h"

struct deadline {
    /* A name or an id. */
    char *thread;
    int64_t ns;
};

/* Of struct deadline. */
GArray *deadlines_new(void);

/* The last one that is given for the thread, or 0. */
int64_t deadline_for(const GArray *deadlines, const char *name, int64_t id);

/* For a row of query_jobs. An open job counts once it is past its deadline. Null if it cannot be
 * known: some jobs' events are gone, and the longest is past the deadline. */
struct value count_misses(struct store *store, const struct run *run, const struct filter *filter,
                          const struct rows *jobs, int64_t deadline_ns);

/* The longest response of such a row, with an open job's so far; -1 if that is not known. */
int64_t longest_response_ns(const struct rows *jobs);

#endif
