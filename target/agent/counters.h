/* Hardware counters. With any, every record takes the slow way, which reads them as it begins and
 * again as it ends; so the host can give each count to whatever had the core. */
#ifndef RTS_COUNTERS_H
#define RTS_COUNTERS_H

#include "ring.h"

enum {
    RTS_MAX_COUNTERS = RTS_COUNTS_FIELDS,
};

/* A bit for each enum rts_event that the core counts. */
extern uint32_t rts_offered_events;

/* What the agent adds to each counter outside its two reads, with a COST's fraction. */
extern struct rts_counter_costs {
    int32_t before[RTS_CAUSES], after[RTS_CAUSES], exception;
} rts_counter_costs[RTS_MAX_COUNTERS];

/* As in SETUP. */
uint32_t rts_counted_events(void);

/* All: the owning core, with interrupts masked. */
void rts_counters_start(struct rts_core *core);
void rts_counters_note_irq(struct rts_core *core);

/* The next COUNTS is all zeros. */
void rts_counters_skip_next(const struct rts_core *core);

/* The first fills in a COUNTS record's fields. Both always take the same time. */
void rts_counters_pause(struct rts_core *core, enum rts_cause cause, uint32_t *fields);
void rts_counters_resume(struct rts_core *core);

/* For measuring those costs: the sum of a counter's fields so far, with what it has counted since;
 * and of those from returns. */
uint32_t rts_counters_sum(struct rts_core *core, unsigned counter);
uint32_t rts_counters_sum_at_returns(const struct rts_core *core, unsigned counter);

#endif
