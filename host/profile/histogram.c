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
    uint64_t *counts = g_new0(uint64_t, end - first);
    if (histogram->counts)
        memcpy(counts + (histogram->first_bucket - first), histogram->counts,
               histogram->bucket_count * sizeof *counts);
    size_t growth = (end - first - histogram->bucket_count) * sizeof *counts;
    g_free(histogram->counts);
    *histogram = (struct histogram){counts, first, end - first};
    return growth;
}

void histogram_merge(struct histogram *histogram, const struct histogram *other)
{
    if (!other->counts)
        return;
    /* The far end first, so that it widens twice at most. */
    histogram_add(histogram, other->first_bucket + other->bucket_count - 1, 0);
    for (uint32_t i = 0; i < other->bucket_count; i++)
        histogram_add(histogram, other->first_bucket + i, other->counts[i]);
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

int64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
    unsigned __int128 total = 0;
    for (uint32_t i = 0; i < histogram->bucket_count; i++)
        total += histogram->counts[i];
    unsigned __int128 seen = 0;
    for (uint32_t i = 0; i < histogram->bucket_count; i++) {
        seen += histogram->counts[i];
        if (seen > 0 && seen * 100 >= total * percent)
            return middle_of(histogram->first_bucket + i);
    }
    return -1;
}

void histogram_save(const struct histogram *histogram, GByteArray *bytes)
{
    struct archive archive = archive_saving(bytes);
    uint32_t previous = 0;
    for (uint32_t i = 0; i < histogram->bucket_count; i++) {
        if (histogram->counts[i] == 0)
            continue;
        archive_number(&archive, histogram->first_bucket + i - previous, UINT64_MAX);
        archive_number(&archive, histogram->counts[i], UINT64_MAX);
        previous = histogram->first_bucket + i;
    }
}

void histogram_merge_saved(struct histogram *histogram, const void *bytes, size_t size)
{
    /* The first pass adds nothing: it widens to the last bucket in one step. */
    for (unsigned weight = 0; weight < 2 && size > 0; weight++) {
        struct archive archive = archive_loading(bytes, size);
        uint32_t bucket = 0;
        while (archive.next != archive.end && !archive.is_damaged) {
            bucket += (uint32_t)archive_number(&archive, 0, HISTOGRAM_BUCKETS - 1 - bucket);
            uint64_t count = archive_number(&archive, 0, UINT64_MAX);
            if (weight > 0)
                histogram_add(histogram, bucket, count);
        }
        histogram_add(histogram, bucket, 0);
    }
}
