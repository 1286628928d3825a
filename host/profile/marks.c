/* The firmware's own spans, values and messages. */
#include "host/profile/state.h"

enum {
    /* Of one context; the oldest is given up. */
    MAX_OPEN_SPANS = 64,
};

/* False if its beginning was not seen, or a gap may have hidden an earlier end. */
static bool find_beginning(const struct profile *profile, struct context *context,
                           struct mark *mark)
{
    for (guint i = context->spans ? context->spans->len : 0; i-- > 0;) {
        const struct mark *open = &g_array_index(context->spans, struct mark, i);
        if (strcmp(open->name, mark->name) == 0) {
            mark->start_ns = open->start_ns;
            g_array_remove_index(context->spans, i);
            return !contexts_was_unseen(profile, context, mark->start_ns);
        }
    }
    return false;
}

void marks_apply(struct profile *profile, struct core *core, const struct event *event)
{
    if (!core->active || event->mark.kind >= RTS_MARK_KINDS)
        return;
    struct context *context = context_of(core->active);
    struct mark mark = {context->info.id,
                        event->time_ns,
                        event->time_ns,
                        core->number,
                        (unsigned)event->mark.kind,
                        (int32_t)event->mark.value,
                        ""};
    g_strlcpy(mark.name, event->text, sizeof mark.name);
    if (mark.kind == RTS_MARK_BEGIN) {
        context->spans = context->spans ? context->spans : g_array_new(false, false, sizeof mark);
        if (context->spans->len == MAX_OPEN_SPANS)
            g_array_remove_index(context->spans, 0);
        g_array_append_val(context->spans, mark);
    } else if (mark.kind != RTS_MARK_END || find_beginning(profile, context, &mark)) {
        g_array_append_val(profile->results.sums.marks, mark);
        profile->results.sums.bytes += sizeof mark;
    }
}
