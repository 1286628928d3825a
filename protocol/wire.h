/* Frames and records as bytes (docs/protocol.md), and the writers that every source shares.
 * Each writer returns the new end; the caller provides the room. */
#ifndef RTS_PROTOCOL_WIRE_H
#define RTS_PROTOCOL_WIRE_H

#include <stddef.h>
#include <stdint.h>

#include "protocol/records.h"

enum {
    RTS_PROTOCOL_VERSION = 1,
    /* Neither byte occurs in UTF-8, so console text never starts a frame. */
    RTS_SYNC_FIRST = 0xf7,
    RTS_SYNC_SECOND = 0xc1,
    RTS_SYNC_BYTES = 2,
    RTS_LENGTH_BYTES = 2,
    RTS_BODY_OFFSET = RTS_SYNC_BYTES + RTS_LENGTH_BYTES,
    RTS_CRC_BYTES = 4,
    RTS_MAX_BODY_BYTES = 4096,
    RTS_MAX_TEXT_BYTES = 32,
    RTS_MAX_VARINT32_BYTES = 5,
    RTS_MAX_RECORD_BYTES =
        RTS_MAX_VARINT32_BYTES + 3 + RTS_MAX_TEXT_BYTES + RTS_MAX_FIELDS * RTS_MAX_VARINT32_BYTES,
    /* A function's number is split into a low byte and the rest, which a frame remembers. */
    RTS_RECENT_FUNCTIONS = 256,
    /* Within so many laps, every row of the totals is sent again even if it has not changed. */
    RTS_LAPS_PER_REFRESH = 16,
    /* In the `depth` of a sums frame. */
    RTS_LAP_IS_LAST = 1,
    RTS_LAP_IS_WHOLE = 2,
};

/* The CRC of any bytes that end with their own. */
#define RTS_CRC32_OF_SEALED 0x2144df1cU

enum rts_frame_kind {
    RTS_FRAME_EVENTS,
    RTS_FRAME_IMAGE,
    RTS_FRAME_TURNS,
    RTS_FRAME_END,
    RTS_FRAME_SUMS,
    RTS_FRAME_CATALOG,
    RTS_FRAME_COMMAND,
    RTS_FRAME_NOTES,
    RTS_FRAME_HEAP,
    RTS_FRAME_TALLIES,
};

/* The two low bits of a record's first byte. */
enum rts_tag {
    RTS_TAG_RETURN,
    RTS_TAG_ENTER_RECENT,
    RTS_TAG_ENTER,
    RTS_TAG_TYPED,
};

/* Where a stream stands: all that a frame needs to be decoded on its own. */
struct rts_position {
    uint64_t time;
    uint32_t sequence;
    uint32_t thread;
    uint32_t depth;
};

static inline uint8_t *rts_put_varint(uint8_t *out, uint32_t value)
{
    for (; value > 0x7f; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline uint8_t *rts_put_wide_varint(uint8_t *out, uint64_t value)
{
    for (; value > UINT32_MAX; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    return rts_put_varint(out, (uint32_t)value);
}

static inline uint8_t *rts_put_header(uint8_t *frame, enum rts_frame_kind kind, uint32_t stream,
                                      const struct rts_position *position)
{
    frame[0] = RTS_SYNC_FIRST;
    frame[1] = RTS_SYNC_SECOND;
    uint8_t *out = frame + RTS_BODY_OFFSET;
    *out++ = (uint8_t)kind;
    out = rts_put_varint(out, stream);
    out = rts_put_varint(out, position->sequence);
    out = rts_put_wide_varint(out, position->time);
    out = rts_put_varint(out, position->thread);
    return rts_put_varint(out, position->depth);
}

/* The varint of ticks * 4 + tag, without the 64-bit arithmetic. */
static inline uint8_t *rts_put_head(uint8_t *out, enum rts_tag tag, uint32_t ticks)
{
    uint32_t first = ticks << 2 | tag;
    if (__builtin_expect(ticks < 32, 1)) {
        *out++ = (uint8_t)first;
        return out;
    }
    *out++ = (uint8_t)(first | 0x80);
    return rts_put_varint(out, ticks >> 5);
}

/* `recent` is the frame's memory of function numbers. */
static inline uint8_t *rts_put_entry_record(uint8_t *out, uint32_t ticks, uint32_t number,
                                            uint8_t *recent)
{
    uint32_t low = number % RTS_RECENT_FUNCTIONS;
    uint32_t high = number / RTS_RECENT_FUNCTIONS;
    if (recent[low] == high) {
        out = rts_put_head(out, RTS_TAG_ENTER_RECENT, ticks);
        *out++ = (uint8_t)low;
        return out;
    }
    out = rts_put_head(out, RTS_TAG_ENTER, ticks);
    *out++ = (uint8_t)low;
    if (__builtin_expect(high > 0x7f, 0))
        return rts_put_varint(out, high);
    *out++ = recent[low] = (uint8_t)high;
    return out;
}

/* What follows the head of a typed record. text is NULL for a type that has none. */
static inline uint8_t *rts_put_typed(uint8_t *out, unsigned type, const uint32_t *fields,
                                     unsigned field_count, const uint8_t *text, unsigned text_bytes)
{
    *out++ = (uint8_t)type;
    uint8_t *length = out++;
    if (text) {
        *out++ = (uint8_t)text_bytes;
        for (unsigned i = 0; i < text_bytes; i++)
            *out++ = text[i];
    }
    for (unsigned i = 0; i < field_count; i++)
        out = rts_put_varint(out, fields[i]);
    *length = (uint8_t)(out - length - 1);
    return out;
}

/* A whole record at distance 0, as frames of every kind but events have them. */
static inline uint8_t *rts_put_notice(uint8_t *out, unsigned type, const uint64_t *fields,
                                      unsigned field_count)
{
    *out++ = RTS_TAG_TYPED;
    *out++ = (uint8_t)type;
    uint8_t *length = out++;
    for (unsigned i = 0; i < field_count; i++)
        out = rts_put_wide_varint(out, fields[i]);
    *length = (uint8_t)(out - length - 1);
    return out;
}

#define RTS_PUT_NOTICE(out, NAME, ...)                                                  \
    rts_put_notice(out, RTS_##NAME, (const uint64_t[RTS_##NAME##_FIELDS]){__VA_ARGS__}, \
                   RTS_##NAME##_FIELDS)

/* Fills in the length and appends the CRC. Returns the size of the whole frame. */
static inline size_t rts_seal_frame(uint8_t *frame, uint8_t *end,
                                    uint32_t (*crc32)(const uint8_t *, size_t))
{
    size_t body_bytes = (size_t)(end - frame) - RTS_BODY_OFFSET;
    frame[RTS_SYNC_BYTES] = (uint8_t)body_bytes;
    frame[RTS_SYNC_BYTES + 1] = (uint8_t)(body_bytes >> 8);
    uint32_t crc = crc32(frame + RTS_SYNC_BYTES, RTS_LENGTH_BYTES + body_bytes);
    for (unsigned i = 0; i < RTS_CRC_BYTES; i++)
        *end++ = (uint8_t)(crc >> 8 * i);
    return (size_t)(end - frame);
}

#endif
