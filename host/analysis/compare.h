/* Two runs side by side, by name. */
#ifndef ANALYSIS_COMPARE_H
#define ANALYSIS_COMPARE_H

#include "host/store/store.h"

struct change {
    /* Function, thread, core or job; and which of its times. */
    const char *kind, *figure;
    char *name;
    /* -1 where the run does not have it. */
    int64_t ns[2], counts[2];
    /* A smaller change means nothing. */
    int64_t noise_ns;
};

struct comparison {
    /* Of struct change, the largest first. */
    GPtrArray *changes;
    /* What the first run's sums were multiplied by. Runs that were stopped have no length of their
     * own, so they are compared for the same time. */
    double scale;
    /* Of threads and interrupts in the first run. */
    int64_t work_ns;
};

bool compare_runs(struct store *store, const struct run runs[2], struct comparison *comparison,
                  GError **error);

int64_t change_ns(const struct change *change);

/* Whether it has grown by more than that fraction. What is new is held against all of the first
 * run's work. */
bool change_exceeds(const struct comparison *comparison, const struct change *change,
                    double fraction);

#endif
