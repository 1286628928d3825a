/* The tracer's frames. */
#include <fcntl.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/emulate/plugin/tracer.h"

enum {
    MAX_NOTICE_BYTES = 3 + RTS_MAX_FIELDS * 10,
    WRITTEN_AT_ONCE = 1 << 18,
    /* The host frees the file behind itself. This much may wait in it. */
    MOST_UNREAD_BYTES = 64 << 20,
    HOST_WAIT_US = 5000,
};

static uint8_t sealed[WRITTEN_AT_ONCE + RTS_MAX_BODY_BYTES];
static size_t sealed_bytes;
static struct stream notices;

static uint32_t crc32(const uint8_t *bytes, size_t size)
{
    return libdeflate_crc32(0, bytes, size);
}

/* If it fails, the next frames' numbers show that. Waiting takes none of the machine's time. */
static void write_sealed(void)
{
    int file = tracer.plan.is_process
                   ? open(tracer.plan.output_path, O_WRONLY | O_APPEND | O_CLOEXEC)
                   : tracer.plan.output;
    for (struct stat status; fstat(file, &status) == 0 &&
                             status.st_blocks * 512 > MOST_UNREAD_BYTES &&
                             status.st_blocks * 512 < status.st_size;)
        usleep(HOST_WAIT_US);
    ssize_t written = write(file, sealed, sealed_bytes);
    (void)written;
    if (tracer.plan.is_process)
        close(file);
    sealed_bytes = 0;
}

static void seal(struct stream *stream)
{
    if (!stream->out)
        return;
    size_t size = rts_seal_frame(stream->frame, stream->out, crc32);
    memcpy(sealed + sealed_bytes, stream->frame, size);
    sealed_bytes += size;
    stream->out = NULL;
    if (sealed_bytes >= WRITTEN_AT_ONCE)
        write_sealed();
}

static void open_frame(struct stream *stream, enum rts_frame_kind kind, unsigned number)
{
    seal(stream);
    stream->out = rts_put_header(stream->frame, kind, number,
                                 &(struct rts_position){tracer.now, stream->sequence, 0, 0});
    stream->time = tracer.now;
}

static bool is_full(const struct stream *stream)
{
    return !stream->out || stream->out > stream->frame + sizeof stream->frame - MAX_NOTICE_BYTES -
                                             RTS_MAX_TEXT_BYTES;
}

static uint8_t *start_record(struct core *core, enum rts_tag tag)
{
    struct stream *stream = &core->stream;
    if (G_UNLIKELY(is_full(stream)))
        open_frame(stream, RTS_FRAME_EVENTS, core->number);
    uint8_t *out = rts_put_head(stream->out, tag, (uint32_t)(tracer.now - stream->time));
    stream->time = tracer.now;
    stream->sequence++;
    return out;
}

void output_call(struct core *core, const struct function *function)
{
    if (!tracer.is_recording)
        return;
    uint8_t *out = start_record(core, RTS_TAG_ENTER);
    *out++ = (uint8_t)function->number;
    core->stream.out = rts_put_varint(out, function->number / RTS_RECENT_FUNCTIONS);
}

void output_return(struct core *core)
{
    if (tracer.is_recording)
        core->stream.out = start_record(core, RTS_TAG_RETURN);
}

void output_record(struct core *core, unsigned type, const uint32_t *fields, unsigned count,
                   const char *text)
{
    if (tracer.is_recording)
        core->stream.out = rts_put_typed(start_record(core, RTS_TAG_TYPED), type, fields, count,
                                         (const uint8_t *)text,
                                         text ? (unsigned)strnlen(text, RTS_MAX_TEXT_BYTES) : 0);
}

void output_notice(unsigned type, const uint64_t *fields, unsigned count)
{
    if (!tracer.is_recording)
        return;
    if (is_full(&notices))
        open_frame(&notices, RTS_FRAME_TALLIES, 0);
    notices.out = rts_put_notice(notices.out, type, fields, count);
}

void output_start(void)
{
    const uint32_t fields[RTS_IMAGE_FIELDS] = {
        RTS_PROTOCOL_VERSION,
        1000000000,
        tracer.core_count,
        tracer.plan.code_base,
        !tracer.plan.is_process,
        RTS_IMAGE_EMULATED | RTS_IMAGE_AGENTLESS |
            (tracer.plan.is_process ? RTS_IMAGE_IS_LINUX | RTS_IMAGE_ESTIMATES_SWITCHES : 0)};
    open_frame(&notices, RTS_FRAME_IMAGE, 0);
    notices.out = rts_put_typed(rts_put_head(notices.out, RTS_TAG_TYPED, 0), RTS_IMAGE, fields,
                                RTS_IMAGE_FIELDS, (const uint8_t *)"", 0);
    uint64_t counted = RTS_EVENT_loads | RTS_EVENT_stores << 8 | RTS_EVENT_taken_branches << 16;
    if (tracer.plan.cache_sets > 0)
        counted |= (uint64_t)RTS_EVENT_l1d_misses << 24 | (uint64_t)RTS_EVENT_l1i_misses << 32;
    uint64_t offered = 1 << RTS_EVENT_instructions;
    for (uint64_t events = counted; events; events >>= 8)
        offered |= 1U << (events & 0xff);
    notices.out =
        RTS_PUT_NOTICE(notices.out, SETUP, 0, 0, offered, counted, false, tracer.plan.lists_blocks);
    seal(&notices);
}

void output_flush(void)
{
    for (struct core *core = tracer.cores;
         tracer.is_recording && core < tracer.cores + tracer.core_count; core++) {
        OUTPUT(core, HEARTBEAT, 0);
        seal(&core->stream);
    }
    if (sealed_bytes > 0)
        write_sealed();
}

void output_end(bool is_stopped)
{
    for (unsigned i = 0; i < tracer.core_count; i++)
        seal(&tracer.cores[i].stream);
    open_frame(&notices, RTS_FRAME_END, 0);
    notices.out =
        RTS_PUT_NOTICE(notices.out, END, tracer.has_faulted, tracer.exit_status, is_stopped, 0);
    seal(&notices);
    write_sealed();
}
