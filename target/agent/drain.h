/* Moves records and sums to the link, and books the time that takes to the agent. */
#ifndef RTS_DRAIN_H
#define RTS_DRAIN_H

#include "ring.h"

/* Makes room in a full ring, if the link has any.
 * Caller: the owning core, with interrupts masked, where `unmasked` allows no thread switch. */
void rts_drain_now(struct rts_core *core, rts_port_mask_t unmasked);

/* Whether the tick should ask for a drain. */
bool rts_drain_is_due(const struct rts_core *core);

/* Sends the image's description. False if the link is behind. */
bool rts_send_image(void);

#endif
