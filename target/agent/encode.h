/* Turns a ring's records into a frame. */
#ifndef RTS_ENCODE_H
#define RTS_ENCODE_H

#include "outbox.h"
#include "protocol/flight.h"
#include "ring.h"

/* A quarter of the ring holds the records up to the watermark, and the image frame must fit. */
#define RTS_WANTED_FRAME_BYTES (RTS_RING_SLOTS * 2 + RTS_MAX_IMAGE_FRAME_BYTES)
#define RTS_FRAME_BYTES \
    (RTS_WANTED_FRAME_BYTES < RTS_MAX_BODY_BYTES ? RTS_WANTED_FRAME_BYTES : RTS_MAX_BODY_BYTES)

struct rts_frame {
    struct rts_parcel parcel;
    union {
        uint8_t bytes[RTS_RECENT_FUNCTIONS];
        uint32_t words[RTS_RECENT_FUNCTIONS / 4];
    } recent;
    uint8_t bytes[RTS_FRAME_BYTES];
};

/* A reader's place in a ring. */
struct rts_cursor {
    struct rts_slot *slot;
    struct rts_position position;
};

/* Encodes at least one record, stopping at `head` or when the frame is full, and moves the cursor.
 * Returns the frame's size. It changes nothing else, and stays in bounds even if the records are
 * overwritten meanwhile: a drain that was overtaken throws the result away. */
size_t rts_encode(struct rts_frame *frame, const struct rts_core *core, struct rts_cursor *cursor,
                  const struct rts_slot *head);

/* Moves the cursor as rts_encode would, but stops at a record of that time or later. Caller: the
 * ring holds more than that. */
void rts_skip(const struct rts_core *core, struct rts_cursor *cursor, unsigned least_slots,
              uint64_t until_time);

#endif
