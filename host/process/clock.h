/* The agent's stamps, which are of the time-stamp counter, on the kernel's raw monotonic clock. */
#ifndef PROCESS_CLOCK_H
#define PROCESS_CLOCK_H

#include "host/error.h"
#include "protocol/process.h"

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
    return (int64_t)((__int128)(ticks * (1 << (64 - RTS_TICK_FRACTION_BITS))) *
                         clock->ns_per_tick >>
                     64);
}

static inline uint64_t process_clock_ns(const struct process_clock *clock, uint64_t ticks)
{
    return clock->latest.ns +
           (uint64_t)process_clock_span(clock, (int64_t)(ticks - clock->latest.ticks));
}

uint32_t process_clock_ticks(const struct process_clock *clock, int64_t ns);

/* A thread's CPU time when it began to read that. If it was switched out meanwhile, the reading
 * counts as taking no time. */
struct cpu_reading {
    uint64_t cpu_ns, took_ns;
} process_clock_cpu(const struct process_clock *clock, const uint32_t fields[RTS_CLOCK_FIELDS]);

#endif
