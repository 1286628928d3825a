#include "encode.h"

#include "crc32.h"

/* Head, low byte and the rest of the number. */
#define MAX_CALL_BYTES (RTS_MAX_VARINT32_BYTES + 1 + 3)

struct encoder {
    struct rts_slot *slot;
    uint8_t *out;
    uint32_t stamp;
};

/* The hot loop: entries and returns, up to `stop` or a record of another kind. */
__attribute__((noinline)) static void encode_calls(struct encoder *encoder,
                                                   const struct rts_slot *stop, uint8_t *recent)
{
    struct rts_slot *slot = encoder->slot;
    uint8_t *out = encoder->out;
    uint32_t stamp = encoder->stamp;
    do {
        struct rts_slot record = *slot;
        uint32_t ticks = record.stamp - stamp;
        if (record.word == RTS_RETURN_WORD) {
            out = rts_put_head(out, RTS_TAG_RETURN, ticks);
        } else if (record.word & 1) {
            uint32_t number = rts_function_number(record.word, (uint32_t)(uintptr_t)rts_code_start);
            out = rts_put_entry_record(out, ticks, number, recent);
        } else {
            break;
        }
        stamp = record.stamp;
    } while (++slot != stop);
    *encoder = (struct encoder){slot, out, stamp};
}

/* Typed records, up to `stop`, `full`, a call or a heartbeat; but the first in any case. */
__attribute__((noinline)) static void encode_typed(struct encoder *encoder,
                                                   const struct rts_slot *stop, const uint8_t *full,
                                                   struct rts_position *position)
{
    struct rts_slot *slot = encoder->slot;
    uint8_t *out = encoder->out;
    uint32_t stamp = encoder->stamp;
    uint32_t word = slot->word;
    uint32_t count = 0;
    do {
        const uint32_t *payload = rts_slot_payload(slot);
        out = rts_put_head(out, RTS_TAG_TYPED, slot->stamp - stamp);
        stamp = slot->stamp;
        if (RTS_WORD_HAS_TEXT(word)) {
            out = rts_put_payload(out, word, payload);
            slot += RTS_WORD_SLOTS(word);
        } else {
            out = rts_put_typed(out, RTS_WORD_TYPE(word), payload, RTS_WORD_FIELDS(word), NULL, 0);
            slot += (RTS_WORD_FIELDS(word) + 3) / 2;
        }
        rts_follow_record(position, word, payload);
        count++;
    } while (slot < stop && out < full && !rts_is_call(word = slot->word) &&
             !rts_is_heartbeat(word));
    position->sequence += count;
    *encoder = (struct encoder){slot, out, stamp};
}

void rts_skip(const struct rts_core *core, struct rts_cursor *cursor, unsigned least_slots,
              uint64_t until_time)
{
    struct rts_position *position = &cursor->position;
    for (unsigned skipped = 0; skipped < least_slots;) {
        struct rts_slot *slot = cursor->slot;
        uint64_t time = rts_slot_time(slot, position->time);
        if (time >= until_time)
            return;
        unsigned slots = 1;
        if (!rts_is_call(slot->word)) {
            slots = RTS_WORD_SLOTS(slot->word);
            rts_follow_record(position, slot->word, rts_slot_payload(slot));
        }
        position->time = time;
        position->sequence++;
        cursor->slot = rts_ring_wrap(core, slot + slots);
        /* What runs over the ring's end makes no room. */
        skipped += cursor->slot == core->slots ? 1 : slots;
    }
}

size_t rts_encode(struct rts_frame *frame, const struct rts_core *core, struct rts_cursor *cursor,
                  const struct rts_slot *head)
{
    struct rts_position *position = &cursor->position;
    const struct rts_slot *first = cursor->slot;
    position->time = rts_slot_time(first, position->time);
    struct encoder encoder = {
        cursor->slot,
        rts_put_header(frame->bytes, RTS_FRAME_EVENTS, rts_core_number(core), position),
        (uint32_t)position->time,
    };
#pragma GCC unroll 8
    for (unsigned i = 0; i < RTS_RECENT_FUNCTIONS / 4; i++)
        frame->recent.words[i] = 0;

    const uint8_t *full = frame->bytes +
                          (core->mode == RTS_MODE_TOTALS ? RTS_SLOW_FRAME_BYTES : RTS_FRAME_BYTES) -
                          RTS_MAX_RECORD_BYTES - RTS_CRC_BYTES;
    while (encoder.slot != head && encoder.out < full) {
        struct rts_slot *start = encoder.slot;
        uint32_t word = start->word;
        const struct rts_slot *stop = head > start ? head : core->slots + RTS_RING_SLOTS;
        if (rts_is_call(word)) {
            ptrdiff_t fitting = (full - encoder.out) / MAX_CALL_BYTES + 1;
            encode_calls(&encoder, stop - start < fitting ? stop : start + fitting,
                         frame->recent.bytes);
            position->sequence += (uint32_t)(encoder.slot - start);
        } else if (rts_is_heartbeat(word) && start != first) {
            /* Its distance may not fit 32 bits: it opens the next frame. */
            break;
        } else {
            encode_typed(&encoder, stop, full, position);
        }
        position->time += (uint32_t)(encoder.stamp - (uint32_t)position->time);
        encoder.slot = rts_ring_wrap(core, encoder.slot);
    }
    cursor->slot = encoder.slot;
    return rts_seal_frame(frame->bytes, encoder.out, rts_crc32);
}
