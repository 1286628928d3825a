/* Unsigned LEB128, as on the wire and in the store's blobs. */
#ifndef DECODE_VARINT_H
#define DECODE_VARINT_H

#include <stdint.h>

enum {
    MAX_VARINT_BYTES = 10,
};

/* Reads MAX_VARINT_BYTES at most; the caller pads its buffer and checks the end afterwards. */
static inline uint64_t varint_read(const uint8_t **cursor)
{
    const uint8_t *in = *cursor;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 7 * MAX_VARINT_BYTES; shift += 7) {
        uint8_t byte = *in++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    *cursor = in;
    return value;
}

static inline uint8_t *varint_write(uint8_t *out, uint64_t value)
{
    for (; value > 0x7f; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

#endif
