/* The threads and interrupts that the engine knows. A thread leaves memory once it has exited and
 * the store has its figures. */
#include "host/profile/state.h"

static void free_context(void *pointer)
{
    struct context *context = pointer;
    g_free(context->info.name);
    path_tree_clear(&context->info.paths, NULL);
    call_stack_clear(&context->stack);
    g_clear_pointer(&context->spans, g_array_unref);
    g_free(context);
}

void contexts_init(struct profile *profile)
{
    profile->results.contexts =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_context);
    profile->results.exited = g_ptr_array_new_with_free_func(free_context);
}

struct context *contexts_look_up(const struct profile *profile, int64_t id)
{
    return g_hash_table_lookup(profile->results.contexts, &id);
}

bool contexts_was_unseen(const struct profile *profile, const struct context *thread,
                         int64_t since_ns)
{
    for (unsigned i = 0; profile->has_had_gap && i < profile->core_count; i++)
        if ((profile->cores[i].is_in_gap || profile->cores[i].gap_ended_ns > since_ns) &&
            (thread->core_mask == 0 || thread->core_mask >> i & 1))
            return true;
    return false;
}

struct context *contexts_find(struct profile *profile, int64_t id)
{
    struct context *context = contexts_look_up(profile, id);
    if (context)
        return context;
    context = g_new(struct context, 1);
    *context = (struct context){
        .info = {.id = id, .has_changed = true},
        .stack.context = &context->info,
        .seen_ns = -1,
        .running_on = NO_CORE,
        .job = {-1, -1, -1, -1},
    };
    g_hash_table_insert(profile->results.contexts, &context->info.id, context);
    if (g_hash_table_size(profile->results.contexts) > MAX_LIVE_THREADS + MAX_OTHER_CONTEXTS ||
        (id > 0 && ++profile->live_threads > MAX_LIVE_THREADS))
        profile->ledger.tally.has_too_many_threads = true;
    return context;
}

static void set_name(struct context_info *info, const char *text)
{
    char *name = g_utf8_make_valid(text, -1);
    info->has_changed |= g_strcmp0(name, info->name) != 0;
    g_free(info->name);
    info->name = name;
}

static void set_priority(struct context_info *info, uint64_t priority)
{
    info->has_changed |= info->priority != (uint32_t)priority;
    info->priority = (uint32_t)priority;
}

void contexts_describe(struct profile *profile, const struct event *event)
{
    if (event->type == RTS_IRQ) {
        set_name(&contexts_find(profile, CONTEXT_OF_IRQ(event->irq.number))->info, event->text);
        return;
    }
    /* Both other kinds start with the thread's id. */
    if ((uint32_t)event->thread.id == RTS_IDLE_THREAD)
        return;
    struct context *thread = contexts_find(profile, (uint32_t)event->thread.id);
    if (event->type == RTS_PRIORITY) {
        set_priority(&thread->info, event->priority.base);
        thread->effective_priority = (uint32_t)event->priority.effective;
        return;
    }
    set_name(&thread->info, event->text);
    set_priority(&thread->info, event->thread.priority);
    thread->info.stack_size = (int64_t)MIN(event->thread.stack_size, INT64_MAX);
    int64_t deadline_ns = (int64_t)(uint32_t)event->thread.deadline_us * 1000;
    thread->info.has_changed |= thread->info.deadline_ns != deadline_ns;
    thread->info.deadline_ns = deadline_ns;
    thread->effective_priority =
        MAX(thread->effective_priority,
            thread->info.priority == RTS_NO_PRIORITY ? 0 : thread->info.priority);
    thread->core_mask = event->thread.core_mask;
    if (event->thread.is_new)
        thread->seen_ns = event->time_ns;
}

void contexts_retire(struct profile *profile, struct context *thread, int64_t now_ns)
{
    if (thread->stack.depth > 0) {
        ensure_bound(profile, &thread->stack);
        call_stack_unwind(&thread->stack, &profile->ledger, stack_instant(&thread->stack, now_ns),
                          0, false);
    }
    g_hash_table_steal(profile->results.contexts, &thread->info.id);
    g_ptr_array_add(profile->results.exited, thread);
    profile->live_threads--;
    /* Its paths now count among the results, which are stored when they grow too large. */
    uint32_t paths = MAX(thread->info.paths.count, PATH_FIRST_NODE) - PATH_FIRST_NODE;
    profile->ledger.path_budget.nodes += paths;
    profile->results.sums.bytes += sizeof *thread + thread->stack.capacity * sizeof(struct call) +
                                   (size_t)2 * paths * sizeof(struct path_node);
}

void contexts_drop_exited(struct profile *profile)
{
    g_ptr_array_set_size(profile->results.exited, 0);
}
