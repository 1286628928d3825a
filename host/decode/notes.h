/* Reads one queue's frames of samples, stack marks or calls of the heap. */
#ifndef DECODE_NOTES_H
#define DECODE_NOTES_H

#include <glib.h>

#include "host/decode/frame.h"

struct stack_word {
    int64_t place;
    uint32_t value;
    enum rts_entry_kind kind;
};

/* SAMPLE, ALLOCATE and FREE start with the same fields. Each lost frame counts one in a NOTES_LOST.
 */
struct note {
    struct event event;
    const struct stack_word *words;
    size_t word_count;
};

/* All zero at first. */
struct note_reader {
    uint32_t next_frame;
    /* The words that come next may have lost their beginning. */
    bool are_words_doubtful;
    int64_t place;
    GArray *words;
};

typedef void note_taker(void *self, unsigned stream, const struct note *note);

/* A frame that repeats an earlier one is passed over. */
void note_reader_read(struct note_reader *reader, struct frame frame, note_taker *take, void *self);
void note_reader_clear(struct note_reader *reader);

#endif
