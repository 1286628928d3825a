#include "drain.h"

#include "costs.h"
#include "crc32.h"
#include "encode.h"
#include "names.h"

enum {
    /* One is sent while the next is filled, and a handler may interrupt either drain. */
    FRAMES_PER_CORE = 3,
    NAMES_PER_DRAIN = 4,
    BUILD_ID_SIZE_OFFSET = 4,
    BUILD_ID_OFFSET = 16,
};

static struct rts_frame rts_frames[RTS_CORES][FRAMES_PER_CORE];

static struct rts_frame *own_frames(void)
{
    return rts_frames[rts_port_core_number()];
}

static bool pump(void)
{
    bool progressed = false;
    for (unsigned i = 0; i < FRAMES_PER_CORE; i++)
        if (own_frames()[i].parcel.state == RTS_PARCEL_QUEUED)
            progressed |= rts_outbox_pump(&own_frames()[i].parcel);
    return progressed;
}

static unsigned count_frames(enum rts_parcel_state state)
{
    unsigned count = 0;
    for (unsigned i = 0; i < FRAMES_PER_CORE; i++)
        count += atomic_load_explicit(&own_frames()[i].parcel.state, memory_order_relaxed) == state;
    return count;
}

/* NULL while the link is behind. */
static struct rts_frame *claim_frame(void)
{
    struct rts_frame *claimed = NULL;
    rts_port_mask_t unmasked = rts_port_mask();
    for (unsigned i = 0; i < FRAMES_PER_CORE && !claimed; i++)
        if (rts_parcel_is_free(&own_frames()[i].parcel))
            claimed = &own_frames()[i];
    if (claimed)
        atomic_store_explicit(&claimed->parcel.state, RTS_PARCEL_FILLING, memory_order_relaxed);
    rts_port_restore(unmasked);
    return claimed;
}

/* The emulator's plugin reports its turns whenever a core gets here, so that they reach the host
 * before the records that they belong to. */
__attribute__((noipa)) static void rts_queue_frame(struct rts_frame *frame, size_t size)
{
    rts_outbox_add(&frame->parcel, frame->bytes, size);
}

/* A transaction: a handler that fills the ring may interrupt it and send the same records first.
 * The sequence number shows that, and then nothing is committed. False if the link is behind. */
static bool send_one_frame(struct rts_core *core)
{
    struct rts_frame *frame = claim_frame();
    if (!frame)
        return false;

    rts_port_mask_t unmasked = rts_lock(&rts_outbox_lock);
    struct rts_cursor cursor = {core->tail, core->sent};
    const struct rts_slot *head = rts_ring_wrap(core, core->head);
    rts_unlock(&rts_outbox_lock, unmasked);

    uint32_t sequence = cursor.position.sequence;
    size_t size = cursor.slot == head ? 0 : rts_encode(frame, core, &cursor, head);

    unmasked = rts_lock(&rts_outbox_lock);
    if (size > 0 && core->sent.sequence == sequence) {
        core->tail = cursor.slot;
        core->sent = cursor.position;
        core->limit = NULL;
        rts_queue_frame(frame, size);
    } else {
        atomic_store_explicit(&frame->parcel.state, RTS_PARCEL_FREE, memory_order_relaxed);
    }
    rts_unlock(&rts_outbox_lock, unmasked);
    rts_outbox_pump(&frame->parcel);
    return true;
}

/* A frame that belongs to no ring. */
static uint8_t *start_notice(struct rts_frame *frame, enum rts_frame_kind kind, uint32_t sequence)
{
    struct rts_position position = {rts_port_clock(), sequence, 0, 0};
    return rts_put_header(frame->bytes, kind, 0, &position);
}

static uint8_t *put_notice(uint8_t *out, uint32_t word, const uint32_t *fields, const uint8_t *text,
                           unsigned text_bytes)
{
    return rts_put_typed(rts_put_head(out, RTS_TAG_TYPED, 0), RTS_WORD_TYPE(word), fields,
                         RTS_WORD_FIELDS(word), text, text_bytes);
}

static void send_notice(struct rts_frame *frame, uint8_t *end)
{
    size_t size = rts_seal_frame(frame->bytes, end, rts_crc32);
    rts_port_mask_t unmasked = rts_lock(&rts_outbox_lock);
    rts_queue_frame(frame, size);
    rts_unlock(&rts_outbox_lock, unmasked);
    rts_outbox_pump(&frame->parcel);
}

static bool send_image(void)
{
    struct rts_frame *frame = claim_frame();
    if (!frame)
        return false;
    const uint32_t fields[RTS_IMAGE_FIELDS] = {
        RTS_PROTOCOL_VERSION,
        rts_port_clock_hz(),
        RTS_CORES,
        (uint32_t)(uintptr_t)rts_code_start,
        RTS_CODE_SHIFT,
        rts_port_image_flags(),
    };
    unsigned id_bytes = rts_build_id_note[BUILD_ID_SIZE_OFFSET];
    uint8_t *out = put_notice(start_notice(frame, RTS_FRAME_IMAGE, rts_names_round()),
                              RTS_WORD(IMAGE), fields, rts_build_id_note + BUILD_ID_OFFSET,
                              id_bytes < RTS_MAX_TEXT_BYTES ? id_bytes : RTS_MAX_TEXT_BYTES);
    for (unsigned i = 0; i < RTS_COSTS; i++)
        out = put_notice(out, RTS_WORD(COST), rts_costs[i], NULL, 0);
    send_notice(frame, out);
    return true;
}

static bool send_end(bool is_fault, int status)
{
    struct rts_frame *frame = claim_frame();
    const uint32_t fields[RTS_END_FIELDS] = {is_fault, (uint32_t)status};
    if (frame)
        send_notice(frame, put_notice(start_notice(frame, RTS_FRAME_END, 0), RTS_WORD(END), fields,
                                      NULL, 0));
    return frame;
}

void rts_drain_start(void)
{
    send_image();
}

void rts_drain_now(struct rts_core *core, rts_port_mask_t unmasked)
{
    /* The last frame is filled with interrupts masked, so a handler always finds one. */
    bool is_last_frame = count_frames(RTS_PARCEL_FILLING) >= FRAMES_PER_CORE - 1;
    if (!is_last_frame)
        rts_port_restore(unmasked);
    pump();
    /* The second makes up for a first that a heartbeat cut short. */
    for (unsigned i = 0; i < 2; i++)
        send_one_frame(core);
    rts_port_mask();
}

static void report_skipped_calls(struct rts_core *core, rts_port_mask_t unmasked)
{
    uint32_t calls = core->skipped_calls;
    if (calls > 0 && core->state == RTS_CORE_RECORDING) {
        core->skipped_calls = 0;
        RTS_ADD(core, unmasked, SKIPPED, calls);
    }
}

void rts_drain(void)
{
    struct rts_core *core = rts_port_core_state();
    if (core->state == RTS_CORE_OFF || rts_is_measuring_costs)
        return;
    pump();
    if (count_frames(RTS_PARCEL_FREE) > 1 && rts_names_start_round_if_due(rts_outbox_sent_bytes()))
        send_image();
    send_one_frame(core);
    for (unsigned i = 0; i < NAMES_PER_DRAIN && core->state == RTS_CORE_RECORDING; i++)
        if (!rts_names_describe_next())
            break;
    rts_port_mask_t unmasked = rts_port_mask();
    report_skipped_calls(core, unmasked);
    rts_ring_renew_limit(core);
    rts_port_restore(unmasked);
}

bool rts_drain_is_due(const struct rts_core *core)
{
    uint32_t unsent_ticks = (uint32_t)rts_port_clock() - (uint32_t)core->sent.time;
    return unsent_ticks >= rts_port_clock_hz() / RTS_FLUSHES_PER_SECOND ||
           core->state == RTS_CORE_DROPPING || count_frames(RTS_PARCEL_QUEUED) > 0;
}

/* Waits until this core's frames are out. False after a second in which the link took nothing. */
static bool wait_for_link(void)
{
    uint32_t since = (uint32_t)rts_port_clock();
    while (count_frames(RTS_PARCEL_QUEUED) > 0) {
        if (pump())
            since = (uint32_t)rts_port_clock();
        else if ((uint32_t)rts_port_clock() - since > rts_port_clock_hz())
            return false;
        else
            rts_port_relax();
    }
    return true;
}

static bool flush(struct rts_core *core)
{
    while (wait_for_link()) {
        if (core->tail == rts_ring_wrap(core, core->head))
            return true;
        send_one_frame(core);
    }
    return false;
}

/* A core that has not closed its ring by then has recorded nothing for long, so it is safe to read.
 */
static void wait_for_rings_to_close(void)
{
    uint32_t since = (uint32_t)rts_port_clock();
    for (unsigned i = 0; i < RTS_CORES; i++)
        while (rts_cores[i].state != RTS_CORE_STOPPED && rts_cores[i].state != RTS_CORE_OFF &&
               (uint32_t)rts_port_clock() - since < rts_port_clock_hz() / 4)
            rts_port_relax();
}

void rts_stop(bool is_fault, int status)
{
    struct rts_core *core = rts_port_core_state();
    if (core->state == RTS_CORE_OFF)
        return;
    /* Any drain that this call interrupted never goes on. */
    for (unsigned i = 0; i < FRAMES_PER_CORE; i++)
        if (own_frames()[i].parcel.state == RTS_PARCEL_FILLING)
            own_frames()[i].parcel.state = RTS_PARCEL_FREE;

    /* A last round, so that a host that attached a moment ago still gets every name. */
    RTS_EMIT(AGENT_BEGIN, RTS_CAUSE_OTHER);
    core->depth++;
    rts_names_start_round();
    bool has_link = flush(core) && send_image();
    while (has_link && rts_names_describe_next())
        has_link = wait_for_link();

    rts_ring_close(core);
    rts_ring_close_all();
    wait_for_rings_to_close();
    for (unsigned i = 0; i < RTS_CORES && has_link; i++)
        has_link = rts_cores[i].state == RTS_CORE_OFF || flush(&rts_cores[i]);

    if (has_link && send_end(is_fault, status))
        wait_for_link();
}
