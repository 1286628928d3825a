/* What the agent measured that its records cost (docs/accuracy.md). All zero leaves times as
 * stamped. */
#ifndef PROFILE_COSTS_H
#define PROFILE_COSTS_H

#include <stdint.h>

#include "protocol/records.h"

enum {
    COST_FRACTION_BITS = 16,
};

/* In nanoseconds with that many bits of fraction: a cost is taken off millions of times. */
struct cost {
    int64_t before, after;
};

struct costs {
    struct cost of[RTS_COST_KINDS];
};

/* From the unit of a COST record. */
static inline int64_t cost_of_ticks(uint32_t ticks, uint64_t clock_hz)
{
    return (int64_t)(((unsigned __int128)ticks * 1000000000
                      << (COST_FRACTION_BITS - RTS_COST_FRACTION_BITS)) /
                     clock_hz);
}

#endif
