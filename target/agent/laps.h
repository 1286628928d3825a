/* Sends the totals. Each core goes round the table, and sends the rows of the contexts that last
 * ran on it: those that have changed, and a few of the others. A row holds all since the table
 * began, so a lost frame loses nothing for good. */
#ifndef RTS_LAPS_H
#define RTS_LAPS_H

#include "ring.h"

bool rts_laps_are_due(const struct rts_core *core);

/* Sends a frame at most. False if the lap is over, or none is due. Caller: the core's drain. */
bool rts_laps_send_next(struct rts_core *core);

/* Every core starts a lap at once. */
void rts_laps_request(bool should_send_all);

/* Any one core may then send that core's lap. Caller: all have stopped. */
void rts_laps_start_last(struct rts_core *core);

#endif
