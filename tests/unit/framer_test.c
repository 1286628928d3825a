#include "host/decode/framer.h"
#include "tests/support/capture.h"

struct tally {
    size_t bytes[PIECE_DAMAGE + 1];
    unsigned frames;
};

static struct tally feed(const GByteArray *input, size_t step)
{
    struct tally tally = {0};
    struct framer *framer = framer_new();
    for (size_t fed = 0; fed < input->len;) {
        size_t room;
        uint8_t *into = framer_room(framer, &room);
        size_t size = MIN(MIN(room, step), input->len - fed);
        memcpy(into, input->data + fed, size);
        framer_fill(framer, size);
        fed += size;
        for (struct piece piece; framer_next(framer, fed == input->len, &piece);) {
            tally.bytes[piece.kind] += piece.size;
            tally.frames += piece.kind == PIECE_FRAME;
        }
    }
    framer_free(framer);
    assert_equal(tally.bytes[0] + tally.bytes[1] + tally.bytes[2], input->len);
    return tally;
}

static size_t add_frame(struct capture *capture)
{
    size_t before = capture->bytes->len;
    for (uint64_t time = 0; time < 50; time++)
        capture_enter(capture, 0, time, 'a' + 256 * '\n');
    capture_send(capture, 0);
    return capture->bytes->len - before;
}

static void add_text(struct capture *capture, const char *text)
{
    g_byte_array_append(capture->bytes, (const uint8_t *)text, (guint)strlen(text));
}

TEST(text_between_frames_is_text_however_the_bytes_arrive)
{
    struct capture *capture = capture_new(1, 0, NULL);
    add_text(capture, "boot\r\n\033[1m21 \xc2\xb0");
    add_frame(capture);
    add_text(capture, "C\n");
    add_frame(capture);
    for (size_t step = 1; step < 400; step += 7) {
        struct tally tally = feed(capture->bytes, step);
        assert_equal(tally.frames, 2);
        assert_equal(tally.bytes[PIECE_TEXT], 17);
        assert_equal(tally.bytes[PIECE_DAMAGE], 0);
    }
    capture_free(capture);
}

TEST(any_flipped_bit_costs_only_its_own_frame)
{
    struct capture *capture = capture_new(1, 0, NULL);
    size_t size = add_frame(capture);
    add_frame(capture);
    for (size_t bit = 0; bit < 8 * size; bit++) {
        capture->bytes->data[bit / 8] ^= 1 << bit % 8;
        struct tally tally = feed(capture->bytes, SIZE_MAX);
        assert_equal(tally.frames, 1);
        assert_true(tally.bytes[PIECE_DAMAGE] > size / 2);
        capture->bytes->data[bit / 8] ^= 1 << bit % 8;
    }
    capture_free(capture);
}

TEST(what_a_failed_frame_claims_is_damage_even_if_it_looks_like_text)
{
    struct capture *capture = capture_new(1, 0, NULL);
    g_byte_array_append(capture->bytes, (const uint8_t[]){0xf7, 0xc1, 8, 0}, 4);
    add_text(capture, "a\nlike text\nreal text\n");
    struct tally tally = feed(capture->bytes, SIZE_MAX);
    assert_equal(tally.bytes[PIECE_DAMAGE], 4 + 8 + 4);
    assert_equal(tally.bytes[PIECE_TEXT], strlen("real text\n"));
    capture_free(capture);
}

TEST(a_frame_inside_the_length_that_a_cut_one_claims_is_found)
{
    struct capture *capture = capture_new(1, 0, NULL);
    add_frame(capture);
    g_byte_array_set_size(capture->bytes, 20);
    add_frame(capture);
    struct tally tally = feed(capture->bytes, 3);
    assert_equal(tally.frames, 1);
    assert_equal(tally.bytes[PIECE_DAMAGE], 20);
    capture_free(capture);
}

TEST(a_body_may_have_4096_bytes_and_no_more)
{
    static const uint8_t returns[4097];
    for (guint size = 4096; size <= 4097; size++) {
        struct capture *capture = capture_new(1, 0, NULL);
        capture_return(capture, 0, 0);
        g_byte_array_append(capture->streams[0].body, returns,
                            size - capture->streams[0].body->len);
        capture_send(capture, 0);
        assert_equal(feed(capture->bytes, SIZE_MAX).frames, size == 4096);
        capture_free(capture);
    }
}
