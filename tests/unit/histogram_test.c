#include "host/profile/histogram.h"
#include "tests/support/testing.h"

static void add_saved(GByteArray *all, uint64_t value, unsigned times)
{
    struct histogram histogram = {0};
    g_autoptr(GByteArray) saved = g_byte_array_new();
    while (times-- > 0)
        histogram_add(&histogram, value);
    histogram_save(&histogram, saved);
    histogram_merge(all, saved->data, saved->len);
    histogram_clear(&histogram);
}

TEST(a_value_of_any_size_comes_back_within_one_percent)
{
    for (uint64_t value = 0; value < INT64_MAX / 2; value += value / 37 + 1) {
        g_autoptr(GByteArray) saved = g_byte_array_new();
        add_saved(saved, value, 1);
        assert_near(histogram_percentile(saved->data, saved->len, 50), value, (double)value / 128);
    }
}

TEST(merged_histograms_give_the_nearest_rank)
{
    g_autoptr(GByteArray) saved = g_byte_array_new();
    assert_equal(histogram_percentile(saved->data, saved->len, 50), -1);
    add_saved(saved, 100, 49);
    add_saved(saved, 7, 25);
    add_saved(saved, 120, 1);
    add_saved(saved, 7, 25);
    assert_equal(histogram_percentile(saved->data, saved->len, 50), 7);
    assert_equal(histogram_percentile(saved->data, saved->len, 51), 100);
    assert_equal(histogram_percentile(saved->data, saved->len, 99), 100);
    assert_equal(histogram_percentile(saved->data, saved->len, 100), 120);
}

TEST(saved_counts_pass_32_bits)
{
    g_autoptr(GByteArray) saved = g_byte_array_new();
    add_saved(saved, 5, 1);
    for (int doubling = 0; doubling < 33; doubling++) {
        g_autofree void *copy = g_memdup2(saved->data, saved->len);
        histogram_merge(saved, copy, saved->len);
    }
    add_saved(saved, 9, 1000);
    assert_equal(histogram_percentile(saved->data, saved->len, 99), 5);
}
