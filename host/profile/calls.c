#include "host/profile/calls.h"

enum {
    MAX_JUMP_MARKS = 1024,
};

void call_stack_clear(struct call_stack *stack)
{
    g_free(stack->calls);
    if (stack->jump_marks)
        g_array_unref(stack->jump_marks);
}

/* Makes room for a call above that depth. */
__attribute__((noinline)) static void reserve(struct call_stack *stack, uint32_t depth)
{
    if (depth + 2 <= stack->capacity)
        return;
    stack->capacity = MIN(2 * depth + 4, MAX_CALL_DEPTH + 1);
    stack->calls = g_renew(struct call, stack->calls, stack->capacity);
}

static inline void open_call(struct call_stack *stack, struct ledger *ledger, struct call *call)
{
    const struct call *caller = call - 1;
    call->edge = sums_hashed_edge(ledger->sums, caller->edge->callee, call->function,
                                  hash_of_edge(stack->scope, caller->function, call->function));
    call->edge->open_calls++;
    call->edge->callee->open_calls++;
    call->path =
        path_tree_child(&stack->context->paths, &ledger->path_budget, caller->path, call->function);
}

/* Only the outermost of recursive calls adds to a total. */
static inline void close_call(const struct call_stack *stack, struct call *call, struct instant now)
{
    struct edge_sum *edge = call->edge;
    struct function_sum *sum = edge->callee;
    int64_t cpu_ns = now.cpu_ns - call->booked.cpu_ns;
    edge->every_ns += cpu_ns;
    stack->context->paths.nodes[call->path].total_ns += cpu_ns;
    if (--edge->open_calls == 0)
        edge->total_ns += cpu_ns;
    if (--sum->open_calls == 0) {
        sum->total_ns += cpu_ns;
        sum->wall_ns += now.wall_ns - call->booked.wall_ns;
    }
}

static void bind_root(struct call_stack *stack, struct ledger *ledger)
{
    struct path_tree *paths = &stack->context->paths;
    uint32_t function = stack->has_unknown_base ? FUNCTION_UNKNOWN : FUNCTION_ROOT;
    uint32_t path = PATH_ROOT;
    path_tree_start(paths);
    if (ledger->paths_core >= 0 && (unsigned)ledger->paths_core != stack->core)
        path = PATH_NOWHERE;
    else if (stack->has_unknown_base)
        path = path_tree_child(paths, &ledger->path_budget, PATH_ROOT, FUNCTION_UNKNOWN);
    stack->root_edge.callee = sums_function(ledger->sums, stack->scope, function);
    stack->calls[0] = (struct call){.edge = &stack->root_edge, .function = function, .path = path};
}

void call_stack_bind(struct call_stack *stack, struct ledger *ledger)
{
    stack->scope = sums_scope(ledger->sums, stack->context->id, stack->core);
    reserve(stack, stack->depth);
    bind_root(stack, ledger);
    for (uint32_t depth = 1; depth <= stack->depth; depth++)
        open_call(stack, ledger, &stack->calls[depth]);
}

void call_stack_unbind(struct call_stack *stack, struct instant now)
{
    for (uint32_t depth = stack->depth; depth > 0; depth--) {
        close_call(stack, &stack->calls[depth], now);
        stack->calls[depth].booked = now;
    }
    stack->scope = NULL;
}

void call_stack_enter(struct call_stack *stack, struct ledger *ledger, struct instant now,
                      uint32_t function)
{
    if (G_UNLIKELY(stack->depth + 1 == stack->capacity)) {
        if (stack->depth == MAX_CALL_DEPTH) {
            stack->too_deep++;
            ledger->tally.too_deep_calls++;
            ledger->tally.lost_events += 2;
            return;
        }
        reserve(stack, stack->depth);
    }
    struct call *call = &stack->calls[++stack->depth];
    *call = (struct call){.function = function, .entered = now, .booked = now};
    open_call(stack, ledger, call);
    call->edge->calls++;
    stack->context->paths.nodes[call->path].calls++;
    if (G_UNLIKELY(ledger->observer.call_began))
        ledger->observer.call_began(ledger->observer.self,
                                    &(struct ended_call){stack->context->id, stack->core, function,
                                                         stack->depth, now.wall_ns,
                                                         .end_ns = now.wall_ns});
}

void call_stack_resume(struct call_stack *stack, struct ledger *ledger, struct instant now,
                       uint32_t function)
{
    if (stack->depth == MAX_CALL_DEPTH) {
        stack->too_deep++;
        return;
    }
    reserve(stack, stack->depth);
    struct call *call = &stack->calls[++stack->depth];
    *call = (struct call){.function = function, .entered = {now.cpu_ns, -1}, .booked = now};
    open_call(stack, ledger, call);
}

__attribute__((noinline)) static void tell_observer(const struct call_stack *stack,
                                                    const struct ledger *ledger, struct instant now,
                                                    bool has_returned)
{
    const struct call *call = &stack->calls[stack->depth];
    int64_t total_ns = now.cpu_ns - call->entered.cpu_ns;
    struct ended_call ended = {
        .context = stack->context->id,
        .core = stack->core,
        .function = call->function,
        .depth = stack->depth,
        .start_ns = call->entered.wall_ns,
        .end_ns = now.wall_ns,
        .total_ns = total_ns,
        .self_ns = total_ns - call->callees_ns,
        .has_returned = has_returned,
    };
    ledger->observer.call_ended(ledger->observer.self, &ended);
}

static inline void end_call(struct call_stack *stack, struct ledger *ledger, struct instant now,
                            bool has_returned)
{
    struct call *call = &stack->calls[stack->depth];
    close_call(stack, call, now);
    int64_t total_ns = now.cpu_ns - call->entered.cpu_ns;
    call[-1].callees_ns += total_ns;
    if (has_returned && G_LIKELY(call->entered.wall_ns >= ledger->counted_from_ns)) {
        struct function_sum *sum = call->edge->callee;
        total_ns = MAX(total_ns, 0);
        sum->min_ns = MIN(sum->min_ns, total_ns);
        sum->max_ns = MAX(sum->max_ns, total_ns);
        ledger->sums->bytes += histogram_add(&sum->histogram, (uint64_t)total_ns);
        ledger->sums->timed_calls++;
    }
    if (G_UNLIKELY(ledger->observer.call_ended) && call->entered.wall_ns >= 0)
        tell_observer(stack, ledger, now, has_returned);
    stack->depth--;
}

/* A return with no open call belongs to one that was entered in a gap. */
void call_stack_return(struct call_stack *stack, struct ledger *ledger, struct instant now)
{
    if (G_UNLIKELY(stack->too_deep > 0))
        stack->too_deep--;
    else if (G_LIKELY(stack->depth > 0))
        end_call(stack, ledger, now, true);
}

void call_stack_unwind(struct call_stack *stack, struct ledger *ledger, struct instant now,
                       uint32_t depth, bool has_returned)
{
    stack->too_deep = depth > stack->depth ? MIN(depth - stack->depth, stack->too_deep) : 0;
    while (stack->depth > depth)
        end_call(stack, ledger, now, has_returned);
}

void call_stack_lose_track(struct call_stack *stack, struct ledger *ledger, struct instant now)
{
    call_stack_unwind(stack, ledger, now, 0, false);
    g_clear_pointer(&stack->jump_marks, g_array_unref);
    stack->has_unknown_base = true;
    stack->is_in_own_work = false;
    bind_root(stack, ledger);
}

static int find_mark(const struct call_stack *stack, uint64_t buffer)
{
    for (int i = stack->jump_marks ? (int)stack->jump_marks->len - 1 : -1; i >= 0; i--)
        if (g_array_index(stack->jump_marks, struct jump_mark, i).buffer == buffer)
            return i;
    return -1;
}

static void start_marks(struct call_stack *stack)
{
    if (!stack->jump_marks)
        stack->jump_marks = g_array_new(false, true, sizeof(struct jump_mark));
}

void call_stack_set_jump(struct call_stack *stack, uint64_t buffer)
{
    start_marks(stack);
    int old = find_mark(stack, buffer);
    if (old >= 0 || stack->jump_marks->len == MAX_JUMP_MARKS)
        g_array_remove_index(stack->jump_marks, (guint)MAX(old, 0));
    struct jump_mark mark = {buffer, stack->depth + stack->too_deep};
    g_array_append_val(stack->jump_marks, mark);
}

void call_stack_jump(struct call_stack *stack, struct ledger *ledger, struct instant now,
                     uint64_t buffer)
{
    int mark = find_mark(stack, buffer);
    if (mark < 0)
        call_stack_lose_track(stack, ledger, now);
    else
        call_stack_unwind(stack, ledger, now,
                          g_array_index(stack->jump_marks, struct jump_mark, mark).depth, true);
}

void call_stack_archive(struct call_stack *stack, struct archive *archive)
{
    ARCHIVE(archive, stack->too_deep);
    ARCHIVE_SIGNED(archive, stack->cpu_ns);
    ARCHIVE(archive, stack->has_unknown_base);
    ARCHIVE(archive, stack->is_in_own_work);
    ARCHIVE_UP_TO(archive, stack->core, MAX_STREAMS - 1);
    ARCHIVE_UP_TO(archive, stack->depth, MAX_CALL_DEPTH);
    if (stack->depth > 0)
        reserve(stack, stack->depth);
    for (uint32_t depth = 1; depth <= stack->depth; depth++) {
        struct call *call = &stack->calls[depth];
        if (archive_is_loading(archive))
            *call = (struct call){0};
        ARCHIVE_UP_TO(archive, call->function, INT32_MAX);
        ARCHIVE_SIGNED(archive, call->entered.cpu_ns);
        ARCHIVE_SIGNED(archive, call->entered.wall_ns);
        ARCHIVE_SIGNED(archive, call->callees_ns);
    }

    guint marks = stack->jump_marks ? stack->jump_marks->len : 0;
    if (ARCHIVE_UP_TO(archive, marks, MAX_JUMP_MARKS) == 0)
        return;
    start_marks(stack);
    g_array_set_size(stack->jump_marks, marks);
    for (guint i = 0; i < marks; i++) {
        ARCHIVE(archive, g_array_index(stack->jump_marks, struct jump_mark, i).buffer);
        ARCHIVE(archive, g_array_index(stack->jump_marks, struct jump_mark, i).depth);
    }
}
