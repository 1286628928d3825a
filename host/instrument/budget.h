/* Leaves out probes until the rest fit a budget. */
#ifndef INSTRUMENT_BUDGET_H
#define INSTRUMENT_BUDGET_H

#include "host/instrument/choice.h"

/* How a routine behaved in a run. */
struct usage {
    int64_t calls, total_ns;
};

/* Drops the shortest functions first, and none that would fit after all. `usages` has one for each
 * routine. Returns the calls that are left. */
int64_t fit_budget(const struct program *program, const struct usage *usages, int64_t most_calls,
                   struct verdict *verdicts);

extern const char over_budget_reason[];

#endif
