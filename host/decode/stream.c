#include "host/decode/stream.h"

#include <string.h>

/* About 70 years. Later times are damage, and would overflow the sums. */
#define MAX_TIME_NS (INT64_C(1) << 61)

void stream_init(struct stream *stream, unsigned number, struct timebase timebase)
{
    *stream = (struct stream){
        .next = stream->body,
        .end = stream->body,
        .ticks = timebase.origin_ticks,
        .timebase = timebase,
        .number = number,
        .turns = g_array_new(false, true, sizeof(struct turn)),
    };
}

void stream_clear(struct stream *stream)
{
    g_array_unref(stream->turns);
}

int64_t stream_known_until(const struct stream *stream)
{
    return timebase_ns(&stream->timebase, stream->ticks);
}

/* It comes before all that is queued. */
static struct event *push(struct stream *stream, uint32_t type, int64_t time_ns)
{
    struct event *event = &stream->queue[stream->queued++];
    *event = (struct event){.time_ns = time_ns, .type = type, .stream = stream->number};
    return event;
}

/* Record numbers have 32 bits on the wire: takes the nearest to the stream's own. */
static int64_t records_ahead(const struct stream *stream, uint64_t number)
{
    return (int32_t)((uint32_t)number - (uint32_t)stream->sequence);
}

static void queue_turns(struct stream *stream, struct frame *frame)
{
    g_array_remove_range(stream->turns, 0, stream->next_turn);
    stream->next_turn = 0;
    struct event event;
    while (frame_next_notice(frame, &event)) {
        uint64_t away_ns = event.turn.away_ns | event.turn.away_high << 32;
        struct turn turn = {event.turn.record, MIN(away_ns, MAX_TIME_NS),
                            MIN(event.turn.ran_ns, MAX_TIME_NS)};
        if (event.type == RTS_TURN)
            g_array_append_val(stream->turns, turn);
    }
}

/* The first turn that belongs to the next record or a later one. */
static const struct turn *coming_turn(struct stream *stream)
{
    for (; stream->next_turn < stream->turns->len; stream->next_turn++) {
        const struct turn *turn = &g_array_index(stream->turns, struct turn, stream->next_turn);
        if (records_ahead(stream, turn->record) >= 0)
            return turn;
    }
    return NULL;
}

GArray *stream_copy_unused_turns(const struct stream *stream)
{
    return g_array_remove_range(g_array_copy(stream->turns), 0, stream->next_turn);
}

static bool is_in_range(const struct stream *stream, uint64_t ticks)
{
    return ticks >= stream->ticks && ticks - stream->timebase.origin_ticks <
                                         MAX_TIME_NS / (stream->timebase.whole_ns_per_tick + 1);
}

/* A frame that repeats an earlier one is passed over. */
static void start_frame(struct stream *stream, const struct frame *frame)
{
    uint32_t missing = frame->sequence - (uint32_t)stream->sequence;
    if (!is_in_range(stream, frame->time_ticks) ||
        (stream->has_started && missing > INT32_MAX && frame->time_ticks == stream->ticks))
        return;
    if (missing > 0) {
        struct event *resume =
            push(stream, RTS_LOST, timebase_ns(&stream->timebase, frame->time_ticks));
        resume->lost.calls = stream->was_paused ? 0 : missing;
        resume->lost.thread = frame->thread;
        resume->lost.depth = frame->depth;
        push(stream, EVENT_GAP, stream_known_until(stream));
    }
    stream->has_started = true;
    stream->was_paused = false;
    stream->sequence += missing;
    stream->frame_ticks = frame->time_ticks;
    stream->next = frame->records;
    stream->end = frame->end;
    memset(stream->recent, 0, sizeof stream->recent);
    if (missing > 0)
        stream->ticks = frame->time_ticks;
}

static bool read_typed(struct stream *stream, struct event *event)
{
    const uint8_t *in = stream->next;
    uint64_t head = varint_read(&in);
    in = (head & 3) == RTS_TAG_TYPED && !(head >> 34) ? frame_read_typed(in, stream->end, event)
                                                      : NULL;
    if (!in)
        return false;
    stream->next = in;
    stream->ticks += head >> 2;
    stream->sequence++;
    event->time_ns = timebase_ns(&stream->timebase, stream->ticks);
    return true;
}

static void queue_record(struct stream *stream)
{
    int64_t previous_ns = stream_known_until(stream);
    stream->ticks = MAX(stream->ticks, stream->frame_ticks);
    const struct turn *turn = coming_turn(stream);
    bool was_away = turn && records_ahead(stream, turn->record) == 0;

    struct event *event = push(stream, 0, 0);
    if (!stream_read_call(stream, event) && !read_typed(stream, event)) {
        /* The next frame's number then shows what is missing. */
        stream->queued = 0;
        stream->next = stream->end;
        return;
    }
    stream->has_stopped = event->type == RTS_CORE_STOP;
    if (event->type == RTS_LOST) {
        push(stream, EVENT_GAP, previous_ns);
    } else if (was_away && event->type != RTS_CORE_START) {
        int64_t back_ns = MAX(previous_ns, event->time_ns - (int64_t)turn->ran_ns);
        int64_t away_ns = MAX(previous_ns, back_ns - (int64_t)turn->away_ns);
        /* A coarse clock may have stamped the previous record too late for that. */
        push(stream, EVENT_BACK, MIN(event->time_ns, away_ns + (int64_t)turn->away_ns));
        push(stream, EVENT_AWAY, away_ns);
    }
    turn = coming_turn(stream);
    stream->next_special =
        turn ? stream->sequence + (uint64_t)records_ahead(stream, turn->record) : UINT64_MAX;
}

static bool read_frame(struct stream *stream, const struct frame_source *source)
{
    size_t size = source->read(source->self, stream->number, &stream->offset, stream->body);
    struct frame frame;
    if (size > 0 && frame_open(&frame, stream->body, size)) {
        if (frame.kind == RTS_FRAME_TURNS)
            queue_turns(stream, &frame);
        else if (frame.kind == FRAME_PAUSE)
            stream->was_paused = true;
        else
            start_frame(stream, &frame);
    }
    stream->next_special = 0;
    return size > 0;
}

bool stream_refill(struct stream *stream, const struct frame_source *source, bool is_final)
{
    while (stream->queued == 0 && !stream->has_ended) {
        if (stream->has_stopped) {
            stream->has_ended = true;
        } else if (stream->next < stream->end) {
            queue_record(stream);
        } else if (!read_frame(stream, source)) {
            if (!is_final)
                return false;
            push(stream, EVENT_GAP, stream_known_until(stream));
            stream->has_ended = true;
        }
    }
    return true;
}

static void archive_event(struct event *event, struct archive *archive)
{
    ARCHIVE_UP_TO(archive, event->time_ns, 2 * MAX_TIME_NS);
    ARCHIVE(archive, event->type);
    ARCHIVE_UP_TO(archive, event->function, INT32_MAX);
    for (unsigned i = 0; i < RTS_MAX_FIELDS; i++)
        ARCHIVE(archive, event->fields[i]);
    ARCHIVE_UP_TO(archive, event->text_bytes, RTS_MAX_TEXT_BYTES);
    archive_bytes(archive, event->text, event->text_bytes);
}

void stream_archive(struct stream *stream, struct archive *archive)
{
    ARCHIVE(archive, stream->ticks);
    ARCHIVE(archive, stream->frame_ticks);
    ARCHIVE(archive, stream->sequence);
    ARCHIVE(archive, stream->offset);
    ARCHIVE(archive, stream->has_started);
    ARCHIVE(archive, stream->has_stopped);
    ARCHIVE(archive, stream->has_ended);
    ARCHIVE(archive, stream->was_paused);
    archive_bytes(archive, stream->recent, sizeof stream->recent);

    size_t unread =
        archive_number(archive, (size_t)(stream->end - stream->next), RTS_MAX_BODY_BYTES);
    stream->end = stream->next + unread;
    archive_bytes(archive, (uint8_t *)stream->next, unread);

    ARCHIVE_UP_TO(archive, stream->queued, STREAM_QUEUE_EVENTS);
    for (unsigned i = 0; i < stream->queued; i++) {
        stream->queue[i].stream = stream->number;
        archive_event(&stream->queue[i], archive);
    }

    g_array_remove_range(stream->turns, 0, stream->next_turn);
    stream->next_turn = 0;
    g_array_set_size(stream->turns, (guint)archive_count(archive, stream->turns->len));
    for (guint i = 0; i < stream->turns->len; i++) {
        struct turn *turn = &g_array_index(stream->turns, struct turn, i);
        ARCHIVE(archive, turn->record);
        ARCHIVE_UP_TO(archive, turn->away_ns, MAX_TIME_NS);
        ARCHIVE_UP_TO(archive, turn->ran_ns, MAX_TIME_NS);
    }
}
