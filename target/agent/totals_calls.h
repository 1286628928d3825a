/* Open calls in totals mode, for the agent's other files on totals. Times are on the context's
 * clock. */
#ifndef RTS_TOTALS_CALLS_H
#define RTS_TOTALS_CALLS_H

#include "totals.h"

/* Makes the shadow stack fit for summing. Calls that are open already add up to nothing. */
void rts_calls_adopt(struct rts_shadow *shadow, struct rts_row *context, bool is_from_start);

/* The next call gets `root` as its caller. Returns the one that it would have had. */
struct rts_row *rts_calls_swap_root(struct rts_shadow *shadow, struct rts_row *root);

void rts_calls_end_all(struct rts_shadow *shadow, int64_t now);
void rts_calls_set_jump(struct rts_shadow *shadow, uintptr_t buffer, int64_t now);
void rts_calls_jump(struct rts_shadow *shadow, uintptr_t buffer, int64_t now);

/* Adds the time so far of the calls from `first` to `top` to a copy of the row. */
void rts_calls_add_open(const struct rts_return *first, const struct rts_return *top,
                        const struct rts_row *row, int64_t now, struct rts_row *copy);

/* From totals.c: for an edge that is not first in its bucket. It takes none of the context's time.
 */
struct rts_row *rts_totals_find_edge(struct rts_core *core, struct rts_row *caller, uint32_t word);

#endif
