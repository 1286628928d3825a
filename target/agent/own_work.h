/* Longer work of the agent inside a thread or a handler. It runs with interrupts as they were, and
 * its time is the agent's. */
#ifndef RTS_OWN_WORK_H
#define RTS_OWN_WORK_H

#include "ring.h"

struct rts_own_work {
    /* Of totals mode: the context's clock. */
    int64_t began;
    uint32_t setting;
};

struct rts_own_work rts_own_work_begin(void);
void rts_own_work_end(struct rts_own_work work);

#endif
