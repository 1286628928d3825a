/* What is known of the firmware since it last booted. One boot may give many runs. */
#ifndef DAEMON_TARGET_H
#define DAEMON_TARGET_H

#include "host/daemon/libraries.h"
#include "host/profile/totals.h"

/* What an image frame says. A firmware that has no MODE record traces. */
struct description {
    struct event image, mode, setup, port_check;
    uint32_t round;
    uint64_t time_ticks;
    /* Of struct event. */
    GArray *costs;
};

/* False if the frame holds no IMAGE. */
bool description_read(struct description *description, struct frame frame);
void description_clear(struct description *description);
typedef struct description Description;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Description, description_clear)

/* Refuses another firmware, another protocol, and what is past a limit. */
bool description_check(const struct description *description, const struct image *image,
                       const char *source, GError **error);

/* All zero until the first description. */
struct target {
    struct description description;
    /* Of the description before that. */
    uint32_t earlier_round;
    uint64_t earlier_ticks;
    /* In totals mode. */
    struct totals *totals;
    struct libraries libraries;
    /* The last run that was stored since the boot, or 0. */
    int64_t last_run_id;
    /* Of struct turn: what that run has left to the next. */
    GArray *unused_turns[MAX_STREAMS];
};

static inline bool target_is_described(const struct target *target)
{
    return target->description.costs;
}

static inline enum rts_mode description_mode(const struct description *description)
{
    return description->mode.mode.mode < RTS_MODES ? (enum rts_mode)description->mode.mode.mode
                                                   : RTS_MODE_TRACE;
}

/* A stretch that a link delivers twice can hold two descriptions. */
bool target_has_heard(const struct target *target, const struct description *description);
bool target_has_rebooted(const struct target *target, const struct description *description);

/* Takes the description over. */
void target_describe(struct target *target, struct description *description);
void target_forget(struct target *target);

/* The frame for a COMMAND. `frame` has room for RTS_MAX_RECORD_BYTES. */
size_t put_command(uint8_t *frame, uint32_t id, enum rts_verb verb, uint32_t value,
                   uint32_t address);

#endif
