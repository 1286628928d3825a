#include "host/decode/merger.h"

struct merger *merger_new(unsigned stream_count, struct timebase timebase,
                          struct frame_source source)
{
    struct merger *merger = g_malloc0(sizeof *merger + stream_count * sizeof(struct stream));
    merger->source = source;
    merger->stream_count = stream_count;
    for (unsigned i = 0; i < stream_count; i++)
        stream_init(&merger->streams[i], i, timebase);
    return merger;
}

void merger_free(struct merger *merger)
{
    for (unsigned i = 0; merger && i < merger->stream_count; i++)
        stream_clear(&merger->streams[i]);
    g_free(merger);
}

/* Orders streams by their next event. One that waits for a frame may yet bring any event from the
 * time that it has reached. */
static uint64_t rank_of(const struct stream *stream)
{
    if (stream->queued == 0)
        return stream->has_ended ? UINT64_MAX : (uint64_t)stream_known_until(stream) * 2;
    const struct event *next = &stream->queue[stream->queued - 1];
    return (uint64_t)next->time_ns * 2 + (next->type == RTS_SWITCH);
}

const struct event *merger_next_slowly(struct merger *merger, int64_t until_ns)
{
    struct stream *first = NULL;
    uint64_t first_rank = UINT64_MAX;
    uint64_t second_rank = UINT64_MAX;
    for (unsigned i = 0; i < merger->stream_count; i++) {
        struct stream *stream = &merger->streams[i];
        if (stream->queued == 0)
            stream_refill(stream, &merger->source, merger->is_final);
        uint64_t rank = rank_of(stream);
        second_rank = MIN(second_rank, MAX(rank, first_rank));
        if (rank < first_rank) {
            first = stream;
            first_rank = rank;
        }
    }

    merger->current = NULL;
    if (!first) {
        merger->state = MERGER_FINISHED;
        return NULL;
    }
    bool is_due = (int64_t)(first_rank / 2) < until_ns;
    merger->state = is_due && first->queued == 0 ? MERGER_STARVED : MERGER_PAUSED;
    if (!is_due || first->queued == 0)
        return NULL;
    if (--first->queued == 0 && !first->has_stopped) {
        merger->current = first;
        merger->current_until_ns = MIN(until_ns, (int64_t)(second_rank / 2));
    }
    return &first->queue[first->queued];
}

uint64_t merger_progress(const struct merger *merger)
{
    uint64_t bytes = 0;
    for (unsigned i = 0; i < merger->stream_count; i++)
        bytes += merger->streams[i].offset;
    return bytes;
}

void merger_archive(struct merger *merger, struct archive *archive)
{
    for (unsigned i = 0; i < merger->stream_count; i++)
        stream_archive(&merger->streams[i], archive);
}
