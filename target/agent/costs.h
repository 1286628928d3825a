/* What the agent's own probes and hooks cost on this target. docs/accuracy.md derives the method.
 */
#ifndef RTS_COSTS_H
#define RTS_COSTS_H

#include "ring.h"

enum {
    RTS_COSTS = 21,
};

/* The fields of the COST records, for each mode. */
extern uint32_t rts_costs[RTS_MODES][RTS_COSTS][RTS_COST_FIELDS];

/* Meanwhile the drain's interrupt must do nothing. */
extern bool rts_is_measuring_costs;

/* Uses the core's ring as scratch. Caller: has interrupts masked, and no other core runs yet. */
void rts_measure_costs(struct rts_core *core);

#endif
