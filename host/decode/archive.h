/* State as a string of varints. One function both saves and loads a structure, by passing each
 * member through ARCHIVE, so the two directions cannot drift apart. */
#ifndef DECODE_ARCHIVE_H
#define DECODE_ARCHIVE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct archive {
    /* NULL when loading. */
    GByteArray *saved;
    const uint8_t *next, *end;
    /* Once set, everything loads as 0. */
    bool is_damaged;
};

static inline struct archive archive_saving(GByteArray *bytes)
{
    return (struct archive){.saved = bytes};
}

static inline struct archive archive_loading(const void *bytes, size_t size)
{
    return (struct archive){.next = bytes, .end = size ? (const uint8_t *)bytes + size : bytes};
}

static inline bool archive_is_loading(const struct archive *archive)
{
    return !archive->saved;
}

/* Saves and returns `value`, or returns the loaded one, which may be at most `most`. */
uint64_t archive_number(struct archive *archive, uint64_t value, uint64_t most);
int64_t archive_signed(struct archive *archive, int64_t value);

#define ARCHIVE_UP_TO(archive, member, most) \
    ((member) = (__typeof__(member))archive_number(archive, (uint64_t)(member), most))
#define ARCHIVE(archive, member) ARCHIVE_UP_TO(archive, member, UINT64_MAX)
#define ARCHIVE_SIGNED(archive, member) \
    ((member) = (__typeof__(member))archive_signed(archive, member))

/* The length of a list whose items take at least a byte each. */
size_t archive_count(struct archive *archive, size_t count);

void archive_bytes(struct archive *archive, void *bytes, size_t size);

#endif
