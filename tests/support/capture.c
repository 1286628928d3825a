#include "tests/support/capture.h"

enum {
    FULL_BODY_BYTES = 3000,
};

static void put_byte(GByteArray *out, uint64_t value)
{
    g_byte_array_append(out, &(uint8_t){(uint8_t)value}, 1);
}

static void put_varint(GByteArray *out, uint64_t value)
{
    do {
        put_byte(out, value % 128 + (value >= 128 ? 128 : 0));
        value /= 128;
    } while (value > 0);
}

static GByteArray *new_body(const uint64_t *header, size_t count)
{
    GByteArray *body = g_byte_array_new();
    for (size_t i = 0; i < count; i++)
        put_varint(body, header[i]);
    return body;
}

static void put_frame(struct capture *capture, GByteArray *body)
{
    GByteArray *out = capture->bytes;
    guint checked_from = out->len + 2;
    g_byte_array_append(out, (const uint8_t[]){0xf7, 0xc1, body->len % 256, body->len / 256}, 4);
    g_byte_array_append(out, body->data, body->len);
    g_byte_array_unref(body);
    uint32_t crc = 0xffffffff;
    for (guint i = checked_from; i < out->len; i++) {
        crc ^= out->data[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
    }
    for (int shift = 0; shift < 32; shift += 8)
        put_byte(out, ~crc >> shift);
}

static void put_typed(GByteArray *body, unsigned type, const GByteArray *text,
                      const uint64_t *fields, size_t count)
{
    put_byte(body, type);
    guint length_at = body->len;
    put_byte(body, 0);
    if (text) {
        put_byte(body, text->len);
        g_byte_array_append(body, text->data, text->len);
    }
    for (size_t i = 0; i < count; i++)
        put_varint(body, fields[i]);
    body->data[length_at] = (uint8_t)(body->len - length_at - 1);
}

static void put_notice(struct capture *capture, GByteArray *body, unsigned type,
                       const GByteArray *text, const uint64_t *fields, size_t count)
{
    put_byte(body, 3);
    put_typed(body, type, text, fields, count);
    put_frame(capture, body);
}

void capture_describe(struct capture *capture, const char *build_id, const uint64_t *fields,
                      size_t count)
{
    g_autoptr(GByteArray) id = g_byte_array_new();
    for (; build_id[0] && build_id[1]; build_id += 2)
        put_byte(id, (uint64_t)g_ascii_xdigit_value(build_id[0]) * 16 +
                         (uint64_t)g_ascii_xdigit_value(build_id[1]));
    put_notice(capture, new_body(FIELDS(1, 0, 0, 0, 0, 0)), TYPE_IMAGE, id, fields, count);
}

struct capture *capture_new(unsigned cores, uint64_t clock_hz, const char *build_id)
{
    struct capture *capture = g_new0(struct capture, 1);
    capture->bytes = g_byte_array_new();
    capture->cores = cores;
    if (build_id)
        capture_describe(capture, build_id, FIELDS(1, clock_hz, cores, CAPTURE_CODE_BASE, 0, 0));
    return capture;
}

static void open_frame(struct capture *capture, unsigned core, uint64_t time)
{
    struct capture_stream *stream = &capture->streams[core];
    if (stream->body && (stream->body->len > FULL_BODY_BYTES || time - stream->time > UINT32_MAX))
        capture_send(capture, core);
    if (!stream->body) {
        stream->body =
            new_body(FIELDS(0, core, stream->records, time, stream->thread, stream->depth));
        stream->time = time;
        memset(stream->recent, 0, sizeof stream->recent);
    }
}

static GByteArray *put_head(struct capture *capture, unsigned core, uint64_t time, unsigned tag)
{
    struct capture_stream *stream = &capture->streams[core];
    open_frame(capture, core, time);
    put_varint(stream->body, (time - stream->time) * 4 + tag);
    stream->time = time;
    stream->records++;
    return stream->body;
}

void capture_record(struct capture *capture, unsigned core, uint64_t time, unsigned type,
                    const char *text, const uint64_t *fields, size_t count)
{
    g_autoptr(GByteArray) bytes =
        text ? g_byte_array_append(g_byte_array_new(), (const uint8_t *)text, (guint)strlen(text))
             : NULL;
    put_typed(put_head(capture, core, time, 3), type, bytes, fields, count);
    struct capture_stream *stream = &capture->streams[core];
    stream->depth += type == TYPE_IRQ_ENTER || type == TYPE_AGENT_BEGIN;
    stream->depth -= type == TYPE_IRQ_EXIT || type == TYPE_AGENT_END;
}

void capture_mark(struct capture *capture, unsigned core, uint64_t time, unsigned type)
{
    capture_record(capture, core, time, type, NULL, NULL, 0);
}

void capture_enter(struct capture *capture, unsigned core, uint64_t time, uint32_t function)
{
    open_frame(capture, core, time);
    uint8_t *recent = &capture->streams[core].recent[function % 256];
    bool is_recent = *recent == function / 256;
    GByteArray *body = put_head(capture, core, time, is_recent ? 1 : 2);
    put_byte(body, function % 256);
    if (!is_recent)
        put_varint(body, function / 256);
    if (function / 256 < 128)
        *recent = (uint8_t)(function / 256);
}

void capture_return(struct capture *capture, unsigned core, uint64_t time)
{
    put_head(capture, core, time, 0);
}

void capture_new_thread(struct capture *capture, unsigned core, uint64_t time, uint32_t id,
                        const char *name)
{
    capture_record(capture, core, time, TYPE_THREAD, name, FIELDS(id, 5, 0, 0, 0, 1));
}

void capture_switch(struct capture *capture, unsigned core, uint64_t time, uint32_t thread)
{
    capture_record(capture, core, time, TYPE_SWITCH, NULL, FIELDS(thread, 0));
    capture->streams[core].thread = thread;
}

void capture_turn(struct capture *capture, unsigned core, uint64_t away_ns, uint64_t ran_ns)
{
    struct capture_stream *stream = &capture->streams[core];
    uint32_t number = stream->turn_frames++;
    put_notice(capture, new_body(FIELDS(2, core, number, 0, 0, 0)), TYPE_TURN, NULL,
               FIELDS(stream->records, away_ns & UINT32_MAX, ran_ns, away_ns >> 32));
}

void capture_send(struct capture *capture, unsigned core)
{
    if (capture->streams[core].body)
        put_frame(capture, g_steal_pointer(&capture->streams[core].body));
}

void capture_lose(struct capture *capture, unsigned core)
{
    g_clear_pointer(&capture->streams[core].body, g_byte_array_unref);
}

void capture_start(struct capture *capture, uint64_t time)
{
    for (unsigned core = 0; core < capture->cores; core++)
        capture_mark(capture, core, time, TYPE_CORE_START);
}

void capture_end(struct capture *capture, uint64_t time)
{
    for (unsigned core = 0; core < capture->cores; core++) {
        capture_mark(capture, core, time, TYPE_CORE_STOP);
        capture_send(capture, core);
    }
    put_notice(capture, new_body(FIELDS(3, 0, 0, time, 0, 0)), TYPE_END, NULL, FIELDS(0, 0));
}

void capture_free(struct capture *capture)
{
    for (unsigned core = 0; core < CAPTURE_CORES; core++)
        capture_lose(capture, core);
    g_byte_array_unref(capture->bytes);
    g_free(capture);
}
