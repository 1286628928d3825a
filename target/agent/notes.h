/* Queues for what is no event of a ring: samples and stack marks for each core, and the heap's
 * calls for all. They have frames and counts of loss of their own, so a slow link can drop a ring's
 * events and keep these. A queue has one writer at a time, and one reader. */
#ifndef RTS_NOTES_H
#define RTS_NOTES_H

#include "ring.h"

enum {
    /* A power of two. */
    RTS_NOTE_WORDS = RTS_RING_BYTES >= 16384 ? 1024 : 256,
};

struct rts_notes {
    /* They only grow. Each note is an RTS_WORD and its payload. */
    _Atomic uint32_t head, tail;
    _Atomic uint32_t dropped;
    uint32_t frames, sent_at;
    uint32_t words[RTS_NOTE_WORDS];
};

extern struct rts_notes rts_core_notes[RTS_CORES];

/* Where a thread or a handler stands. */
struct rts_place {
    uintptr_t pc, sp;
    /* Those that may hold a frame pointer, and the link register. */
    uintptr_t registers[RTS_ENTRY_REGISTERS];
    /* NULL unless `sp` lies in a known stack. */
    const struct rts_stack *stack;
    const struct rts_shadow *shadow;
};

static inline unsigned rts_notes_used(const struct rts_notes *notes)
{
    return atomic_load_explicit(&notes->head, memory_order_acquire) -
           atomic_load_explicit(&notes->tail, memory_order_acquire);
}

/* A note with a place needs up to half of the queue. */
static inline bool rts_notes_have_room(const struct rts_notes *notes)
{
    return rts_notes_used(notes) < RTS_NOTE_WORDS / 2;
}

/* The caller has made sure of the room. With a `place`, what the host needs to unwind so many bytes
 * of its stack goes first. */
void rts_notes_add(struct rts_notes *notes, uint32_t word, const uint32_t *payload,
                   const struct rts_place *place, unsigned depth_bytes);

/* Of a place, the last two of RTS_PLACE_FIELDS. */
#define RTS_PLACE(place)   \
    (uint32_t)(place)->pc, \
        (place)->stack ? (uint32_t)((place)->stack->top - (place)->sp) : UINT32_MAX

/* Finds the stack that the place is on. Caller: has interrupts masked. */
void rts_place_find_stack(struct rts_place *place, const struct rts_core *core);

bool rts_notes_are_due(const struct rts_notes *notes, const struct rts_core *core);

/* Sends a frame of the oldest, if there are any. False if the link is behind. */
bool rts_notes_send(struct rts_notes *notes, enum rts_frame_kind kind, uint32_t stream);

#endif
