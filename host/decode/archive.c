#include "host/decode/archive.h"

#include <string.h>

#include "host/decode/varint.h"

static uint64_t load_number(struct archive *archive)
{
    size_t left = (size_t)(archive->end - archive->next);
    if (left >= MAX_VARINT_BYTES)
        return varint_read(&archive->next);
    uint8_t padded[MAX_VARINT_BYTES] = {0};
    if (left > 0)
        memcpy(padded, archive->next, left);
    const uint8_t *cursor = padded;
    uint64_t value = varint_read(&cursor);
    if ((size_t)(cursor - padded) > left)
        archive->is_damaged = true;
    else
        archive->next += cursor - padded;
    return value;
}

uint64_t archive_number(struct archive *archive, uint64_t value, uint64_t most)
{
    if (archive_is_loading(archive)) {
        value = load_number(archive);
        archive->is_damaged |= value > most;
        return archive->is_damaged ? 0 : value;
    }
    uint8_t bytes[MAX_VARINT_BYTES];
    g_byte_array_append(archive->saved, bytes, (guint)(varint_write(bytes, value) - bytes));
    return value;
}

int64_t archive_signed(struct archive *archive, int64_t value)
{
    uint64_t zigzag =
        archive_number(archive, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0), UINT64_MAX);
    return (int64_t)(zigzag >> 1 ^ (zigzag & 1 ? UINT64_MAX : 0));
}

size_t archive_count(struct archive *archive, size_t count)
{
    return archive_number(archive, count, (uint64_t)(archive->end - archive->next));
}

void archive_bytes(struct archive *archive, void *bytes, size_t size)
{
    if (!archive_is_loading(archive)) {
        g_byte_array_append(archive->saved, bytes, (guint)size);
    } else if (size > (size_t)(archive->end - archive->next)) {
        archive->is_damaged = true;
    } else if (size > 0) {
        memcpy(bytes, archive->next, size);
        archive->next += size;
    }
}
