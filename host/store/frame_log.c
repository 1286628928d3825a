#include "host/store/frame_log.h"

#include "host/store/statement.h"

enum {
    CHUNK_BYTES = 64 * 1024,
};

/* Bodies, each after its length. `position` counts the stream's bytes before it. */
struct chunk {
    uint64_t position;
    GByteArray *bytes;
};

struct logged_stream {
    struct chunk filling, reading;
    uint64_t read_to;
};

struct frame_log {
    struct store *store;
    int64_t run_id;
    GByteArray *packed;
    struct logged_stream streams[MAX_STREAMS];
};

struct frame_log *frame_log_open(struct store *store, int64_t run_id)
{
    struct frame_log *log = g_new0(struct frame_log, 1);
    log->store = store;
    log->run_id = run_id;
    log->packed = g_byte_array_new();
    for (unsigned i = 0; i < MAX_STREAMS; i++) {
        log->streams[i].filling.bytes = g_byte_array_new();
        log->streams[i].reading.bytes = g_byte_array_new();
    }
    return log;
}

void frame_log_close(struct frame_log *log)
{
    if (!log)
        return;
    for (unsigned i = 0; i < MAX_STREAMS; i++) {
        g_byte_array_unref(log->streams[i].filling.bytes);
        g_byte_array_unref(log->streams[i].reading.bytes);
    }
    g_byte_array_unref(log->packed);
    g_free(log);
}

static void store_chunk(struct frame_log *log, unsigned number)
{
    struct logged_stream *stream = &log->streams[number];
    struct chunk full = stream->filling;
    if (full.bytes->len == 0)
        return;
    struct value packed = store_compress(log->store, full.bytes, log->packed);
    EXECUTE(log->store, "INSERT INTO chunks VALUES (?, ?, ?, ?)", INTEGER(log->run_id),
            INTEGER(number), INTEGER(full.position), packed);
    stream->filling.position += full.bytes->len;
    /* A reader that is inside it keeps it, and need not unpack it again. */
    if (stream->read_to >= full.position) {
        stream->filling.bytes = stream->reading.bytes;
        stream->reading = full;
    }
    g_byte_array_set_size(stream->filling.bytes, 0);
}

void frame_log_append(struct frame_log *log, const struct frame *frame)
{
    struct chunk *chunk = &log->streams[frame->stream].filling;
    guint size = (guint)(frame->end - frame->body);
    if (chunk->bytes->len + RTS_LENGTH_BYTES + size > CHUNK_BYTES)
        store_chunk(log, (unsigned)frame->stream);
    const uint8_t length[RTS_LENGTH_BYTES] = {(uint8_t)size, (uint8_t)(size >> 8)};
    g_byte_array_append(chunk->bytes, length, sizeof length);
    g_byte_array_append(chunk->bytes, frame->body, size);
}

void frame_log_flush(struct frame_log *log)
{
    for (unsigned i = 0; i < MAX_STREAMS; i++)
        store_chunk(log, i);
}

static bool holds(const struct chunk *chunk, uint64_t offset)
{
    return offset - chunk->position < chunk->bytes->len;
}

static const struct chunk *find_chunk(struct frame_log *log, unsigned number, uint64_t offset)
{
    struct logged_stream *stream = &log->streams[number];
    if (holds(&stream->reading, offset))
        return &stream->reading;
    bool is_being_recorded = stream->filling.position > 0 || stream->filling.bytes->len > 0;
    if (is_being_recorded && offset >= stream->filling.position)
        return holds(&stream->filling, offset) ? &stream->filling : NULL;

    sqlite3_stmt *row = QUERY(log->store,
                              "SELECT position, frames FROM chunks WHERE run_id = ? AND stream = ?"
                              " AND position <= ? ORDER BY position DESC",
                              INTEGER(log->run_id), INTEGER(number), INTEGER(offset));
    if (statement_step(log->store, row)) {
        stream->reading.position = (uint64_t)sqlite3_column_int64(row, 0);
        store_decompress(log->store, statement_value(row, 1), stream->reading.bytes);
    }
    sqlite3_reset(row);
    return holds(&stream->reading, offset) ? &stream->reading : NULL;
}

static size_t read_frame(void *self, unsigned number, uint64_t *offset, uint8_t *body)
{
    struct frame_log *log = self;
    const struct chunk *chunk = find_chunk(log, number, *offset);
    if (!chunk)
        return 0;
    const uint8_t *start = chunk->bytes->data + (*offset - chunk->position);
    size_t left = chunk->bytes->len - (*offset - chunk->position);
    size_t size = left > RTS_LENGTH_BYTES ? start[0] | (size_t)start[1] << 8 : 0;
    if (size == 0 || size > RTS_MAX_BODY_BYTES || size > left - RTS_LENGTH_BYTES) {
        store_fail_as_damaged(log->store);
        return 0;
    }
    memcpy(body, start + RTS_LENGTH_BYTES, size);
    *offset += RTS_LENGTH_BYTES + size;
    log->streams[number].read_to = *offset;
    return size;
}

struct frame_source frame_log_source(struct frame_log *log)
{
    return (struct frame_source){read_frame, log};
}
