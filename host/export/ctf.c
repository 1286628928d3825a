/* A trace in the Common Trace Format 1.8, with a stream for each core. Scheduling and interrupts
 * have the names and fields of LTTng's kernel events, which Trace Compass analyses. */
#include <errno.h>

#include "host/analysis/timeline.h"
#include "host/export/bytes.h"
#include "host/export/export.h"

enum {
    PACKET_BYTES = 1 << 18,
};

#define CTF_MAGIC 0xc1fc1fc1U

#if G_BYTE_ORDER == G_LITTLE_ENDIAN
#define BYTE_ORDER_NAME "le"
#else
#define BYTE_ORDER_NAME "be"
#endif

#define WHO "string thread; i64 tid; "

static const struct {
    const char *name, *fields;
} events[MOMENT_KINDS] = {
    [MOMENT_ENTER] = {"func_entry", "string name; i32 tid;"},
    [MOMENT_RETURN] = {"func_exit", "string name; i32 tid;"},
    [MOMENT_SWITCH] = {"sched_switch",
                       "string prev_comm; i64 prev_tid; i64 prev_prio; i64 prev_state; "
                       "string next_comm; i64 next_tid; i64 next_prio;"},
    [MOMENT_WAKE] = {"sched_waking", "string comm; i64 tid; i64 prio; i64 target_cpu;"},
    [MOMENT_IRQ_ENTER] = {"irq_handler_entry", "i64 irq; string name;"},
    [MOMENT_IRQ_EXIT] = {"irq_handler_exit", "i64 irq; string name;"},
    [MOMENT_WAIT] = {"lock_wait", WHO "string name;"},
    [MOMENT_TAKE] = {"lock_take", WHO "string name;"},
    [MOMENT_RELEASE] = {"lock_release", WHO "string name;"},
    [MOMENT_TIMEOUT] = {"lock_timeout", WHO "string name;"},
    [MOMENT_SPAN_BEGIN] = {"span_begin", WHO "string name;"},
    [MOMENT_SPAN_END] = {"span_end", WHO "string name;"},
    [MOMENT_VALUE] = {"value", WHO "string name; i64 value;"},
    [MOMENT_MESSAGE] = {"message", WHO "string text;"},
    [MOMENT_GAP] = {"gap", ""},
};

static const char preamble[] =
    "/* CTF 1.8 */\n"
    "typealias integer { size = 8; align = 8; signed = false; } := u8;\n"
    "typealias integer { size = 32; align = 8; signed = false; } := u32;\n"
    "typealias integer { size = 32; align = 8; signed = true; } := i32;\n"
    "typealias integer { size = 64; align = 8; signed = false; } := u64;\n"
    "typealias integer { size = 64; align = 8; signed = true; } := i64;\n"
    "trace { major = 1; minor = 8; byte_order = " BYTE_ORDER_NAME ";\n"
    "    packet.header := struct { u32 magic; }; };\n"
    "env { domain = \"kernel\"; tracer_name = \"lttng-modules\"; tracer_major = 2;\n"
    "    tracer_minor = 12; };\n"
    "clock { name = run; freq = 1000000000; };\n"
    "typealias integer { size = 64; align = 8; signed = false; map = clock.run.value; } := ns;\n"
    "stream {\n"
    "    packet.context := struct { u32 cpu_id; ns timestamp_begin; ns timestamp_end;\n"
    "        u64 content_size; u64 packet_size; };\n"
    "    event.header := struct { u8 id; ns timestamp; };\n"
    "};\n";

struct packet_head {
    uint32_t magic, core;
    int64_t begin_ns, end_ns;
    uint64_t content_bits, packet_bits;
};

struct core_stream {
    FILE *file;
    struct bytes events;
    int64_t begin_ns, latest_ns;
};

struct trace {
    const struct report *report;
    struct core_stream streams[MAX_STREAMS];
};

static void write_packet(struct trace *trace, unsigned core)
{
    struct core_stream *stream = &trace->streams[core];
    uint64_t bits = 8 * (sizeof(struct packet_head) + stream->events.size);
    struct packet_head head = {CTF_MAGIC, core, stream->begin_ns, stream->latest_ns, bits, bits};
    fwrite(&head, sizeof head, 1, stream->file);
    bytes_flush(&stream->events, stream->file);
    stream->begin_ns = stream->latest_ns;
}

static void add_number(struct bytes *out, int64_t number)
{
    bytes_add(out, &number, sizeof number);
}

static void add_text(struct bytes *out, const char *text)
{
    bytes_add(out, text, strlen(text) + 1);
}

static void add_thread(struct bytes *out, const struct name *thread)
{
    add_text(out, thread->text);
    add_number(out, thread->id);
    add_number(out, thread->priority);
}

static void add_fields(struct bytes *out, const struct moment *moment)
{
    switch (moment->kind) {
    case MOMENT_ENTER:
    case MOMENT_RETURN:
        add_text(out, moment->subject->text);
        bytes_add(out, &(int32_t){(int32_t)moment->context->id}, sizeof(int32_t));
        break;
    case MOMENT_SWITCH:
        add_thread(out, moment->context);
        add_number(out, moment_task_state(moment));
        add_thread(out, moment->subject);
        break;
    case MOMENT_WAKE:
        add_thread(out, moment->subject);
        add_number(out, moment->value);
        break;
    case MOMENT_IRQ_ENTER:
    case MOMENT_IRQ_EXIT:
        add_number(out, CONTEXT_OF_IRQ(0) - moment->context->id);
        add_text(out, moment->context->text);
        break;
    case MOMENT_WAIT ... MOMENT_MESSAGE:
        add_text(out, moment->context->text);
        add_number(out, moment->context->id);
        add_text(out, moment->text ? moment->text : moment->subject->text);
        if (moment->kind == MOMENT_VALUE)
            add_number(out, moment->value);
        break;
    default:
        break;
    }
}

static bool add_moment(void *self, const struct moment *moment)
{
    struct trace *trace = self;
    struct core_stream *stream = &trace->streams[moment->core];
    if (!events[moment->kind].name ||
        (moment->kind == MOMENT_RETURN && moment->since_ns < trace->report->from_ns))
        return true;
    /* A call that a gap ends is told late, and readers refuse a stream that goes back. */
    stream->latest_ns = MAX(stream->latest_ns, moment->time_ns);
    bytes_add(&stream->events, &(uint8_t){(uint8_t)moment->kind}, 1);
    add_number(&stream->events, stream->latest_ns);
    add_fields(&stream->events, moment);
    if (stream->events.size < PACKET_BYTES)
        return true;
    write_packet(trace, moment->core);
    return !ferror(stream->file);
}

static bool write_metadata(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "metadata", NULL);
    g_autoptr(GString) text = g_string_new(preamble);
    for (unsigned kind = 0; kind < MOMENT_KINDS; kind++)
        if (events[kind].name)
            g_string_append_printf(text,
                                   "event { name = \"%s\"; id = %u; fields := struct { %s }; };\n",
                                   events[kind].name, kind, events[kind].fields);
    return g_file_set_contents(path, text->str, -1, NULL);
}

bool export_ctf(const struct report *report, const char *folder, GError **error)
{
    g_auto(Names) names;
    names_init(&names, report->store, report->run, &report->filter);
    struct trace trace = {.report = report};
    bool is_fine = write_metadata(folder);
    unsigned opened = 0;
    for (; is_fine && opened < report->run->cores; opened += is_fine) {
        g_autofree char *path = g_strdup_printf("%s/core%u", folder, opened);
        trace.streams[opened] =
            (struct core_stream){fopen(path, "we"), .begin_ns = report->from_ns, report->from_ns};
        is_fine = trace.streams[opened].file;
    }
    if (is_fine)
        walk_timeline(&names, report->from_ns, report->to_ns, add_moment, &trace);
    for (unsigned core = 0; core < opened; core++) {
        struct core_stream *stream = &trace.streams[core];
        write_packet(&trace, core);
        is_fine &= !(ferror(stream->file) | fclose(stream->file));
        bytes_clear(&stream->events);
    }
    return store_check(report->store, error) &&
           (is_fine ||
            FAIL(error, "cannot write in %s: %s; choose another -o", folder, g_strerror(errno)));
}
