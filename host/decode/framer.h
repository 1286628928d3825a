/* Cuts a link's bytes into frames, console text and damage, and finds the next frame after any. */
#ifndef DECODE_FRAMER_H
#define DECODE_FRAMER_H

#include "host/decode/frame.h"

enum piece_kind {
    PIECE_FRAME,
    PIECE_TEXT,
    PIECE_DAMAGE,
};

/* The pieces add up to the input, byte for byte. Valid until the next call on the framer. */
struct piece {
    enum piece_kind kind;
    const uint8_t *bytes;
    size_t size;
    struct frame frame;
};

struct framer;

struct framer *framer_new(void);
void framer_free(struct framer *framer);

/* Where the next bytes go, and how many fit. Call once framer_next has returned false. */
uint8_t *framer_room(struct framer *framer, size_t *size);
void framer_fill(struct framer *framer, size_t size);

/* False when more input is needed. With `is_final` nothing is held back. */
bool framer_next(struct framer *framer, bool is_final, struct piece *piece);

#endif
