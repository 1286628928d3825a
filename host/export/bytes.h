/* A growing buffer, and the three things that Protocol Buffers put into one. */
#ifndef EXPORT_BYTES_H
#define EXPORT_BYTES_H

#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "host/decode/varint.h"

struct bytes {
    uint8_t *data;
    size_t size, capacity;
};

void bytes_grow(struct bytes *bytes, size_t more);
void bytes_clear(struct bytes *bytes);
typedef struct bytes Bytes;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bytes, bytes_clear)

/* Writes all, and empties it. */
void bytes_flush(struct bytes *bytes, FILE *out);
void bytes_gzip(struct bytes *bytes);

static inline uint8_t *bytes_room(struct bytes *bytes, size_t more)
{
    if (G_UNLIKELY(bytes->size + more >= bytes->capacity))
        bytes_grow(bytes, more);
    return bytes->data + bytes->size;
}

static inline void bytes_add(struct bytes *bytes, const void *data, size_t size)
{
    memcpy(bytes_room(bytes, size), data, size);
    bytes->size += size;
}

static inline void bytes_add_varint(struct bytes *bytes, uint64_t value)
{
    uint8_t *end = varint_write(bytes_room(bytes, MAX_VARINT_BYTES), value);
    bytes->size = (size_t)(end - bytes->data);
}

static inline void proto_number(struct bytes *bytes, unsigned field, int64_t value)
{
    bytes_add_varint(bytes, field << 3);
    bytes_add_varint(bytes, (uint64_t)value);
}

/* Gives what proto_close needs. A byte is left for the length, which mostly is enough. */
static inline size_t proto_open(struct bytes *bytes, unsigned field)
{
    bytes_add_varint(bytes, field << 3 | 2);
    bytes_add_varint(bytes, 0);
    return bytes->size;
}

void proto_close_long(struct bytes *bytes, size_t start);

static inline void proto_close(struct bytes *bytes, size_t start)
{
    if (G_LIKELY(bytes->size - start < 0x80))
        bytes->data[start - 1] = (uint8_t)(bytes->size - start);
    else
        proto_close_long(bytes, start);
}

static inline void proto_text(struct bytes *bytes, unsigned field, const char *text)
{
    size_t start = proto_open(bytes, field);
    bytes_add(bytes, text, strlen(text));
    proto_close(bytes, start);
}

/* The block that follows fills the message. Caller: does not jump out of it. */
#define PROTO_MESSAGE(bytes, field)                                            \
    for (size_t start_of_##field = proto_open(bytes, field); start_of_##field; \
         proto_close(bytes, start_of_##field), start_of_##field = 0)

#endif
