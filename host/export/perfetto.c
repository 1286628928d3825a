/* A trace for Perfetto. The numbers of its fields are those of perfetto_trace.proto. */
#include "host/analysis/timeline.h"
#include "host/export/bytes.h"
#include "host/export/export.h"

enum {
    TRACE_PACKET = 1,
    PACKET_FTRACE = 1,
    PACKET_TIME = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60,
    STATE_IS_CLEARED = 1,
    EVENT_TYPE = 9,
    EVENT_NAME_ID = 10,
    EVENT_TRACK = 11,
    EVENT_NAME = 23,
    EVENT_COUNT = 30,
    INTERNED_EVENT_NAME = 2,
    NAME_ID = 1,
    NAME_TEXT = 2,
    TRACK_ID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    OWNER_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,
    PROCESS_NAME = 6,
    BUNDLE_CORE = 1,
    BUNDLE_EVENT = 2,
    FTRACE_TIME = 1,
    FTRACE_THREAD = 2,
    FTRACE_SWITCH = 4,
    FTRACE_WAKING = 20,
    /* Each is followed by the thread's id and priority. */
    SWITCH_PREVIOUS = 1,
    SWITCH_NEXT = 5,
    WAKING_THREAD = 1,
    SWITCH_STATE = 4,
    WAKING_CORE = 5,
};

enum event_kind {
    BEGIN = 1,
    END,
    INSTANT,
    COUNTER,
};

enum {
    /* No thread has this id, so none is taken for the process's main one. */
    PROCESS_ID = INT32_MAX,
    PROCESS_TRACK = 1,
    FLUSHED_BYTES = 1 << 18,
};

struct trace {
    const struct report *report;
    struct bytes out;
    /* By a name's number: a thread's track, or 1 for a function that has been sent. */
    GArray *known;
    /* By their names. */
    GHashTable *other_tracks;
    uint32_t track_count, core_tracks[MAX_STREAMS], handler_tracks[MAX_STREAMS];
};

static uint32_t *known_of(struct trace *trace, const struct name *name)
{
    if (name->number >= trace->known->len)
        g_array_set_size(trace->known, name->number + 1);
    return &g_array_index(trace->known, uint32_t, name->number);
}

/* Takes over the name. */
static uint32_t track_named(struct trace *trace, char *name, bool is_counter)
{
    struct bytes *out = &trace->out;
    g_autofree char *owned = name;
    char *key = g_strconcat(is_counter ? "=" : "+", owned, NULL);
    uint32_t track = GPOINTER_TO_UINT(g_hash_table_lookup(trace->other_tracks, key));
    if (track) {
        g_free(key);
        return track;
    }
    g_hash_table_insert(trace->other_tracks, key, GUINT_TO_POINTER(++trace->track_count));
    PROTO_MESSAGE (out, TRACE_PACKET) {
        proto_number(out, PACKET_SEQUENCE, 1);
        PROTO_MESSAGE (out, PACKET_TRACK) {
            proto_number(out, TRACK_ID, trace->track_count);
            proto_number(out, TRACK_PARENT, PROCESS_TRACK);
            proto_text(out, TRACK_NAME, owned);
            if (is_counter)
                proto_text(out, TRACK_COUNTER, "");
        }
    }
    return trace->track_count;
}

static uint32_t track_of(struct trace *trace, const struct moment *moment)
{
    struct bytes *out = &trace->out;
    if (moment->context->id <= 0)
        return trace->handler_tracks[moment->core];
    uint32_t *track = known_of(trace, moment->context);
    if (*track)
        return *track;
    *track = ++trace->track_count;
    PROTO_MESSAGE (out, TRACE_PACKET) {
        proto_number(out, PACKET_SEQUENCE, 1);
        PROTO_MESSAGE (out, PACKET_TRACK) {
            proto_number(out, TRACK_ID, *track);
            PROTO_MESSAGE (out, TRACK_THREAD) {
                proto_number(out, OWNER_PID, PROCESS_ID);
                proto_number(out, THREAD_TID, moment->context->id);
                proto_text(out, THREAD_NAME, moment->context->text);
            }
        }
    }
    return *track;
}

struct track_event {
    enum event_kind kind;
    uint32_t track;
    int64_t time_ns;
    /* At most one of these three. */
    const struct name *function;
    const char *text;
    int64_t count;
};

static inline void add_event(struct trace *trace, struct track_event event)
{
    struct bytes *out = &trace->out;
    PROTO_MESSAGE (out, TRACE_PACKET) {
        proto_number(out, PACKET_TIME, event.time_ns);
        proto_number(out, PACKET_SEQUENCE, 1);
        if (event.function && !*known_of(trace, event.function)) {
            *known_of(trace, event.function) = 1;
            PROTO_MESSAGE (out, PACKET_INTERNED) {
                PROTO_MESSAGE (out, INTERNED_EVENT_NAME) {
                    proto_number(out, NAME_ID, event.function->number);
                    proto_text(out, NAME_TEXT, event.function->text);
                }
            }
        }
        PROTO_MESSAGE (out, PACKET_EVENT) {
            proto_number(out, EVENT_TYPE, event.kind);
            proto_number(out, EVENT_TRACK, event.track);
            if (event.function)
                proto_number(out, EVENT_NAME_ID, event.function->number);
            else if (event.text)
                proto_text(out, EVENT_NAME, event.text);
            else if (event.kind == COUNTER)
                proto_number(out, EVENT_COUNT, event.count);
        }
    }
}

static void add_thread(struct bytes *out, unsigned first_field, const struct name *thread)
{
    proto_text(out, first_field, thread->text);
    proto_number(out, first_field + 1, thread->id);
    proto_number(out, first_field + 2, thread->priority);
}

static void add_scheduling(struct trace *trace, const struct moment *moment)
{
    struct bytes *out = &trace->out;
    if (moment->kind == MOMENT_SWITCH)
        track_of(trace, moment);
    PROTO_MESSAGE (out, TRACE_PACKET) {
        PROTO_MESSAGE (out, PACKET_FTRACE) {
            proto_number(out, BUNDLE_CORE, moment->core);
            PROTO_MESSAGE (out, BUNDLE_EVENT) {
                proto_number(out, FTRACE_TIME, moment->time_ns);
                proto_number(out, FTRACE_THREAD, MAX(moment->context->id, 0));
                if (moment->kind == MOMENT_WAKE) {
                    PROTO_MESSAGE (out, FTRACE_WAKING) {
                        add_thread(out, WAKING_THREAD, moment->subject);
                        proto_number(out, WAKING_CORE, moment->value);
                    }
                } else {
                    PROTO_MESSAGE (out, FTRACE_SWITCH) {
                        add_thread(out, SWITCH_PREVIOUS, moment->context);
                        proto_number(out, SWITCH_STATE, moment_task_state(moment));
                        add_thread(out, SWITCH_NEXT, moment->subject);
                    }
                }
            }
        }
    }
}

/* What a thread's turn on a core hides. */
static void add_slice(struct trace *trace, const struct moment *moment)
{
    const char *const texts[OWNERS] = {[OWNER_IRQ] = moment->context->text,
                                       [OWNER_AGENT] = "(agent)",
                                       [OWNER_AWAY] = "(away)",
                                       [OWNER_UNKNOWN] = "(unknown)"};
    uint32_t track = trace->core_tracks[moment->core];
    if (!texts[moment->value])
        return;
    add_event(trace,
              (struct track_event){BEGIN, track, moment->since_ns, .text = texts[moment->value]});
    add_event(trace, (struct track_event){END, track, .time_ns = moment->time_ns});
}

static void add_instant(struct trace *trace, const struct moment *moment, const char *verb,
                        const char *text)
{
    g_autofree char *words = g_strconcat(verb, text, NULL);
    add_event(trace, (struct track_event){INSTANT, track_of(trace, moment), moment->time_ns,
                                          .text = words});
}

/* Spans need not nest with calls or with each other, so each has its own track. */
static uint32_t span_track(struct trace *trace, const struct moment *moment)
{
    return track_named(trace,
                       g_strdup_printf("%s (%s %" G_GINT64_FORMAT ")", moment->text,
                                       moment->context->text, moment->context->id),
                       false);
}

static bool add_moment(void *self, const struct moment *moment)
{
    static const char *const verbs[] = {[MOMENT_WAIT] = "waits for ",
                                        [MOMENT_TAKE] = "takes ",
                                        [MOMENT_RELEASE] = "gives ",
                                        [MOMENT_TIMEOUT] = "gives up on "};
    struct trace *trace = self;
    int64_t time_ns = moment->time_ns;
    switch (moment->kind) {
    case MOMENT_ENTER:
        add_event(trace, (struct track_event){BEGIN, track_of(trace, moment), time_ns,
                                              .function = moment->subject});
        break;
    case MOMENT_RETURN:
        if (moment->since_ns >= trace->report->from_ns)
            add_event(trace,
                      (struct track_event){END, track_of(trace, moment), .time_ns = time_ns});
        break;
    case MOMENT_SLICE:
        add_slice(trace, moment);
        break;
    case MOMENT_SWITCH:
    case MOMENT_WAKE:
        add_scheduling(trace, moment);
        break;
    case MOMENT_WAIT ... MOMENT_TIMEOUT:
        add_instant(trace, moment, verbs[moment->kind], moment->subject->text);
        break;
    case MOMENT_SPAN_BEGIN:
        add_event(trace, (struct track_event){BEGIN, span_track(trace, moment), time_ns,
                                              .text = moment->text});
        break;
    case MOMENT_SPAN_END:
        add_event(trace, (struct track_event){END, span_track(trace, moment), .time_ns = time_ns});
        break;
    case MOMENT_VALUE:
        add_event(trace,
                  (struct track_event){COUNTER, track_named(trace, g_strdup(moment->text), true),
                                       time_ns, .count = moment->value});
        break;
    case MOMENT_MESSAGE:
        add_instant(trace, moment, "", moment->text);
        break;
    default:
        break;
    }
    if (trace->out.size < FLUSHED_BYTES)
        return true;
    bytes_flush(&trace->out, trace->report->out);
    return !ferror(trace->report->out);
}

static void add_heading(struct trace *trace)
{
    struct bytes *out = &trace->out;
    PROTO_MESSAGE (out, TRACE_PACKET) {
        proto_number(out, PACKET_SEQUENCE, 1);
        proto_number(out, PACKET_FLAGS, STATE_IS_CLEARED);
        PROTO_MESSAGE (out, PACKET_TRACK) {
            proto_number(out, TRACK_ID, PROCESS_TRACK);
            PROTO_MESSAGE (out, TRACK_PROCESS) {
                proto_number(out, OWNER_PID, PROCESS_ID);
                proto_text(out, PROCESS_NAME, trace->report->run->name);
            }
        }
    }
    for (unsigned core = 0; core < trace->report->run->cores; core++) {
        trace->core_tracks[core] =
            track_named(trace, g_strdup_printf("core %u: not in a thread", core), false);
        trace->handler_tracks[core] =
            track_named(trace, g_strdup_printf("core %u: handlers' calls", core), false);
    }
}

bool export_perfetto(const struct report *report, GError **error)
{
    g_auto(Names) names;
    names_init(&names, report->store, report->run, &report->filter);
    g_autoptr(GArray) known = g_array_new(false, true, sizeof(uint32_t));
    g_autoptr(GHashTable) tracks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct trace trace = {report, .known = known, tracks, PROCESS_TRACK};
    add_heading(&trace);
    walk_timeline(&names, report->from_ns, report->to_ns, add_moment, &trace);
    bytes_flush(&trace.out, report->out);
    bytes_clear(&trace.out);
    return store_check(report->store, error);
}
