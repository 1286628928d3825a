/* Makes one stream's events frames on the host, as an agent would. */
#ifndef DECODE_FRAME_WRITER_H
#define DECODE_FRAME_WRITER_H

#include <glib.h>

#include "host/decode/frame.h"
#include "protocol/slots.h"

/* The first three members are the caller's to set, and the rest start as zeros. */
struct frame_writer {
    /* Gets each frame when it is finished. */
    GByteArray *frames;
    unsigned stream;
    struct rts_position position;
    /* The end of the open frame, or NULL. */
    uint8_t *out;
    uint8_t recent[RTS_RECENT_FUNCTIONS];
    uint8_t frame[RTS_MAX_BODY_BYTES];
};

void frame_append(GByteArray *frames, uint8_t *frame, uint8_t *end);
void frame_writer_finish(struct frame_writer *writer);
void frame_writer_start(struct frame_writer *writer, uint64_t time);

/* Returns the distance of a record at that time, or at the last one's if that is later. */
static inline uint32_t frame_writer_advance(struct frame_writer *writer, uint64_t time)
{
    time = MAX(time, writer->position.time);
    if (G_UNLIKELY(!writer->out || time - writer->position.time > UINT32_MAX ||
                   writer->out > writer->frame + sizeof writer->frame - 2 * RTS_MAX_RECORD_BYTES))
        frame_writer_start(writer, time);
    uint32_t ticks = (uint32_t)(time - writer->position.time);
    writer->position.time = time;
    writer->position.sequence++;
    return ticks;
}

/* `word` is a slot's, of an entry or a return. */
static inline void frame_writer_call(struct frame_writer *writer, uint64_t time, uint32_t word,
                                     uint32_t code_base)
{
    uint32_t ticks = frame_writer_advance(writer, time);
    writer->out = word == RTS_RETURN_WORD
                      ? rts_put_head(writer->out, RTS_TAG_RETURN, ticks)
                      : rts_put_entry_record(writer->out, ticks,
                                             rts_function_number(word, code_base), writer->recent);
}

void frame_writer_typed(struct frame_writer *writer, uint64_t time, uint32_t word,
                        const uint32_t *payload);

#define WRITE_RECORD(writer, time, NAME, ...)        \
    frame_writer_typed(writer, time, RTS_WORD(NAME), \
                       (const uint32_t[RTS_##NAME##_FIELDS + 1]){__VA_ARGS__})

#endif
