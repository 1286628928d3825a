#include "host/profile/histogram.h"

#include <string.h>

enum {
    GRANULE_BUCKETS = 8,
};

size_t histogram_widen(struct histogram *histogram, uint32_t bucket)
{
    uint32_t first = bucket / GRANULE_BUCKETS * GRANULE_BUCKETS;
    uint32_t end = first + GRANULE_BUCKETS;
    if (histogram->counts) {
        first = MIN(first, histogram->first_bucket);
        end = MAX(end, histogram->first_bucket + histogram->bucket_count);
    }
    uint32_t *counts = g_new0(uint32_t, end - first);
    if (histogram->counts)
        memcpy(counts + (histogram->first_bucket - first), histogram->counts,
               histogram->bucket_count * sizeof *counts);
    size_t growth = (end - first - histogram->bucket_count) * sizeof *counts;
    g_free(histogram->counts);
    *histogram = (struct histogram){counts, first, end - first};
    return growth;
}

void histogram_clear(struct histogram *histogram)
{
    g_free(histogram->counts);
    *histogram = (struct histogram){0};
}

static int64_t middle_of(uint32_t bucket)
{
    unsigned shift = MAX(bucket >> HISTOGRAM_STEP_BITS, 1) - 1;
    uint64_t lowest = (uint64_t)(bucket - (shift << HISTOGRAM_STEP_BITS)) << shift;
    return (int64_t)(lowest + (UINT64_C(1) << shift) / 2);
}

/* Reads or writes a saved histogram. */
struct walk {
    struct archive archive;
    uint32_t bucket;
    uint64_t count;
};

/* After the last, the bucket is HISTOGRAM_BUCKETS. */
static bool read_bucket(struct walk *walk)
{
    struct archive *archive = &walk->archive;
    bool has_more = archive->next != archive->end;
    if (has_more) {
        walk->bucket += (uint32_t)archive_number(archive, 0, HISTOGRAM_BUCKETS - 1 - walk->bucket);
        walk->count = archive_number(archive, 0, UINT64_MAX);
    }
    if (!has_more || archive->is_damaged)
        walk->bucket = HISTOGRAM_BUCKETS;
    return walk->bucket < HISTOGRAM_BUCKETS;
}

static void write_bucket(struct walk *walk, uint32_t bucket, uint64_t count)
{
    archive_number(&walk->archive, bucket - walk->bucket, UINT64_MAX);
    archive_number(&walk->archive, count, UINT64_MAX);
    walk->bucket = bucket;
}

void histogram_save(const struct histogram *histogram, GByteArray *saved)
{
    struct walk out = {.archive = archive_saving(saved)};
    for (uint32_t i = 0; i < histogram->bucket_count; i++)
        if (histogram->counts[i] > 0)
            write_bucket(&out, histogram->first_bucket + i, histogram->counts[i]);
}

void histogram_merge(GByteArray *saved, const void *other, size_t other_size)
{
    size_t size;
    g_autofree uint8_t *old = g_byte_array_steal(saved, &size);
    struct walk first = {.archive = archive_loading(old, size)};
    struct walk second = {.archive = archive_loading(other, other_size)};
    struct walk out = {.archive = archive_saving(saved)};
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
