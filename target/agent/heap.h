/* The heap's calls, in the one order in which they happened. */
#ifndef RTS_HEAP_H
#define RTS_HEAP_H

#include "notes.h"

bool rts_heap_is_due(const struct rts_core *core);

/* Sends a frame, unless another core is at it. False if none is left, or the link is behind. */
bool rts_heap_send(void);

uint32_t rts_heap_frames(void);

/* At the end: a drain that was sending will never go on. */
void rts_heap_abandon(void);

#endif
