#include "host/decode/framer.h"

#include <glib.h>
#include <string.h>

enum {
    BUFFER_BYTES = 64 * 1024,
    MAX_LINE_BYTES = 4096,
    ESCAPE = 0x1b,
};

struct framer {
    size_t start, end;
    /* What is left of a frame that failed its check: none of it is text, however it looks. */
    size_t suspect_bytes;
    uint8_t buffer[BUFFER_BYTES + FRAME_PADDING];
};

struct framer *framer_new(void)
{
    return g_new0(struct framer, 1);
}

void framer_free(struct framer *framer)
{
    g_free(framer);
}

uint8_t *framer_room(struct framer *framer, size_t *size)
{
    memmove(framer->buffer, framer->buffer + framer->start, framer->end - framer->start);
    framer->end -= framer->start;
    framer->start = 0;
    *size = BUFFER_BYTES - framer->end;
    return framer->buffer + framer->end;
}

void framer_fill(struct framer *framer, size_t size)
{
    framer->end += size;
}

/* The size of the frame that seems to start here, which may be more than has arrived; else 0. */
static size_t claimed_size(const uint8_t *bytes, size_t available)
{
    if (bytes[0] != RTS_SYNC_FIRST || (available > 1 && bytes[1] != RTS_SYNC_SECOND))
        return 0;
    if (available < RTS_BODY_OFFSET)
        return RTS_BODY_OFFSET;
    size_t body_bytes = bytes[RTS_SYNC_BYTES] | (size_t)bytes[RTS_SYNC_BYTES + 1] << 8;
    return body_bytes > RTS_MAX_BODY_BYTES ? 0 : RTS_BODY_OFFSET + body_bytes + RTS_CRC_BYTES;
}

static bool is_intact(const uint8_t *bytes, size_t size, struct frame *frame)
{
    size_t crc_offset = size - RTS_CRC_BYTES;
    uint32_t crc;
    memcpy(&crc, bytes + crc_offset, sizeof crc);
    return GUINT32_FROM_LE(crc) ==
               frame_crc32(bytes + RTS_SYNC_BYTES, crc_offset - RTS_SYNC_BYTES) &&
           frame_open(frame, bytes + RTS_BODY_OFFSET, crc_offset - RTS_BODY_OFFSET);
}

/* Bytes above ASCII pass in any order: a frame may split a character, and a log may be Latin-1. */
static bool is_text(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (bytes[i] < ' ' && bytes[i] != ESCAPE && (bytes[i] < '\a' || bytes[i] > '\r'))
            return false;
    return true;
}

/* Up to the end of the line or the next possible frame. 0 if neither has arrived. */
static size_t line_size(const uint8_t *bytes, size_t available)
{
    for (size_t size = 1; size <= available; size++)
        if (bytes[size - 1] == '\n' || size == MAX_LINE_BYTES ||
            (size < available && claimed_size(bytes + size, available - size)))
            return size;
    return 0;
}

bool framer_next(struct framer *framer, bool is_final, struct piece *piece)
{
    size_t available = framer->end - framer->start;
    if (available == 0)
        return false;
    const uint8_t *bytes = framer->buffer + framer->start;
    size_t size = claimed_size(bytes, available);
    if (size > available && !is_final)
        return false;

    if (size > 0 && size <= available && is_intact(bytes, size, &piece->frame)) {
        piece->kind = PIECE_FRAME;
        framer->suspect_bytes = 0;
    } else {
        framer->suspect_bytes = MAX(framer->suspect_bytes, size);
        size = line_size(bytes, available);
        if (size == 0 && !is_final)
            return false;
        size = size ? size : available;
        if (framer->suspect_bytes > 0)
            size = MIN(size, framer->suspect_bytes);
        piece->kind =
            framer->suspect_bytes == 0 && is_text(bytes, size) ? PIECE_TEXT : PIECE_DAMAGE;
        framer->suspect_bytes -= MIN(size, framer->suspect_bytes);
    }
    piece->bytes = bytes;
    piece->size = size;
    framer->start += size;
    return true;
}
