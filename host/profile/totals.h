/* The table that a target in totals mode keeps, as far as it has arrived. Its rows hold all since
 * the table began; this turns them into what is new since they were last taken. It outlasts a run.
 */
#ifndef PROFILE_TOTALS_H
#define PROFILE_TOTALS_H

#include "host/decode/frame.h"
#include "host/profile/profile.h"

struct totals;

struct totals *totals_new(unsigned cores, uint64_t clock_hz);
void totals_free(struct totals *totals);

/* The target has cleared its table: take what is new before adding this frame. */
bool totals_is_left_by(const struct totals *totals, const struct frame *frame);

/* Caller: its stream is one of the cores. */
void totals_add(struct totals *totals, struct frame frame);

struct totals_state {
    /* Every core has sent its load. */
    bool has_begun;
    /* No row is missing; and each has come as it was when the firmware ended. */
    bool is_whole, is_final;
    /* On the target's clock: where the next take starts and ends, and up to where no row is behind.
     */
    uint64_t from_ticks, until_ticks, fresh_ticks;
    /* The same, had no frame been lost. */
    uint64_t lapped_ticks;
    int64_t rows, capacity;
};

struct totals_state totals_state(const struct totals *totals);

struct totals_loss {
    int64_t untabled_calls, skipped_calls;
};

/* Adds what is new to the sums, the cores' time and the loss. */
void totals_take(struct totals *totals, struct profile_results *results, struct totals_loss *loss);

/* What was taken so far belongs to no later run, and nor do the shortest and longest calls. */
void totals_start_anew(struct totals *totals);

#endif
