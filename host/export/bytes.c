#include "host/export/bytes.h"

#include <libdeflate.h>

enum {
    QUICK_COMPRESSION = 3,
};

void bytes_grow(struct bytes *bytes, size_t more)
{
    bytes->capacity = 2 * (bytes->size + more) + 1;
    bytes->data = g_realloc(bytes->data, bytes->capacity);
}

void bytes_clear(struct bytes *bytes)
{
    g_free(bytes->data);
    *bytes = (struct bytes){0};
}

void bytes_flush(struct bytes *bytes, FILE *out)
{
    if (bytes->size > 0)
        fwrite(bytes->data, 1, bytes->size, out);
    bytes->size = 0;
}

void bytes_gzip(struct bytes *bytes)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(QUICK_COMPRESSION);
    struct bytes packed = {0};
    bytes_grow(&packed, libdeflate_gzip_compress_bound(compressor, bytes->size));
    packed.size = libdeflate_gzip_compress(compressor, bytes->data, bytes->size, packed.data,
                                           packed.capacity);
    libdeflate_free_compressor(compressor);
    bytes_clear(bytes);
    *bytes = packed;
}

void proto_close_long(struct bytes *bytes, size_t start)
{
    uint8_t length[MAX_VARINT_BYTES];
    size_t size = bytes->size - start;
    size_t more = (size_t)(varint_write(length, size) - length) - 1;
    bytes_room(bytes, more);
    memmove(bytes->data + start + more, bytes->data + start, size);
    memcpy(bytes->data + start - 1, length, more + 1);
    bytes->size += more;
}
