/* A window's calls, switches and marks: as text with a column for each core, or a row for each. */
#include "host/store/replay.h"
#include "host/profile/view.h"
#include "host/report/report.h"
#include "host/store/scheduling.h"
#include "host/text/terminal.h"
#include "host/text/text.h"

enum {
    DEFAULT_LINES = 200,
    COLUMN_WIDTH = 30,
    MAX_INDENT = 8,
    TIME_WIDTH = 14,
};

struct line {
    /* NULL for a record that is not shown. */
    const char *event, *format;
    char *name;
    unsigned depth;
    struct value value;
};

static char *context_name(const struct report *report, int64_t context)
{
    return context == CONTEXT_IDLE ? g_strdup("idle")
                                   : describe_context(report->store, report->run, context).name;
}

static char *object_name(const struct report *report, uint64_t object)
{
    return describe_object(report->store, report->run, (uint32_t)object).name;
}

static struct line mark_line(const struct event *event, unsigned depth)
{
    static const char *const events[RTS_MARK_KINDS] = {"begin", "end", "value", "message"};
    static const char *const formats[RTS_MARK_KINDS] = {"begin %n", "end %n", "%n = %c", "\"%n\""};
    if (event->mark.kind >= RTS_MARK_KINDS)
        return (struct line){0};
    return (struct line){
        events[event->mark.kind], formats[event->mark.kind], g_utf8_make_valid(event->text, -1),
        depth, INTEGER_IF(event->mark.kind == RTS_MARK_VALUE, (int32_t)event->mark.value)};
}

/* `core` is as it was before the event. */
static struct line line_of(const struct report *report, const struct event *event,
                           const struct core_view *core)
{
    unsigned depth = core->depth + 1;
    switch (event->type) {
    case EVENT_ENTER:
        return (struct line){"enter", "%n {",
                             query_function_name(report->store, report->run, event->function),
                             depth, NULL_VALUE};
    case EVENT_RETURN:
        return (struct line){"return", "} %n",
                             core->depth
                                 ? query_function_name(report->store, report->run, core->function)
                                 : g_strdup("(unknown)"),
                             core->depth, NULL_VALUE};
    case RTS_SWITCH:
        return (struct line){"switch", "== %n",
                             context_name(report, (uint32_t)event->context_switch.thread), 0,
                             NULL_VALUE};
    case RTS_IRQ_ENTER:
        return event->irq_enter.number == RTS_AGENT_IRQ_NUMBER
                   ? (struct line){0}
                   : (struct line){"interrupt", "[ %n",
                                   context_name(report, CONTEXT_OF_IRQ(event->irq_enter.number)), 0,
                                   NULL_VALUE};
    case RTS_IRQ_EXIT:
        return core->owner == OWNER_AGENT
                   ? (struct line){0}
                   : (struct line){"interrupt end", "] %n", context_name(report, core->context), 0,
                                   NULL_VALUE};
    case RTS_WAKE:
        return (struct line){"wake", "wakes %n", context_name(report, (uint32_t)event->wake.thread),
                             depth, NULL_VALUE};
    case RTS_WAIT:
        return (struct line){"wait", "waits for %n", object_name(report, event->wait.object), depth,
                             NULL_VALUE};
    case RTS_TAKE:
        return (struct line){event->take.thread ? "hand over" : "take",
                             event->take.thread ? "hands over %n" : "takes %n",
                             object_name(report, event->take.object), depth, NULL_VALUE};
    case RTS_RELEASE:
        return (struct line){"release", "gives %n", object_name(report, event->release.object),
                             depth, NULL_VALUE};
    case RTS_SLEEP:
        return (struct line){"sleep", "sleeps", NULL, depth, NULL_VALUE};
    case RTS_MASKED: {
        struct timebase lengths = timebase_of(report->run->clock_hz, 0);
        return (struct line){"unmask", "%n masked %t", g_strdup("interrupts"), depth,
                             INTEGER(timebase_ns(&lengths, (uint32_t)event->masked.ticks))};
    }
    case RTS_JOB:
        return (struct line){event->job.is_end ? "job end" : "job begin",
                             event->job.is_end ? "job ends" : "job begins", NULL, depth,
                             NULL_VALUE};
    case RTS_MARK:
        return mark_line(event, depth);
    case EVENT_GAP:
    case RTS_LOST:
        return (struct line){event->type == EVENT_GAP ? "gap" : "gap end",
                             event->type == EVENT_GAP ? "?? unknown from here" : "?? known again",
                             NULL, 0, NULL_VALUE};
    default:
        return (struct line){0};
    }
}

static unsigned column_of(const struct report *report, unsigned core)
{
    return report->filter.core >= 0 ? 0 : core;
}

static void print_line(const struct report *report, const struct event *event,
                       const struct line *line)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *time = cell_text(COLUMN_COUNT, &INTEGER(event->time_ns));
    g_string_printf(text, "%*s  ", TIME_WIDTH, time);
    for (unsigned column = 0; column < column_of(report, event->stream); column++)
        g_string_append_printf(text, "%s%*s", glyph("│", "|"), COLUMN_WIDTH - 1, "");
    g_string_append_printf(text, "%s%*s", glyph("│", "|"), 1 + 2 * MIN(line->depth, MAX_INDENT),
                           "");
    append_phrase(text, line->format, line->name, line->value.integer);
    print_styled_line(report->out, STYLE_PLAIN, text->str);
}

static void print_columns(const struct report *report, const struct profile *profile)
{
    print_heading(report);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%*s  ", TIME_WIDTH, "ns");
    for (unsigned core = 0; core < report->run->cores; core++) {
        g_autofree char *name = context_name(report, profile_view_core(profile, core).thread);
        g_autoptr(GString) cell = g_string_new(NULL);
        append_phrase(cell, "core %c: %n", (int64_t)core, name);
        if (report->filter.core < 0 || report->filter.core == (int)core)
            g_string_append_printf(text, "  %s%*s", cell->str,
                                   MAX(COLUMN_WIDTH - 2 - (int)text_width(cell->str), 0), "");
    }
    print_styled_line(report->out, STYLE_HEADING, g_strchomp(text->str));
}

static bool is_wanted(const struct report *report, GHashTable *threads, const struct event *event,
                      const struct core_view *core)
{
    int64_t next =
        event->type == RTS_SWITCH ? (uint32_t)event->context_switch.thread : core->context;
    return (report->filter.core < 0 || report->filter.core == (int)event->stream) &&
           (!threads || g_hash_table_contains(threads, &core->context) ||
            g_hash_table_contains(threads, &next));
}

bool report_replay(const struct report *report, GError **error)
{
    const struct column columns[] = {column_named("time_ns"), column_named("core"),
                                     column_named("thread"),  column_named("depth"),
                                     column_named("event"),   column_named("name"),
                                     column_named("value")};
    g_autoptr(GHashTable) threads =
        report->filter.thread ? query_chosen_contexts(report->store, report->run, &report->filter)
                              : NULL;
    struct replay replay;
    replay_seek(&replay, report->store, report->run, report->from_ns);
    struct profile *profile = replay.player->profile;
    struct table table;
    if (report->format == FORMAT_TABLE)
        print_columns(report, profile);
    else
        table_begin(&table, report->out, report->format, report->run, columns,
                    G_N_ELEMENTS(columns));
    int64_t limit = row_limit(report, DEFAULT_LINES);
    int64_t shown = 0;
    const struct event *event;
    for (; (event = replay_next(&replay, window_end_ns(report->run, report->to_ns))) &&
           shown < limit && !ferror(report->out);
         profile_apply(profile, event)) {
        struct core_view core = profile_view_core(profile, event->stream);
        struct line line = is_wanted(report, threads, event, &core) ? line_of(report, event, &core)
                                                                    : (struct line){0};
        g_autofree char *name = line.name;
        g_autofree char *thread = line.event && report->format != FORMAT_TABLE
                                      ? context_name(report, core.context)
                                      : NULL;
        shown += line.event != NULL;
        if (line.event && report->format == FORMAT_TABLE)
            print_line(report, event, &line);
        else if (line.event)
            table_row(&table,
                      (const struct value[]){INTEGER(event->time_ns), INTEGER(event->stream),
                                             text_value(thread), INTEGER(line.depth),
                                             text_value(line.event), text_value(name), line.value});
    }
    if (report->format != FORMAT_TABLE)
        table_end(&table);
    print_shortened_note(report, shown, event ? -1 : shown, "lines");
    replay_close(&replay);
    return store_check(report->store, error);
}
