/* Records as they lie in a ring. The host reads them too, from an image of the target's memory. */
#ifndef RTS_PROTOCOL_SLOTS_H
#define RTS_PROTOCOL_SLOTS_H

#include <stdbool.h>

#include "protocol/wire.h"

/* A record is one slot, and then its fields and text in as many more as they need. */
struct rts_slot {
    /* Odd: the entry of the function at that address. 0: a return. Otherwise an RTS_WORD. */
    uint32_t word;
    uint32_t stamp;
};

#define RTS_RETURN_WORD 0U
#define RTS_WORD(NAME) \
    ((uint32_t)RTS_##NAME << 1 | RTS_##NAME##_FIELDS << 8 | RTS_##NAME##_HAS_TEXT << 11)
#define RTS_WORD_TYPE(word) ((word) >> 1 & 0x7f)
#define RTS_WORD_FIELDS(word) ((word) >> 8 & 7)
#define RTS_WORD_HAS_TEXT(word) ((word) >> 11 & 1)
/* Text is padded with zeros to its full size. */
#define RTS_WORD_PAYLOAD(word) \
    (RTS_WORD_FIELDS(word) + RTS_WORD_HAS_TEXT(word) * (RTS_MAX_TEXT_BYTES / 4))
#define RTS_WORD_SLOTS(word) (1 + (RTS_WORD_PAYLOAD(word) + 1) / 2)
/* A heartbeat's word also holds how far the clock's upper half has moved. */
#define RTS_WORD_EPOCH_SHIFT 12

enum {
    RTS_MAX_RECORD_SLOTS = RTS_WORD_SLOTS(~0U),
    /* Compiler probes name a function by an address inside it, in units of 8 bytes: no function
     * that calls a probe is shorter. */
    RTS_CODE_SHIFT = 3,
};

static inline uint32_t *rts_slot_payload(const struct rts_slot *slot)
{
    return (uint32_t *)(slot + 1);
}

static inline bool rts_is_call(uint32_t word)
{
    return word & 1 || word == RTS_RETURN_WORD;
}

static inline bool rts_is_heartbeat(uint32_t word)
{
    return (word & 0xff) == (RTS_WORD(HEARTBEAT) & 0xff);
}

/* Of the function with that number, where `code_base` is 0. */
static inline uint32_t rts_entry_word(uint32_t number)
{
    return number << RTS_CODE_SHIFT | 1;
}

/* Takes off the word's odd bit and rounds up, to an address inside the function. */
static inline uint32_t rts_function_number(uint32_t word, uint32_t code_base)
{
    return (word - (code_base + 1 - ((1U << RTS_CODE_SHIFT) - 1))) >> RTS_CODE_SHIFT;
}

static inline uint64_t rts_slot_time(const struct rts_slot *slot, uint64_t previous)
{
    if (rts_is_heartbeat(slot->word))
        return ((previous >> 32) + (slot->word >> RTS_WORD_EPOCH_SHIFT)) << 32 | slot->stamp;
    return previous + (uint32_t)(slot->stamp - (uint32_t)previous);
}

/* Every frame's header says who has the core, so whoever reads a ring follows that. */
static inline void rts_follow_record(struct rts_position *position, uint32_t word,
                                     const uint32_t *fields)
{
    unsigned type = RTS_WORD_TYPE(word);
    if (type == RTS_SWITCH) {
        position->thread = fields[0];
    } else if (type == RTS_IRQ_ENTER || type == RTS_AGENT_BEGIN) {
        position->depth++;
    } else if (type == RTS_IRQ_EXIT || type == RTS_AGENT_END) {
        position->depth--;
    } else if (type == RTS_LOST) {
        position->thread = fields[2];
        position->depth = fields[3];
    }
}

/* What follows the head of a typed record, from its word and its payload. */
static inline uint8_t *rts_put_payload(uint8_t *out, uint32_t word, const uint32_t *payload)
{
    const uint8_t *text = NULL;
    unsigned text_bytes = 0;
    if (RTS_WORD_HAS_TEXT(word)) {
        text = (const uint8_t *)(payload + RTS_WORD_FIELDS(word));
        while (text_bytes < RTS_MAX_TEXT_BYTES && text[text_bytes])
            text_bytes++;
    }
    return rts_put_typed(out, RTS_WORD_TYPE(word), payload, RTS_WORD_FIELDS(word), text,
                         text_bytes);
}

/* Whether whole records of known types lead from one slot to the other, as in no damaged ring. */
static inline bool rts_ring_is_sound(const struct rts_slot *slots, uint32_t slot_count,
                                     uint32_t tail, uint32_t head)
{
    if (tail >= slot_count || head >= slot_count + RTS_MAX_RECORD_SLOTS)
        return false;
    head = head < slot_count ? head : 0;
    for (uint32_t left = slot_count; tail != head; left--) {
        uint32_t word = slots[tail].word;
        if (left == 0 || (!rts_is_call(word) && RTS_WORD_TYPE(word) >= RTS_RECORD_TYPES))
            return false;
        tail += rts_is_call(word) ? 1 : RTS_WORD_SLOTS(word);
        tail = tail < slot_count ? tail : 0;
    }
    return true;
}

#endif
