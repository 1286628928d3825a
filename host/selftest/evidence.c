#include "host/selftest/evidence.h"

#include "host/decode/framer.h"
#include "host/decode/stream.h"

enum {
    PATIENCE_US = 3 * G_USEC_PER_SEC,
    ARRIVAL_SPACING_US = 1000,
};

struct listener {
    struct evidence *evidence;
    const struct image *image;
    const struct link *link;
    struct framer *framer;
    struct stream *streams[MAX_STREAMS];
    /* The frame that its stream has yet to read, or NULL. */
    const struct frame *pending;
    /* Totals repeat their counts. */
    int64_t skipped[MAX_STREAMS], untabled[MAX_STREAMS];
};

int64_t evidence_ns(const struct evidence *evidence, uint64_t ticks)
{
    if (!evidence->description.costs)
        return 0;
    struct timebase timebase = timebase_of(evidence->description.image.image.clock_hz, 0);
    return timebase_ns(&timebase, ticks);
}

static size_t read_pending(void *self, unsigned stream, uint64_t *offset, uint8_t *body)
{
    (void)stream;
    const struct frame *frame = g_steal_pointer(&((struct listener *)self)->pending);
    size_t size = frame ? (size_t)(frame->end - frame->body) : 0;
    if (frame)
        memcpy(body, frame->body, size);
    *offset += size;
    return size;
}

static void note_complaint(struct evidence *evidence, const struct event *event)
{
    if ((event->type == RTS_MARK || event->type == RTS_THREAD) &&
        g_str_has_prefix(event->text, "RTS_"))
        g_strlcpy(evidence->complaint, event->text, sizeof evidence->complaint);
}

static void take_events(struct listener *listener, const struct frame *frame)
{
    struct evidence *evidence = listener->evidence;
    struct stream **stream = &listener->streams[frame->stream];
    bool is_first = !*stream;
    if (is_first)
        stream_init(*stream = g_new(struct stream, 1), (unsigned)frame->stream,
                    timebase_of(MIN_CLOCK_HZ, 0));
    /* The stream then tells of a loss that is not the ring's. */
    bool has_gap = frame->sequence != (uint32_t)(*stream)->sequence;
    evidence->missing_frames +=
        has_gap && !is_first && description_mode(&evidence->description) == RTS_MODE_TRACE;
    listener->pending = frame;
    while (!(*stream)->has_ended &&
           stream_refill(*stream, &(struct frame_source){read_pending, listener}, false)) {
        while ((*stream)->queued > 0) {
            const struct event *event = &(*stream)->queue[--(*stream)->queued];
            if (event->type == RTS_LOST && !has_gap)
                evidence->dropped_events += (int64_t)(event->lost.calls + event->lost.scheduling);
            has_gap &= event->type != RTS_LOST;
            evidence->switches += event->type == RTS_SWITCH;
            evidence->skipped_calls +=
                event->type == RTS_SKIPPED ? (int64_t)event->skipped.calls : 0;
            note_complaint(evidence, event);
        }
    }
    listener->pending = NULL;
    evidence->switches += frame->thread != RTS_IDLE_THREAD;
}

static void take_notices(struct listener *listener, struct frame frame)
{
    struct evidence *evidence = listener->evidence;
    for (struct event event; frame_next_notice(&frame, &event);) {
        note_complaint(evidence, &event);
        evidence->has_ended |= event.type == RTS_END && !event.end.goes_on;
        if (event.type != RTS_LAP)
            continue;
        evidence->skipped_calls += (int64_t)event.lap.skipped - listener->skipped[frame.stream];
        evidence->untabled_calls += (int64_t)event.lap.untabled - listener->untabled[frame.stream];
        listener->skipped[frame.stream] = (int64_t)event.lap.skipped;
        listener->untabled[frame.stream] = (int64_t)event.lap.untabled;
    }
}

static bool take_description(struct listener *listener, struct frame frame, GError **error)
{
    g_auto(Description) description = {0};
    if (!description_read(&description, frame))
        return true;
    if (!description_check(&description, listener->image, listener->link->name, error))
        return false;
    description_clear(&listener->evidence->description);
    listener->evidence->description = description;
    listener->evidence->descriptions++;
    description.costs = NULL;
    return true;
}

static void note_time(struct evidence *evidence, uint64_t ticks)
{
    struct arrival arrival = {ticks, g_get_monotonic_time()};
    GArray *arrivals = evidence->arrivals;
    evidence->first_ticks = evidence->frames++ ? evidence->first_ticks : ticks;
    evidence->last_ticks = MAX(evidence->last_ticks, ticks);
    struct arrival *last =
        arrivals->len ? &g_array_index(arrivals, struct arrival, arrivals->len - 1) : NULL;
    if (last && arrival.host_us - last->host_us < ARRIVAL_SPACING_US)
        last->ticks = MAX(last->ticks, ticks);
    else
        g_array_append_val(arrivals, arrival);
}

static bool take_piece(struct listener *listener, const struct piece *piece, GError **error)
{
    struct evidence *evidence = listener->evidence;
    const struct frame *frame = &piece->frame;
    evidence->bytes += (int64_t)piece->size;
    if (piece->kind == PIECE_DAMAGE && evidence->frames > 0)
        evidence->damaged_bytes += (int64_t)piece->size;
    if (piece->kind != PIECE_FRAME || frame->stream >= MAX_STREAMS ||
        frame->kind == RTS_FRAME_TURNS)
        return true;
    note_time(evidence, frame->time_ticks);
    if (frame->kind == RTS_FRAME_IMAGE)
        return take_description(listener, *frame, error);
    if (frame->kind == RTS_FRAME_EVENTS || frame->kind == RTS_FRAME_SUMS)
        evidence->heard_cores |= (uint64_t)1 << frame->stream;
    if (frame->kind == RTS_FRAME_EVENTS)
        take_events(listener, frame);
    else
        take_notices(listener, *frame);
    return true;
}

static bool read_link(struct listener *listener, struct link *link, GError **error)
{
    size_t room;
    uint8_t *bytes = framer_room(listener->framer, &room);
    size_t size = link->read(link, bytes, room);
    framer_fill(listener->framer, link->channel == CHANNEL_TRACE ? size : 0);
    for (struct piece piece; framer_next(listener->framer, false, &piece);)
        if (!take_piece(listener, &piece, error))
            return false;
    return true;
}

/* A rate needs the host's time too, and a clock that stands would never end it. */
static bool has_heard_enough(const struct evidence *evidence, const struct link *link,
                             int64_t duration_ns, int64_t waited_us)
{
    bool has_lasted =
        evidence->descriptions > 1 &&
        evidence_ns(evidence, evidence->last_ticks - evidence->first_ticks) >= duration_ns;
    return evidence->has_ended ||
           (has_lasted && (!link->outlives_firmware || waited_us >= duration_ns / 1000)) ||
           (link->is_live && waited_us > duration_ns / 1000 + PATIENCE_US);
}

bool gather_evidence(struct link *link, const struct image *image, int64_t duration_ns,
                     struct evidence *evidence, GError **error)
{
    *evidence = (struct evidence){.arrivals = g_array_new(false, false, sizeof(struct arrival))};
    struct listener listener = {evidence, image, link, framer_new(), .pending = NULL};
    int64_t start_us = g_get_monotonic_time();
    enum link_status status = LINK_QUIET;
    while (status < LINK_CLOSED &&
           !has_heard_enough(evidence, link, duration_ns, g_get_monotonic_time() - start_us)) {
        status = link->wait(link, error);
        if (status == LINK_READY && !read_link(&listener, link, error))
            status = LINK_FAILED;
    }
    for (unsigned i = 0; i < MAX_STREAMS; i++) {
        if (listener.streams[i])
            stream_clear(listener.streams[i]);
        g_free(listener.streams[i]);
    }
    framer_free(listener.framer);
    return status != LINK_FAILED;
}

void evidence_clear(struct evidence *evidence)
{
    description_clear(&evidence->description);
    g_clear_pointer(&evidence->arrivals, g_array_unref);
}
