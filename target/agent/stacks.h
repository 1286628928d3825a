/* High-water marks. The kernel paints each stack, and the drain goes round them, looking for the
 * lowest word that has changed. */
#ifndef RTS_STACKS_H
#define RTS_STACKS_H

#include "ring.h"

/* `thread_id` is 0 for a core's interrupts, and `entry` then that core's number. */
void rts_stacks_add(struct rts_stack *stack, const void *base, size_t size, uint32_t thread_id,
                    uintptr_t entry);

/* Looks at the next stack if a round is due. Caller: the one core that attends to shared matters.
 */
void rts_stacks_look_on(void);

/* At the end: a round of all. The second is false after the last. */
void rts_stacks_start_round(void);
bool rts_stacks_look_at_next(void);

#endif
