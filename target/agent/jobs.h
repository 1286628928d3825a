/* Jobs in totals mode, where the host may not get their events. The target counts them, and when
 * one misses its deadline or sets a record, keeps every core's events around it until they are
 * sent. Caller: the owning core, summing, with interrupts masked. */
#ifndef RTS_JOBS_H
#define RTS_JOBS_H

#include "shadow.h"

/* NULL in a handler, and for idle. */
static inline struct rts_thread *rts_current_thread(const struct rts_core *core)
{
    return core->irq_nesting == 0 && core->shadow != &rts_no_shadow
               ? (struct rts_thread *)core->shadow
               : NULL;
}

/* Any record of the calling thread. */
void rts_jobs_note(struct rts_core *core, uint32_t word, const uint32_t *payload);
void rts_jobs_note_wake(struct rts_thread *thread, enum rts_wake_cause cause);

/* Makes room in a full ring, unless its oldest records are being kept. */
bool rts_jobs_overwrite_oldest(struct rts_core *core);

/* A ring that is far behind skips to what is being kept. False once there is nothing more to skip.
 */
bool rts_jobs_skip_ahead(struct rts_core *core);

#endif
