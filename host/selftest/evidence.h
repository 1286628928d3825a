/* What a few seconds of a link show of the port at its other end. */
#ifndef SELFTEST_EVIDENCE_H
#define SELFTEST_EVIDENCE_H

#include "host/daemon/target.h"
#include "host/link/link.h"

/* A frame's time on the target, and when it arrived. */
struct arrival {
    uint64_t ticks;
    int64_t host_us;
};

struct evidence {
    /* The latest. */
    struct description description;
    unsigned descriptions;
    bool has_ended;
    int64_t bytes, frames;
    /* After the first whole frame. */
    int64_t damaged_bytes, missing_frames;
    /* A bit for each. */
    uint64_t heard_cores;
    uint64_t first_ticks, last_ticks;
    int64_t switches, dropped_events, skipped_calls, untabled_calls;
    /* The agent's word that a setting is too low, or "". */
    char complaint[RTS_MAX_TEXT_BYTES + 1];
    /* Of struct arrival. */
    GArray *arrivals;
};

/* Listens until the target's clock shows that time or the firmware ends; and on a live link, at
 * most a few seconds longer. False if the link fails, or has another firmware. */
bool gather_evidence(struct link *link, const struct image *image, int64_t duration_ns,
                     struct evidence *evidence, GError **error);

void evidence_clear(struct evidence *evidence);
typedef struct evidence Evidence;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Evidence, evidence_clear)

/* By the target's own account of its rate. 0 without a description. */
int64_t evidence_ns(const struct evidence *evidence, uint64_t ticks);

#endif
