#include "host/decode/frame.h"

#include <libdeflate.h>
#include <string.h>

#define SHAPE(NAME, name, type, text, meaning, fields) \
    [type] = {RTS_##NAME##_FIELDS, RTS_##NAME##_HAS_TEXT},

static const struct {
    uint8_t fields;
    bool has_text;
} shapes[UINT8_MAX + 1] = {RTS_RECORDS(SHAPE, RTS_IGNORE)};

uint32_t frame_crc32(const uint8_t *bytes, size_t size)
{
    return libdeflate_crc32(0, bytes, size);
}

bool frame_open(struct frame *frame, const uint8_t *body, size_t size)
{
    const uint8_t *in = body;
    frame->body = body;
    frame->end = body + size;
    frame->kind = varint_read(&in);
    frame->stream = varint_read(&in);
    frame->sequence = (uint32_t)varint_read(&in);
    frame->time_ticks = varint_read(&in);
    frame->thread = varint_read(&in);
    frame->depth = varint_read(&in);
    frame->records = in;
    return in <= frame->end;
}

const uint8_t *frame_read_typed(const uint8_t *in, const uint8_t *end, struct event *event)
{
    if (end - in < 2 || end - in - 2 < in[1])
        return NULL;
    event->type = in[0];
    end = in + 2 + in[1];
    in += 2;
    event->text_bytes = 0;
    if (shapes[event->type].has_text && in < end) {
        uint8_t length = *in++;
        if (length > end - in)
            return NULL;
        event->text_bytes = length < RTS_MAX_TEXT_BYTES ? length : RTS_MAX_TEXT_BYTES;
        memcpy(event->text, in, event->text_bytes);
        in += length;
    }
    event->text[event->text_bytes] = '\0';
    /* An older sender has fewer fields, and a newer one more. */
    for (unsigned i = 0; i < RTS_MAX_FIELDS; i++)
        event->fields[i] = i < shapes[event->type].fields && in < end ? varint_read(&in) : 0;
    return in <= end ? end : NULL;
}

bool frame_next_notice(struct frame *frame, struct event *event)
{
    const uint8_t *in = frame->records;
    if (in >= frame->end || (varint_read(&in) & 3) != RTS_TAG_TYPED)
        return false;
    in = frame_read_typed(in, frame->end, event);
    frame->records = in ? in : frame->end;
    return in;
}
