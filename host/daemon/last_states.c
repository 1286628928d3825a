#include "host/daemon/last_states.h"

#include "host/elf/probes.h"
#include "host/store/queries.h"
#include "host/store/results.h"
#include "protocol/flight.h"

#define UNSEEN_CALLS "..."

struct last_state {
    struct event record;
    /* Both innermost first: addresses that the agent noted, and the functions that the events leave
     * open. */
    uint32_t frames[RTS_MAX_STACK_FRAMES], open[RTS_MAX_STACK_FRAMES];
    unsigned frame_count, open_count;
    int64_t open_until_ns;
};

struct last_states {
    GHashTable *by_thread;
    struct last_state *latest;
};

struct last_states *last_states_new(void)
{
    struct last_states *states = g_new0(struct last_states, 1);
    states->by_thread = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return states;
}

void last_states_free(struct last_states *states)
{
    g_hash_table_unref(states->by_thread);
    g_free(states);
}

void last_states_add(struct last_states *states, const struct event *event)
{
    if (event->type == RTS_THREAD_STATE &&
        g_hash_table_size(states->by_thread) < MAX_LIVE_THREADS) {
        states->latest = g_new0(struct last_state, 1);
        states->latest->record = *event;
        g_hash_table_insert(states->by_thread, GUINT_TO_POINTER(event->thread_state.thread),
                            states->latest);
    } else if (event->type == RTS_STACK_FRAME && states->latest &&
               states->latest->frame_count < RTS_MAX_STACK_FRAMES) {
        states->latest->frames[states->latest->frame_count++] =
            (uint32_t)event->stack_frame.address;
    }
}

static void note_call(void *self, const struct ended_call *call)
{
    const struct last_states *states = self;
    struct last_state *state =
        call->context > 0 ? g_hash_table_lookup(states->by_thread, GUINT_TO_POINTER(call->context))
                          : NULL;
    if (!state)
        return;
    if (call->has_returned || call->end_ns != state->open_until_ns)
        state->open_count = 0;
    state->open_until_ns = call->end_ns;
    if (!call->has_returned && state->open_count < RTS_MAX_STACK_FRAMES)
        state->open[state->open_count++] = call->function;
}

struct profile_observer last_states_observer(struct last_states *states)
{
    return (struct profile_observer){.call_ended = note_call, .self = states};
}

/* The outermost first. */
static GPtrArray *noted_stack(const struct last_state *state, const struct image *image)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    if (state->record.thread_state.gaps & RTS_LACKS_OUTER_CALLS)
        g_ptr_array_add(names, g_strdup(UNSEEN_CALLS));
    for (unsigned i = state->frame_count; i-- > 0;) {
        const struct function_symbol *function =
            image_function_at(image, image_origin_of(image, (uint32_t)state->frames[i]));
        if (function && !g_str_has_prefix(function->symbol, "rts_"))
            g_ptr_array_add(names, readable_name(function->symbol));
    }
    return names;
}

/* A running thread's stack was noted at its last tick, and the events may know what it has called
 * since. */
static void add_open_calls(GPtrArray *names, const struct last_state *state,
                           const struct recording *recording)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = state->open_count; i-- > 0;)
        g_ptr_array_add(
            open, query_function_name(recording->plan->store, &recording->run, state->open[i]));
    if (state->record.thread_state.gaps & RTS_LACKS_INNERMOST_CALL) {
        g_ptr_array_add(names, g_strdup(open->len > 0 ? open->pdata[open->len - 1] : UNSEEN_CALLS));
        return;
    }
    if (open->len == 0 ||
        g_ptr_array_find_with_equal_func(names, open->pdata[open->len - 1], g_str_equal, NULL))
        return;
    guint joint;
    bool is_joined = g_ptr_array_find_with_equal_func(names, open->pdata[0], g_str_equal, &joint);
    g_ptr_array_set_size(names, is_joined ? (int)joint : 0);
    if (!is_joined)
        g_ptr_array_add(names, g_strdup(UNSEEN_CALLS));
    g_ptr_array_extend_and_steal(names, g_steal_pointer(&open));
}

static void store_state(void *thread, void *value, void *argument)
{
    static const char *const state_names[RTS_THREAD_STATES] = {"ready", "running", "sleeping",
                                                               "waiting", "exited"};
    const struct last_state *state = value;
    const struct recording *recording = argument;
    uint64_t kind = state->record.thread_state.state;
    if (kind >= RTS_THREAD_STATES)
        return;
    g_autoptr(GPtrArray) names = noted_stack(state, recording->plan->image);
    if (kind == RTS_STATE_RUNNING)
        add_open_calls(names, state, recording);
    g_ptr_array_add(names, NULL);
    g_autofree char *stack = names->len > 1 ? g_strjoinv(" > ", (char **)names->pdata) : NULL;
    g_autofree char *object = kind == RTS_STATE_WAITING && *state->record.text
                                  ? g_utf8_make_valid(state->record.text, -1)
                                  : NULL;
    store_add_thread_state(
        recording->plan->store, &recording->run,
        &(struct thread_state){
            GPOINTER_TO_UINT(thread), state_names[kind],
            kind == RTS_STATE_RUNNING ? (int)(state->record.thread_state.core % MAX_STREAMS) : -1,
            object, stack});
}

void last_states_store(const struct last_states *states, const struct recording *recording)
{
    g_hash_table_foreach(states->by_thread, store_state, (void *)recording);
}
