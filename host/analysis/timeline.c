#include "host/analysis/timeline.h"

#include "host/profile/view.h"
#include "host/store/replay.h"
#include "host/text/text.h"

struct walk {
    struct names *names;
    struct profile *profile;
    moment_visitor *visit;
    void *self;
    int64_t from_ns;
    bool should_go_on;
    /* The thread that the visitor knows to have each core. */
    const struct name *running[MAX_STREAMS];
    const struct name *idle, *latest_context;
    /* With a chosen core: for each thread, by depth, whether that call has entered there. */
    GHashTable *entered_here;
};

static const struct name *context_named(struct walk *walk, int64_t id)
{
    if (walk->latest_context->id != id)
        walk->latest_context = name_of_id(walk->names, NAMED_CONTEXT, id);
    return walk->latest_context;
}

static bool is_chosen_core(const struct walk *walk, unsigned core)
{
    return walk->names->filter->core < 0 || walk->names->filter->core == (int)core;
}

static void tell(struct walk *walk, const struct moment *moment)
{
    walk->should_go_on &= walk->visit(walk->self, moment);
}

/* A call belongs to the core on which it enters, wherever it returns. */
static bool is_on_chosen_core(struct walk *walk, const struct name *context,
                              const struct ended_call *call, bool is_entry)
{
    bool is_here = is_chosen_core(walk, call->core);
    if (walk->names->filter->core < 0 || call->context < 0 || call->start_ns < walk->from_ns)
        return is_here;
    GArray *depths = g_hash_table_lookup(walk->entered_here, context);
    if (!depths) {
        depths = g_array_new(false, true, sizeof(bool));
        g_hash_table_insert(walk->entered_here, (void *)context, depths);
    }
    g_array_set_size(depths, MAX(depths->len, call->depth + 1));
    if (is_entry)
        g_array_index(depths, bool, call->depth) = is_here;
    return g_array_index(depths, bool, call->depth);
}

static void tell_call(struct walk *walk, const struct ended_call *call, enum moment_kind kind)
{
    const struct name *context = context_named(walk, call->context);
    const struct name *function = name_of_function(walk->names, call->function);
    if (context->is_chosen && function->is_chosen &&
        is_on_chosen_core(walk, context, call, kind == MOMENT_ENTER))
        tell(walk, &(struct moment){kind, call->core, call->end_ns, call->start_ns, context,
                                    function, call->depth, .total_ns = call->total_ns});
}

static void on_entry(void *walk, const struct ended_call *call)
{
    tell_call(walk, call, MOMENT_ENTER);
}

static void on_return(void *walk, const struct ended_call *call)
{
    tell_call(walk, call, MOMENT_RETURN);
}

static void on_slice(void *self, const struct slice *slice)
{
    struct walk *walk = self;
    const struct name *context = context_named(walk, slice->context);
    int64_t since_ns = MAX(slice->start_ns, walk->from_ns);
    if (since_ns < slice->end_ns && is_chosen_core(walk, slice->core) &&
        (context->is_chosen || slice->owner == OWNER_UNKNOWN))
        tell(walk, &(struct moment){MOMENT_SLICE, slice->core, slice->end_ns, since_ns, context,
                                    .value = slice->owner});
}

/* A thread that is not chosen passes for idle. */
static void tell_switch(struct walk *walk, unsigned core, int64_t time_ns, int64_t thread,
                        int64_t reason)
{
    const struct name *next = context_named(walk, thread);
    next = next->is_chosen ? next : walk->idle;
    if (next != walk->running[core] && is_chosen_core(walk, core))
        tell(walk, &(struct moment){MOMENT_SWITCH, core, time_ns, .context = walk->running[core],
                                    next, reason});
    walk->running[core] = next;
}

/* False for an event that is no moment. The engine has not seen it yet. */
static bool describe(struct walk *walk, const struct event *event, struct moment *moment)
{
    static const enum moment_kind of_objects[] = {[RTS_WAIT] = MOMENT_WAIT,
                                                  [RTS_TAKE] = MOMENT_TAKE,
                                                  [RTS_RELEASE] = MOMENT_RELEASE,
                                                  [RTS_TIMEOUT] = MOMENT_TIMEOUT};
    struct core_view core = profile_view_core(walk->profile, event->stream);
    moment->context = context_named(walk, core.context);
    switch (event->type) {
    case RTS_WAKE:
        moment->kind = MOMENT_WAKE;
        moment->subject = context_named(walk, (uint32_t)event->wake.thread);
        moment->value = profile_view_thread(walk->profile, moment->subject->id).last_core;
        return moment->context->is_chosen || moment->subject->is_chosen;
    case RTS_IRQ_ENTER:
        moment->kind = MOMENT_IRQ_ENTER;
        moment->context = context_named(walk, CONTEXT_OF_IRQ(event->irq_enter.number));
        return event->irq_enter.number != RTS_AGENT_IRQ_NUMBER && moment->context->is_chosen;
    case RTS_IRQ_EXIT:
        moment->kind = MOMENT_IRQ_EXIT;
        return core.owner == OWNER_IRQ && moment->context->is_chosen;
    case RTS_WAIT:
    case RTS_TAKE:
    case RTS_RELEASE:
    case RTS_TIMEOUT:
        moment->kind = of_objects[event->type];
        moment->subject = name_of_id(walk->names, NAMED_OBJECT, (uint32_t)event->wait.object);
        if (event->type == RTS_TAKE && event->take.thread)
            moment->context = context_named(walk, (uint32_t)event->take.thread);
        return moment->context->is_chosen;
    case RTS_MARK:
        moment->kind = MOMENT_SPAN_BEGIN + (unsigned)event->mark.kind;
        moment->value = (int32_t)event->mark.value;
        return event->mark.kind < RTS_MARK_KINDS && moment->context->is_chosen;
    case EVENT_GAP:
        moment->kind = MOMENT_GAP;
        return true;
    default:
        return false;
    }
}

static void take_event(struct walk *walk, const struct event *event)
{
    if (event->type == EVENT_ENTER || event->type == EVENT_RETURN) {
        profile_apply(walk->profile, event);
        return;
    }
    struct moment moment = {.core = event->stream, .time_ns = event->time_ns};
    bool is_told = describe(walk, event, &moment) && is_chosen_core(walk, event->stream);
    g_autofree char *text = event->type == RTS_MARK ? printable(event->text) : NULL;
    moment.text = text;
    profile_apply(walk->profile, event);
    tell_switch(walk, event->stream, event->time_ns,
                profile_view_core(walk->profile, event->stream).thread,
                event->type == RTS_SWITCH ? (int64_t)event->context_switch.reason : 0);
    if (is_told)
        tell(walk, &moment);
}

int64_t walk_timeline(struct names *names, int64_t from_ns, int64_t to_ns, moment_visitor *visit,
                      void *self)
{
    const struct run *run = names->run;
    struct replay replay;
    replay_seek(&replay, names->store, run, from_ns);
    g_autoptr(GHashTable) entered_here =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    struct walk walk = {names, replay.player->profile,      visit, self, from_ns,
                        true,  .entered_here = entered_here};
    walk.idle = walk.latest_context = name_of_id(names, NAMED_CONTEXT, CONTEXT_IDLE);
    for (unsigned core = 0; core < run->cores; core++) {
        walk.running[core] = walk.idle;
        tell_switch(&walk, core, from_ns, profile_view_core(walk.profile, core).thread, 0);
    }
    profile_observe(walk.profile, (struct profile_observer){on_return, on_slice, &walk, on_entry});
    for (const struct event *event; (event = replay_next(&replay, window_end_ns(run, to_ns)));) {
        if (!walk.should_go_on) {
            to_ns = event->time_ns;
            break;
        }
        take_event(&walk, event);
    }
    profile_finish(walk.profile, to_ns);
    for (unsigned core = 0; core < run->cores; core++)
        tell_switch(&walk, core, to_ns, CONTEXT_IDLE, 0);
    replay_close(&replay);
    return to_ns;
}
