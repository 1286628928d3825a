/* Frames and console text on their way to the link, which all cores share. */
#ifndef RTS_OUTBOX_H
#define RTS_OUTBOX_H

#include <stdatomic.h>
#include <stdbool.h>

#include "lock.h"

enum rts_parcel_state {
    RTS_PARCEL_FREE,
    RTS_PARCEL_FILLING,
    RTS_PARCEL_QUEUED,
};

struct rts_parcel {
    struct rts_parcel *next;
    const uint8_t *unsent;
    size_t unsent_bytes;
    _Atomic enum rts_parcel_state state;
};

extern struct rts_lock rts_outbox_lock;

/* The parcel becomes free again when it is sent. Caller: holds rts_outbox_lock. */
void rts_outbox_add(struct rts_parcel *parcel, const uint8_t *bytes, size_t length);

/* Sends until that parcel is out or the link takes no more. True if it took anything. */
bool rts_outbox_pump(const struct rts_parcel *until);

/* Wraps. */
uint32_t rts_outbox_sent_bytes(void);

static inline bool rts_parcel_is_free(const struct rts_parcel *parcel)
{
    return atomic_load_explicit(&parcel->state, memory_order_acquire) == RTS_PARCEL_FREE;
}

#endif
