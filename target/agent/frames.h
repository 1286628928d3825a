/* Each core's few frames: claiming one, filling it and handing it to the outbox. */
#ifndef RTS_FRAMES_H
#define RTS_FRAMES_H

#include "encode.h"

enum {
    /* One is sent while the next is filled, and a handler may interrupt either drain. */
    RTS_FRAMES_PER_CORE = 3,
};

/* NULL while the link is behind. */
struct rts_frame *rts_frame_claim(void);

/* A size of 0 gives the frame back unsent. */
void rts_frame_send(struct rts_frame *frame, size_t size);

/* Starts a frame that belongs to no ring, stamped now. */
uint8_t *rts_frame_start(struct rts_frame *frame, enum rts_frame_kind kind, uint32_t stream,
                         struct rts_position position);
size_t rts_frame_seal(struct rts_frame *frame, uint8_t *end);

/* Sends the oldest of a ring's records. False if the link is behind. */
bool rts_frames_send_events(struct rts_core *core);

unsigned rts_frames_count(enum rts_parcel_state state);
bool rts_frames_has_queued(enum rts_frame_kind kind);

/* True if the link took anything. */
bool rts_frames_pump(void);

/* Frees those that a drain was filling which will never go on. */
void rts_frames_abandon(void);

#endif
