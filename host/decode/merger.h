/* All streams' events in one order of time. At equal times a switch comes last, so that a thread
 * has finished on one core before it appears on another. */
#ifndef DECODE_MERGER_H
#define DECODE_MERGER_H

#include "host/decode/stream.h"

enum merger_state {
    /* It stopped at the time that it was asked to. */
    MERGER_PAUSED,
    /* Some stream needs a frame that has not come. */
    MERGER_STARVED,
    MERGER_FINISHED,
};

struct merger {
    /* The stream of the last event may go on by itself until this time. */
    struct stream *current;
    int64_t current_until_ns;

    enum merger_state state;
    /* No more frames will come. */
    bool is_final;
    struct frame_source source;
    unsigned stream_count;
    struct stream streams[];
};

struct merger *merger_new(unsigned stream_count, struct timebase timebase,
                          struct frame_source source);
void merger_free(struct merger *merger);

const struct event *merger_next_slowly(struct merger *merger, int64_t until_ns);

/* The next event before `until_ns`, valid until the next call; or NULL, and `state` says why.
 * `until_ns` may change only after NULL or merger_pause. */
static inline const struct event *merger_next(struct merger *merger, int64_t until_ns)
{
    struct stream *stream = merger->current;
    if (G_LIKELY(stream && stream->next < stream->end && stream->sequence < stream->next_special &&
                 stream_read_call(stream, stream->queue))) {
        if (G_LIKELY(stream->queue->time_ns < merger->current_until_ns))
            return stream->queue;
        stream->queued = 1;
    }
    return merger_next_slowly(merger, until_ns);
}

static inline void merger_pause(struct merger *merger)
{
    merger->current = NULL;
}

/* How many bytes of frames it has read. */
uint64_t merger_progress(const struct merger *merger);

void merger_archive(struct merger *merger, struct archive *archive);

#endif
