/* Totals mode: the probes and hooks add up on the target.
 *
 * Each context has a clock of its own, which stands while it is off the core and while the agent
 * works. A call is timed on that clock, so it needs no more correction.
 * Caller, for all but the last: the owning core, with interrupts masked. */
#ifndef RTS_TOTALS_H
#define RTS_TOTALS_H

#include "table.h"

enum {
    /* Deeper handlers count as the innermost of these. */
    RTS_MAX_SUMMED_NESTING = 8,
};

/* What the agent costs outside the stamps that stop a context's clock and start it again. */
extern struct rts_sum_costs {
    int32_t call, outer, miss, hook, irq, exception;
} rts_sum_costs;

struct rts_core_sums {
    struct rts_row *context;
    /* Its clock when it last started. */
    int64_t resumed;
    int64_t thread_time, irq_time, idle_time;
    uint64_t since, until;
    struct {
        struct rts_row *context, *function;
        bool is_quiet;
    } interrupted[RTS_MAX_SUMMED_NESTING];
    struct rts_row idle, agent;
    /* Stand-ins for what has found no row. */
    struct rts_row untabled_edge, untabled_thread, untabled_irq;
};

extern struct rts_core_sums rts_core_sums[RTS_CORES];

/* At the core's start, or in the drain's interrupt. */
void rts_totals_join(struct rts_core *core);
void rts_totals_leave(struct rts_core *core);

/* For ELF probes, which move the shadow stack themselves. */
void rts_totals_enter(uint32_t word, struct rts_return *call, struct rts_core *core);
void rts_totals_return(struct rts_return *call, struct rts_core *core);

/* For compiler probes. Both restore the mask. */
void rts_totals_push(uint32_t word, struct rts_core *core, rts_port_mask_t unmasked);
void rts_totals_pop(struct rts_core *core, rts_port_mask_t unmasked);

/* In place of adding the record to the ring, which they do if it fits. */
void rts_totals_note(struct rts_core *core, uint32_t word, const uint32_t *payload);
void rts_totals_switch(struct rts_core *core, struct rts_shadow *next, const uint32_t *fields);

/* Sets the running context's clock back to what rts_totals_clock gave. */
void rts_totals_turn_back(struct rts_core *core, int64_t time);

/* The thread is about to run on a core that is not summing yet. */
void rts_totals_lose_track(struct rts_shadow *shadow);

/* The clock of whatever runs now. */
RTS_INLINE int64_t rts_totals_clock(const struct rts_core *core)
{
#if RTS_WITH_TOTALS
    uint64_t now = rts_port_sum_stamp();
    return (int64_t)((now << RTS_COST_FRACTION_BITS) + (uint64_t)core->clock.bias);
#else
    return (void)core, 0;
#endif
}

/* Leaves an interrupt out of the events. Callers take turns. */
void rts_totals_quieten(uint32_t irq_number);

#endif
