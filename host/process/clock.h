/* The agent's stamps, which are of the time-stamp counter, on the kernel's raw monotonic clock. */
#ifndef PROCESS_CLOCK_H
#define PROCESS_CLOCK_H

#include "host/error.h"
#include "protocol/process.h"

enum {
    /* Of `ns_per_tick`. */
    CLOCK_FRACTION_BITS = 56,
};

struct process_clock {
    struct clock_reading {
        uint64_t ticks, ns;
    } first, latest;
    int64_t ns_per_tick;
};

/* Refuses a machine on which the agent cannot run. Also has a copy of it time its probes. */
bool process_clock_start(struct process_clock *clock, struct rts_call_cost *cost, GError **error);
/* Returns the time now. */
uint64_t process_clock_read(struct process_clock *clock);

static inline int64_t process_clock_span(const struct process_clock *clock, int64_t ticks)
{
    /* The upper half of a product costs no shift. */
    return (int64_t)((__int128)(ticks * (1 << (64 - CLOCK_FRACTION_BITS))) * clock->ns_per_tick >>
                     64);
}

static inline uint64_t process_clock_ns(const struct process_clock *clock, uint64_t ticks)
{
    return clock->latest.ns +
           (uint64_t)process_clock_span(clock, (int64_t)(ticks - clock->latest.ticks));
}

#endif
