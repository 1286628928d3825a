/* What probes.S calls. A stub takes the place of the function's return address, which the shadow
 * stack keeps. A tail call adds a call with the same slot, so it returns through each stub. */
#ifndef RTS_LINUX_SHADOW_H
#define RTS_LINUX_SHADOW_H

#include "thread.h"

/* False if the call runs as it is. `argument` is its first. */
bool rts_enter(uint32_t stub_word, uintptr_t *slot, uintptr_t site, const uintptr_t *argument);
/* Gives the real return address. */
uintptr_t rts_return(uintptr_t *slot);
/* The personality routine of every stub. */
int rts_let_unwind(void);

void rts_measure_call(struct rts_call_cost *cost);

#endif
