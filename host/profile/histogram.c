#include "host/profile/histogram.h"

#include <string.h>

#include "host/decode/varint.h"
#include "host/search.h"

enum {
    GRANULE_BUCKETS = 32,
};

struct carry {
    uint32_t bucket, count;
};

__attribute__((noinline)) size_t histogram_widen(struct histogram *histogram, uint32_t bucket)
{
    uint32_t first = bucket / GRANULE_BUCKETS * GRANULE_BUCKETS;
    uint32_t end = first + GRANULE_BUCKETS;
    if (histogram->counts) {
        first = MIN(first, histogram->first_bucket);
        end = MAX(end, histogram->first_bucket + histogram->bucket_count);
    }
    uint8_t *counts = g_new0(uint8_t, end - first);
    if (histogram->counts)
        memcpy(counts + (histogram->first_bucket - first), histogram->counts,
               histogram->bucket_count * sizeof *counts);
    size_t growth = (end - first - histogram->bucket_count) * sizeof *counts;
    g_free(histogram->counts);
    *histogram = (struct histogram){counts, first, end - first, histogram->carries};
    return growth;
}

__attribute__((noinline)) size_t histogram_carry(struct histogram *histogram, uint32_t bucket)
{
    if (!histogram->carries)
        histogram->carries = g_array_new(false, false, sizeof(struct carry));
    GArray *carries = histogram->carries;
    guint index = (guint)COUNT_UP_TO(carries, struct carry, bucket);
    if (index > 0 && g_array_index(carries, struct carry, index - 1).bucket == bucket) {
        g_array_index(carries, struct carry, index - 1).count++;
        return 0;
    }
    g_array_insert_val(carries, index, ((struct carry){bucket, 1}));
    return 2 * sizeof(struct carry);
}

void histogram_clear(struct histogram *histogram)
{
    g_clear_pointer(&histogram->carries, g_array_unref);
    g_free(histogram->counts);
    *histogram = (struct histogram){0};
}

static int64_t middle_of(uint32_t bucket)
{
    unsigned shift = MAX(bucket >> HISTOGRAM_STEP_BITS, 1) - 1;
    uint64_t lowest = (uint64_t)(bucket - (shift << HISTOGRAM_STEP_BITS)) << shift;
    return (int64_t)(lowest + (UINT64_C(1) << shift) / 2);
}

/* Reads a saved histogram. */
struct walk {
    struct archive archive;
    uint32_t bucket;
    uint64_t count;
};

/* After the last, the bucket is HISTOGRAM_BUCKETS. */
static inline bool read_bucket(struct walk *walk)
{
    struct archive *archive = &walk->archive;
    bool has_more = archive->next != archive->end;
    if (archive->end - archive->next >= 2 * MAX_VARINT_BYTES) {
        uint64_t distance = varint_read(&archive->next);
        walk->bucket += (uint32_t)MIN(distance, HISTOGRAM_BUCKETS - walk->bucket);
        walk->count = varint_read(&archive->next);
    } else if (has_more) {
        walk->bucket += (uint32_t)archive_number(archive, 0, HISTOGRAM_BUCKETS - 1 - walk->bucket);
        walk->count = archive_number(archive, 0, UINT64_MAX);
    }
    if (!has_more || archive->is_damaged)
        walk->bucket = HISTOGRAM_BUCKETS;
    return walk->bucket < HISTOGRAM_BUCKETS;
}

struct writing {
    uint8_t bytes[HISTOGRAM_BUCKETS * (2 + MAX_VARINT_BYTES)], *end;
    uint32_t bucket;
};

static void start_writing(struct writing *out)
{
    out->end = out->bytes;
    out->bucket = 0;
}

static void write_bucket(struct writing *out, uint32_t bucket, uint64_t count)
{
    out->end = varint_write(varint_write(out->end, bucket - out->bucket), count);
    out->bucket = bucket;
}

void histogram_save(const struct histogram *histogram, GByteArray *saved)
{
    struct writing out;
    start_writing(&out);
    const GArray *carries = histogram->carries;
    for (uint32_t i = 0, next = 0; i < histogram->bucket_count; i++) {
        uint32_t bucket = histogram->first_bucket + i;
        uint64_t count = histogram->counts[i];
        if (carries && next < carries->len &&
            g_array_index(carries, struct carry, next).bucket == bucket)
            count += (uint64_t)g_array_index(carries, struct carry, next++).count << CHAR_BIT;
        if (count > 0)
            write_bucket(&out, bucket, count);
    }
    g_byte_array_append(saved, out.bytes, (guint)(out.end - out.bytes));
}

void histogram_merge(GByteArray *saved, const void *other, size_t other_size)
{
    struct walk first = {.archive = archive_loading(saved->data, saved->len)};
    struct walk second = {.archive = archive_loading(other, other_size)};
    struct writing out;
    start_writing(&out);
    read_bucket(&first);
    read_bucket(&second);
    for (uint32_t bucket; (bucket = MIN(first.bucket, second.bucket)) < HISTOGRAM_BUCKETS;) {
        uint64_t count = 0;
        for (; first.bucket == bucket; read_bucket(&first))
            count += first.count;
        for (; second.bucket == bucket; read_bucket(&second))
            count += second.count;
        write_bucket(&out, bucket, count);
    }
    g_byte_array_append(g_byte_array_set_size(saved, 0), out.bytes, (guint)(out.end - out.bytes));
}

int64_t histogram_percentile(const void *saved, size_t size, unsigned percent)
{
    unsigned __int128 total = 0;
    for (struct walk walk = {.archive = archive_loading(saved, size)}; read_bucket(&walk);)
        total += walk.count;
    unsigned __int128 seen = 0;
    for (struct walk walk = {.archive = archive_loading(saved, size)}; read_bucket(&walk);) {
        seen += walk.count;
        if (seen * 100 >= total * percent)
            return middle_of(walk.bucket);
    }
    return -1;
}

void histogram_spread(const void *saved, size_t size, int64_t least, int64_t most, int64_t *bins,
                      unsigned count)
{
    for (struct walk walk = {.archive = archive_loading(saved, size)}; read_bucket(&walk);)
        bins[(__int128)(CLAMP(middle_of(walk.bucket), least, most) - least) * count /
             ((__int128)most - least + 1)] += (int64_t)walk.count;
}
