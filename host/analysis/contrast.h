/* What sets long jobs apart from their thread's others. */
#ifndef ANALYSIS_CONTRAST_H
#define ANALYSIS_CONTRAST_H

#include "host/analysis/explain.h"

/* Means for one job. A function's calls have the cause CAUSE_RUNNING. */
struct difference {
    enum cause cause;
    int64_t by;
    uint32_t function;
    double long_ns, usual_ns, long_calls, usual_calls;
};

struct contrast {
    unsigned long_jobs, usual_jobs;
    /* Of struct difference, the largest first. */
    GArray *differences;
};

/* Between the job with a few more that exceed the limit, and a few near it that do not. There are
 * no differences if none is within the limit. */
struct contrast contrast_jobs(struct store *store, const struct run *run,
                              const struct explanation *explanation, int64_t limit_ns);

#endif
