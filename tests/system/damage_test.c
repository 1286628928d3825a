/* Captures of real firmware that are cut, flipped, dropped from, repeated and added to. */
#include <libdeflate.h>

#include "tests/support/harness.h"

enum {
    ROUNDS = 3000,
    TRIALS = 20,
};

static GByteArray *damaged(const GByteArray *capture, GRand *random)
{
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), capture->data, capture->len);
    for (int harms = g_rand_int_range(random, 1, 6); harms > 0; harms--) {
        /* The first description stays: a copy of it would be a reset. */
        guint at = (guint)g_rand_int_range(random, 400, (int)bytes->len);
        guint size = (guint)g_rand_int_range(random, 1, g_rand_boolean(random) ? 20 : 3000);
        size = MIN(size, bytes->len - at);
        GByteArray *rest =
            g_byte_array_append(g_byte_array_new(), bytes->data + at, bytes->len - at);
        int kind = g_rand_int_range(random, 0, 9);
        if (kind < 2) {
            bytes->data[at] ^= (uint8_t)(1 << g_rand_int_range(random, 0, 8));
        } else if (kind < 4) {
            g_byte_array_remove_range(bytes, at, size);
        } else if (kind < 8) {
            g_byte_array_set_size(bytes, at + size);
            for (guint i = 0; kind >= 6 && i < size; i++)
                bytes->data[at + i] = (uint8_t)g_rand_int(random);
            g_byte_array_append(bytes, rest->data, rest->len);
        } else {
            g_byte_array_set_size(bytes, MAX(at, bytes->len * 3 / 4));
        }
    }
    return bytes;
}

/* The size of the intact frame that starts there, or 0. */
static size_t frame_at(const GByteArray *bytes, size_t at)
{
    const uint8_t *frame = bytes->data + at;
    if (at + 8 > bytes->len || frame[0] != 0xf7 || frame[1] != 0xc1)
        return 0;
    size_t size = 8 + (size_t)(frame[2] | frame[3] << 8);
    return at + size <= bytes->len && libdeflate_crc32(0, frame + 2, size - 2) == 0x2144df1c ? size
                                                                                             : 0;
}

/* Each intact frame once, and nothing else. */
static GByteArray *intact_frames(const GByteArray *bytes)
{
    GByteArray *frames = g_byte_array_new();
    GHashTable *seen = g_hash_table_new(g_bytes_hash, g_bytes_equal);
    for (size_t at = 0, size; at < bytes->len; at += MAX(size, 1))
        if ((size = frame_at(bytes, at)) &&
            g_hash_table_add(seen, g_bytes_new(bytes->data + at, size)))
            g_byte_array_append(frames, bytes->data + at, (guint)size);
    return frames;
}

static json_t *edges_of(const GByteArray *bytes)
{
    assert_true(g_file_set_contents("damaged.raw", (const char *)bytes->data, bytes->len, NULL));
    record("--input damaged.raw");
    return report("graph --run firmware");
}

static void assert_survives_damage(const char *variables)
{
    build("counts", "four_busy_cores", g_strdup_printf("-DROUNDS=%d", ROUNDS), variables);
    shell(QEMU_UART_COMMAND "-icount shift=0,sleep=off -serial file:whole.raw");
    char *contents;
    size_t size;
    assert_true(g_file_get_contents("whole.raw", &contents, &size, NULL));
    GByteArray *whole = g_byte_array_new_take((uint8_t *)contents, size);
    json_t *truth = edges_of(whole);
    assert_equal(edge_calls(truth, "middle", "leaf"), 4 * 2 * ROUNDS);
    GRand *random = g_rand_new_with_seed(11);
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        GByteArray *bytes = damaged(whole, random);
        json_t *edges = edges_of(bytes);
        assert_equal(json_array_size(rows_of(report("runs"))), 1);
        size_t index;
        json_t *row;
        json_array_foreach (rows_of(edges), index, row)
            if (g_strcmp0(text(row, "caller"), "(unknown)") != 0)
                assert_true(number(row, "calls") <=
                            edge_calls(truth, text(row, "caller"), text(row, "callee")));
        assert_true(column_sum(edges, "calls") <= column_sum(truth, "calls"));
        assert_true(!flag(run_of(edges), "complete") || json_equal(rows_of(edges), rows_of(truth)));
        assert_true(json_equal(rows_of(edges), rows_of(edges_of(intact_frames(bytes)))));
    }
}

TEST(a_damaged_trace_uses_every_intact_frame_invents_no_call_and_shows_its_loss)
{
    assert_survives_damage("LINK=uart MODE=trace");
}

TEST(and_so_do_damaged_totals)
{
    assert_survives_damage("LINK=uart");
}
