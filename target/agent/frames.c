#include "frames.h"

#include "crc32.h"

static struct rts_frame rts_frames[RTS_CORES][RTS_FRAMES_PER_CORE];

static struct rts_frame *own_frames(void)
{
    return rts_frames[rts_port_core_number()];
}

static bool is_in(const struct rts_frame *frame, enum rts_parcel_state state)
{
    return atomic_load_explicit(&frame->parcel.state, memory_order_relaxed) == state;
}

static void set_state(struct rts_frame *frame, enum rts_parcel_state state)
{
    atomic_store_explicit(&frame->parcel.state, state, memory_order_relaxed);
}

bool rts_frames_pump(void)
{
    bool progressed = false;
    for (unsigned i = 0; i < RTS_FRAMES_PER_CORE; i++)
        if (is_in(&own_frames()[i], RTS_PARCEL_QUEUED))
            progressed |= rts_outbox_pump(&own_frames()[i].parcel);
    return progressed;
}

unsigned rts_frames_count(enum rts_parcel_state state)
{
    unsigned count = 0;
    for (unsigned i = 0; i < RTS_FRAMES_PER_CORE; i++)
        count += is_in(&own_frames()[i], state);
    return count;
}

bool rts_frames_has_queued(enum rts_frame_kind kind)
{
    for (unsigned i = 0; i < RTS_FRAMES_PER_CORE; i++)
        if (is_in(&own_frames()[i], RTS_PARCEL_QUEUED) &&
            own_frames()[i].bytes[RTS_BODY_OFFSET] == kind)
            return true;
    return false;
}

void rts_frames_abandon(void)
{
    for (unsigned i = 0; i < RTS_FRAMES_PER_CORE; i++)
        if (is_in(&own_frames()[i], RTS_PARCEL_FILLING))
            set_state(&own_frames()[i], RTS_PARCEL_FREE);
}

struct rts_frame *rts_frame_claim(void)
{
    struct rts_frame *claimed = NULL;
    rts_port_mask_t unmasked = rts_port_mask();
    for (unsigned i = 0; i < RTS_FRAMES_PER_CORE && !claimed; i++)
        if (rts_parcel_is_free(&own_frames()[i].parcel))
            claimed = &own_frames()[i];
    if (claimed)
        set_state(claimed, RTS_PARCEL_FILLING);
    rts_port_restore(unmasked);
    return claimed;
}

/* The emulator's plugin reports its turns whenever a core gets here, so that they reach the host
 * before the records that they belong to. Caller: holds the outbox's lock. */
RTS_OPAQUE static void rts_queue_frame(struct rts_frame *frame, size_t size)
{
    if (size > 0)
        rts_outbox_add(&frame->parcel, frame->bytes, size);
    else
        set_state(frame, RTS_PARCEL_FREE);
}

void rts_frame_send(struct rts_frame *frame, size_t size)
{
    rts_port_mask_t unmasked = rts_lock(&rts_outbox_lock);
    rts_queue_frame(frame, size);
    rts_unlock(&rts_outbox_lock, unmasked);
    rts_outbox_pump(&frame->parcel);
}

uint8_t *rts_frame_start(struct rts_frame *frame, enum rts_frame_kind kind, uint32_t stream,
                         struct rts_position position)
{
    position.time = rts_port_clock();
    return rts_put_header(frame->bytes, kind, stream, &position);
}

size_t rts_frame_seal(struct rts_frame *frame, uint8_t *end)
{
    return rts_seal_frame(frame->bytes, end, rts_crc32);
}

/* A transaction: a handler that fills the ring may interrupt it and send the same records first.
 * The sequence number shows that, and then nothing is committed. */
bool rts_frames_send_events(struct rts_core *core)
{
    struct rts_frame *frame = rts_frame_claim();
    if (!frame)
        return false;

    rts_port_mask_t unmasked = rts_lock(&rts_outbox_lock);
    struct rts_cursor cursor = {core->tail, core->sent};
    const struct rts_slot *head = rts_ring_wrap(core, core->head);
    rts_unlock(&rts_outbox_lock, unmasked);

    uint32_t sequence = cursor.position.sequence;
    size_t size = cursor.slot == head ? 0 : rts_encode(frame, core, &cursor, head);

    unmasked = rts_lock(&rts_outbox_lock);
    if (core->sent.sequence == sequence) {
        core->tail = cursor.slot;
        core->sent = cursor.position;
        rts_ring_clear_limit(core);
    } else {
        size = 0;
    }
    rts_queue_frame(frame, size);
    rts_unlock(&rts_outbox_lock, unmasked);
    rts_outbox_pump(&frame->parcel);
    return true;
}
