/* Durations in buckets of 1/64 of an octave, so that a percentile is within 0.8%. Histograms merge
 * without further error. */
#ifndef PROFILE_HISTOGRAM_H
#define PROFILE_HISTOGRAM_H

#include "host/decode/archive.h"

enum {
    HISTOGRAM_STEP_BITS = 6,
    HISTOGRAM_BUCKETS = (64 - HISTOGRAM_STEP_BITS) << HISTOGRAM_STEP_BITS,
};

/* Holds only the range of buckets that it has needed, and a byte for each: times on real hardware
 * spread over a thousand, and there is one of these for each function in each thread. All zero is
 * empty. Save and clear it before 2^32 values. */
struct histogram {
    uint8_t *counts;
    uint32_t first_bucket, bucket_count;
    /* How often each count has run over, by bucket; or NULL. */
    GArray *carries;
};

/* Values below 128 have a bucket each. */
static inline uint32_t histogram_bucket_of(uint64_t value)
{
    unsigned shift = 63 - HISTOGRAM_STEP_BITS - __builtin_clzll(value | 1 << HISTOGRAM_STEP_BITS);
    return (shift << HISTOGRAM_STEP_BITS) + (uint32_t)(value >> shift);
}

/* All three return the bytes that it grew by. */
size_t histogram_widen(struct histogram *histogram, uint32_t bucket);
size_t histogram_carry(struct histogram *histogram, uint32_t bucket);

static inline size_t histogram_add(struct histogram *histogram, uint64_t value)
{
    uint32_t bucket = histogram_bucket_of(value);
    size_t growth = 0;
    if (G_UNLIKELY(bucket - histogram->first_bucket >= histogram->bucket_count))
        growth = histogram_widen(histogram, bucket);
    if (G_UNLIKELY(++histogram->counts[bucket - histogram->first_bucket] == 0))
        growth += histogram_carry(histogram, bucket);
    return growth;
}

void histogram_clear(struct histogram *histogram);

/* Appends the saved form: for each bucket in use, its distance from the one before and its count.
 */
void histogram_save(const struct histogram *histogram, GByteArray *saved);

/* Adds one saved histogram to another, which may be empty. */
void histogram_merge(GByteArray *saved, const void *other, size_t other_size);

/* Finer bins than the histogram's buckets would show gaps that are not there. */
static inline unsigned histogram_bin_count(int64_t least, int64_t most, unsigned most_bins)
{
    return (unsigned)CLAMP((most - least) / (most / 32 + 1), 1, (int64_t)most_bins);
}

/* Adds each bucket's count to one of `count` equal bins from `least` to `most`. */
void histogram_spread(const void *saved, size_t size, int64_t least, int64_t most, int64_t *bins,
                      unsigned count);

/* The middle of the bucket that holds the value of that rank, by the nearest-rank method; -1 if
 * the histogram is empty. */
int64_t histogram_percentile(const void *saved, size_t size, unsigned percent);

#endif
