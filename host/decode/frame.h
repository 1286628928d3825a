/* The inside of one frame: its header and its typed records. */
#ifndef DECODE_FRAME_H
#define DECODE_FRAME_H

#include <stdbool.h>
#include <stddef.h>

#include "host/decode/event.h"
#include "host/decode/varint.h"

/* A body is followed by this much readable memory, so that no reader checks every byte. */
enum {
    FRAME_PADDING = 8 * MAX_VARINT_BYTES,
};

/* The host puts one among a stream's stored frames: what is missing next was not wanted, and is no
 * loss. */
enum {
    FRAME_PAUSE = 127,
};

struct frame {
    const uint8_t *body, *records, *end;
    uint64_t kind, stream, time_ticks, thread, depth;
    uint32_t sequence;
};

uint32_t frame_crc32(const uint8_t *bytes, size_t size);

/* False if the header is longer than the body. */
bool frame_open(struct frame *frame, const uint8_t *body, size_t size);

/* Reads what follows the head of a typed record. A type that is not in the table keeps its number
 * and has no fields. Returns the next record, or NULL if this one overruns `end`. */
const uint8_t *frame_read_typed(const uint8_t *in, const uint8_t *end, struct event *event);

/* For frames that hold only typed records: reads the next, and is false after the last. */
bool frame_next_notice(struct frame *frame, struct event *event);

#endif
