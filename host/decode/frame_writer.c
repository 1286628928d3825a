#include "host/decode/frame_writer.h"

void frame_append(GByteArray *frames, uint8_t *frame, uint8_t *end)
{
    g_byte_array_append(frames, frame, (guint)rts_seal_frame(frame, end, frame_crc32));
}

void frame_writer_finish(struct frame_writer *writer)
{
    if (writer->out)
        frame_append(writer->frames, writer->frame, g_steal_pointer(&writer->out));
}

void frame_writer_start(struct frame_writer *writer, uint64_t time)
{
    frame_writer_finish(writer);
    writer->position.time = time;
    writer->out =
        rts_put_header(writer->frame, RTS_FRAME_EVENTS, writer->stream, &writer->position);
    memset(writer->recent, 0, sizeof writer->recent);
}

void frame_writer_typed(struct frame_writer *writer, uint64_t time, uint32_t word,
                        const uint32_t *payload)
{
    uint32_t ticks = frame_writer_advance(writer, time);
    writer->out = rts_put_payload(rts_put_head(writer->out, RTS_TAG_TYPED, ticks), word, payload);
    rts_follow_record(&writer->position, word, payload);
}
