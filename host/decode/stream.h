/* Turns one stream's frames into its events, with the gaps and the emulator's turns in place. */
#ifndef DECODE_STREAM_H
#define DECODE_STREAM_H

#include "host/decode/archive.h"
#include "host/decode/frame.h"

/* Where frames come from. A stream's frames are read in the order that they arrived. */
struct frame_source {
    /* Copies the body at *offset, which starts at 0, and moves on. Returns its size, or 0 if there
     * is none yet. */
    size_t (*read)(void *self, unsigned stream, uint64_t *offset, uint8_t *body);
    void *self;
};

enum {
    /* A gap, its end and the record; or away, back and the record. */
    STREAM_QUEUE_EVENTS = 3,
};

struct turn {
    uint64_t record, away_ns, ran_ns;
};

struct stream {
    const uint8_t *next, *end;
    uint64_t ticks;
    /* The numbers of the next record, and of the next that cannot take the quick way. */
    uint64_t sequence, next_special;
    struct timebase timebase;
    /* Events that are decoded and not yet taken, the next one last. */
    unsigned queued;
    struct event queue[STREAM_QUEUE_EVENTS];

    unsigned number;
    uint64_t offset;
    /* The time in the header of the frame that is being read. */
    uint64_t frame_ticks;
    bool has_started, has_stopped, has_ended, was_paused;
    GArray *turns;
    guint next_turn;
    uint8_t recent[RTS_RECENT_FUNCTIONS];
    uint8_t body[RTS_MAX_BODY_BYTES + FRAME_PADDING];
};

void stream_init(struct stream *stream, unsigned number, struct timebase timebase);
void stream_clear(struct stream *stream);

/* Fills the empty queue. False if that needs a frame that has not come; with `is_final` it never
 * will, and the stream ends. */
bool stream_refill(struct stream *stream, const struct frame_source *source, bool is_final);

/* The time up to which the stream's events are known. */
int64_t stream_known_until(const struct stream *stream);

GArray *stream_copy_unused_turns(const struct stream *stream);

void stream_archive(struct stream *stream, struct archive *archive);

struct call_record {
    uint64_t distance_ticks;
    bool is_entry;
    uint32_t function;
};

/* Returns the record after it, or NULL unless it is an entry or a return. Caller: `in` is before
 * the frame's end. */
static inline const uint8_t *stream_decode_call(struct stream *stream, const uint8_t *in,
                                                struct call_record *call)
{
    unsigned tag = *in & 3;
    if (tag == RTS_TAG_TYPED)
        return NULL;
    /* A head of one or two bytes without a branch: which it is cannot be predicted. */
    uint64_t is_long = in[0] >> 7;
    uint64_t head = (in[0] & 0x7fU) | ((uint64_t)in[1] << 7 & -is_long);
    if (G_UNLIKELY(head >> 14))
        head = varint_read(&in);
    else
        in += 1 + is_long;
    *call = (struct call_record){head >> 2, tag != RTS_TAG_RETURN, 0};
    if (call->is_entry) {
        uint8_t low = *in++;
        bool is_sent = tag == RTS_TAG_ENTER;
        uint64_t high = is_sent ? *in : stream->recent[low];
        if (G_UNLIKELY(high > 0x7f)) {
            high = varint_read(&in);
        } else {
            stream->recent[low] = (uint8_t)high;
            in += is_sent;
        }
        call->function = (uint32_t)(high << 8 | low) & INT32_MAX;
    }
    return G_UNLIKELY(in > stream->end || head >> 34) ? NULL : in;
}

/* Reads the next record if it is an entry or a return. Caller: there is one in the frame. */
static inline bool stream_read_call(struct stream *stream, struct event *event)
{
    struct call_record call;
    const uint8_t *next = stream_decode_call(stream, stream->next, &call);
    if (!next)
        return false;
    stream->next = next;
    stream->ticks += call.distance_ticks;
    stream->sequence++;
    event->type = call.is_entry ? EVENT_ENTER : EVENT_RETURN;
    event->function = call.function;
    event->time_ns = timebase_ns(&stream->timebase, stream->ticks);
    return true;
}

#endif
