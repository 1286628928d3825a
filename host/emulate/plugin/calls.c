/* Follows calls, returns, jumps between functions and exceptions. Afterwards the top frame's
 * function is always the one that holds the next block. */
#include "host/emulate/plugin/tracer.h"

enum {
    /* Calls that never return would otherwise take all memory. */
    MAX_FRAMES = 1 << 20,
    MAX_JUMP_TABLE_BYTES = 4096,
    UNLISTED_VECTOR = 0x10000,
};

/* It lies below a thread's first call. */
static struct function unstarted = {.planned.roles = IS_GLUE};

static bool is_chosen(const struct frame *frame)
{
    return frame->function->planned.roles & IS_CHOSEN;
}

static size_t base_of(const struct context *context)
{
    const struct exception *exception = top_exception(context);
    return exception ? exception->base : 0;
}

static void push_frame(struct context *context, struct function *function, uint32_t return_address,
                       bool is_jumped_to)
{
    if (G_UNLIKELY(context->depth == context->capacity)) {
        context->capacity = 2 * context->capacity + 16;
        context->frames = g_renew(struct frame, context->frames, context->capacity);
    }
    struct function *outer =
        context->depth > base_of(context) ? top_frame(context)->owner : &no_function;
    struct function *owner = function->planned.roles & IS_CHOSEN ? function : outer;
    context->frames[context->depth++] =
        (struct frame){function, owner, return_address, is_jumped_to, 0};
    counts_settle();
    tracer.owner = owner;
}

static void pop_frames(struct core *core, size_t depth)
{
    struct context *context = core->context;
    counts_settle();
    for (; context->depth > depth; context->depth--)
        if (is_chosen(top_frame(context)))
            output_return(core);
    tracer.owner = depth > 0 ? top_frame(context)->owner : &no_function;
}

__attribute__((noinline)) static void take_roles(struct core *core, const struct function *function)
{
    unsigned roles = function->planned.roles;
    tracer.has_faulted |= (roles & REPORTS_FAULT) != 0;
    if (roles & IS_MAIN)
        context_name_after(core, function, true);
    if (roles & STOPS_RUN && tracer.is_recording)
        tracer_stop_machine();
    else if (roles & STARTS_RUN && !tracer.is_recording && !tracer.has_ended)
        tracer_start_recording();
}

static void enter(struct core *core, struct function *function, uint32_t return_address,
                  bool is_jumped_to)
{
    if (G_UNLIKELY(function->planned.roles & (STARTS_RUN | STOPS_RUN | REPORTS_FAULT | IS_MAIN)))
        take_roles(core, function);
    if (G_UNLIKELY(core->context->depth == MAX_FRAMES))
        pop_frames(core, MAX_FRAMES - 1);
    push_frame(core->context, function, return_address, is_jumped_to);
    if (function->planned.roles & IS_CHOSEN)
        output_call(core, function);
}

static struct function *function_of(const struct block *block)
{
    return block->function ? block->function : function_at(block->address);
}

static void end_exception(struct core *core)
{
    GArray *exceptions = core->context->exceptions;
    pop_frames(core, base_of(core->context) + 1);
    counts_leave_context(core);
    pop_frames(core, base_of(core->context));
    g_array_set_size(exceptions, exceptions->len - 1);
    OUTPUT(core, IRQ_EXIT, 0);
}

static void begin_exception(struct core *core, struct exit interrupted, const struct block *first)
{
    static GHashTable *named;
    named = named ? named : g_hash_table_new(NULL, NULL);
    struct context *context = core->context;
    struct function *function = function_of(first);
    struct exception exception = {first->vector ? first->vector->number
                                                : UNLISTED_VECTOR + (first->address >> 1),
                                  context->depth, interrupted, .store_count = 0};
    counts_leave_context(core);
    if (tracer.is_recording && g_hash_table_add(named, GUINT_TO_POINTER(exception.number)))
        output_record(core, RTS_IRQ, &exception.number, 1,
                      first->vector ? first->vector->name : function->planned.name);
    OUTPUT(core, IRQ_ENTER, exception.number);
    g_array_append_val(context->exceptions, exception);
    enter(core, function, 0, false);
    core->watch = (struct stack_watch){0};
}

/* Control has come into the middle of a function, by longjmp, an exception of the language's, or
 * code that two functions share. */
static void land(struct core *core, const struct block *next, bool is_counted)
{
    struct context *context = core->context;
    for (size_t depth = context->depth; depth > 0; depth--) {
        if (context->frames[depth - 1].function != next->function)
            continue;
        while (base_of(context) >= depth)
            end_exception(core);
        pop_frames(core, depth);
        return;
    }
    if (is_counted) {
        enter(core, next->function, top_frame(context)->return_address, true);
        return;
    }
    push_frame(context, next->function, top_frame(context)->return_address, true);
    if (is_chosen(top_frame(context)))
        OUTPUT(core, CALL_GOES_ON, next->function->number);
}

/* A ring of tail calls closes, so that it takes no more and more frames. */
static void jump_to_entry(struct core *core, struct function *function)
{
    struct context *context = core->context;
    struct frame last = *top_frame(context);
    for (size_t depth = context->depth; context->frames[depth - 1].is_jumped_to; depth--) {
        if (context->frames[depth - 1].function == function) {
            pop_frames(core, depth - 1);
            break;
        }
    }
    enter(core, function, last.return_address, true);
}

/* The depth after a return to there, or 0 if no call of this thread or handler returns there. */
static size_t depth_after_return(const struct context *context, uint32_t address)
{
    for (size_t depth = context->depth, base = base_of(context); depth > base + 1; depth--)
        if (context->frames[depth - 1].return_address == address &&
            !context->frames[depth - 1].is_jumped_to)
            return depth - 1;
    return 0;
}

static bool is_indirect(enum flow flow)
{
    return flow == FLOW_RETURN || flow == FLOW_INDIRECT_JUMP || flow == FLOW_INDIRECT_CALL ||
           flow == FLOW_TABLE_JUMP;
}

/* A branch may also lead to the instruction after it. */
static bool has_gone_on(const struct block *block, const struct block *next)
{
    return next->address == block->end && block->may_go_on &&
           (block->flow == FLOW_ON || !is_entry(next));
}

/* Otherwise an exception has come between. A table of jumps can look like one of vectors. */
static bool can_follow(struct exit exit, const struct block *next)
{
    const struct block *block = exit.block;
    if (exit.ran < block->length)
        return next->address == block->steps[exit.ran]->address;
    if (is_indirect(block->flow))
        return !next->vector ||
               (block->flow == FLOW_TABLE_JUMP && next->function == block->function &&
                next->address - block->end < MAX_JUMP_TABLE_BYTES &&
                !tracer.plan.is_microcontroller);
    return next->address == block->end || (next->address == block->target &&
                                           (block->flow == FLOW_JUMP || block->flow == FLOW_CALL));
}

/* On a microcontroller a handler ends with an ordinary return. */
static bool ends_exception(const struct core *core, struct exit exit, const struct block *next)
{
    const struct context *context = core->context;
    const struct block *block = exit.block;
    if (exit.ran < block->length || has_gone_on(block, next))
        return false;
    if (!tracer.plan.is_microcontroller || !top_exception(context))
        return block->ends_exception;
    return (top_frame(context)->return_address == 0 || core->watch.is_for_thread) &&
           !(has_role(next, DEFERS_RETURN) && is_entry(next)) &&
           (block->flow == FLOW_RETURN || (block->flow == FLOW_INDIRECT_JUMP && !is_entry(next)));
}

static void take_call(struct core *core, const struct block *block, const struct block *next)
{
    /* Old code for Thumb uses a call as a far jump. */
    if (next->function && next->function == block->function && !is_entry(next))
        return;
    if (G_UNLIKELY(!core->context->has_own_name && core->context->depth == 1 &&
                   block->flow == FLOW_INDIRECT_CALL))
        context_name_after(core, function_of(next), true);
    enter(core, block->import ? block->import : function_of(next), block->end, false);
}

/* Caller: `next` can follow. */
static void take_branch(struct core *core, struct exit exit, struct block *next)
{
    struct block *block = (struct block *)exit.block;
    struct context *context = core->context;
    bool is_whole = exit.ran == block->length;
    bool is_taken = is_whole && !has_gone_on(block, next);
    tracer.counts[COUNT_TAKEN] += is_taken;
    if (is_taken && (block->flow == FLOW_CALL || block->flow == FLOW_INDIRECT_CALL)) {
        take_call(core, block, next);
        return;
    }
    if (G_UNLIKELY(block->import) && !next->function) {
        jump_to_entry(core, block->import);
        return;
    }
    size_t depth =
        is_whole && is_indirect(block->flow) && block->flow != FLOW_TABLE_JUMP && is_taken
            ? depth_after_return(context, next->address)
            : 0;
    if (depth > 0)
        pop_frames(core, depth);
    if (!next->function || next->function == top_frame(context)->function) {
        if (is_whole && depth == 0 && next->function == block->function &&
            (!is_taken || block->flow == FLOW_JUMP))
            *(is_taken ? &block->plain_target : &block->plain_next) = next;
    } else if (is_entry(next) && depth == 0) {
        jump_to_entry(core, next->function);
    } else {
        land(core, next, true);
    }
}

/* Code outside all symbols belongs to whichever function first runs it. */
static void adopt(struct block *block, const struct function *function)
{
    block->has_run = true;
    for (uint64_t i = 0; i < block->length; i++)
        block->steps[i]->function =
            block->steps[i]->function ? block->steps[i]->function : function;
}

static void start_thread(struct core *core, struct block *next)
{
    struct context *context = core->context;
    /* It is interrupted before its first instruction, and gets its frame when that has run. */
    if (next->vector && context->born_at) {
        static const struct block unknown = {.flow = FLOW_INDIRECT_CALL};
        push_frame(context, &unstarted, 0, false);
        begin_exception(core, (struct exit){&unknown, 0}, next);
        return;
    }
    context_name_after(core, function_of(next), false);
    enter(core, function_of(next), 0, false);
}

__attribute__((noinline)) static void follow_slowly(struct core *core, struct exit exit,
                                                    struct block *next, bool is_leaving)
{
    if (core->watch.loaded_at && exit.ran == exit.block->length &&
        (is_leaving || (is_indirect(exit.block->flow) && exit.block->flow != FLOW_INDIRECT_CALL &&
                        !has_gone_on(exit.block, next))) &&
        threads_follow(core, exit, next, is_leaving)) {
        if (core->context->depth == 0) {
            start_thread(core, next);
            return;
        }
        if (!is_leaving && exit.block->function &&
            top_frame(core->context)->function != exit.block->function)
            land(core, exit.block, false);
    }
    if (is_leaving && top_exception(core->context)) {
        exit = top_exception(core->context)->interrupted;
        end_exception(core);
        if (has_role(exit.block, DEFERS_RETURN) && !can_follow(exit, next) &&
            top_exception(core->context)) {
            exit = top_exception(core->context)->interrupted;
            end_exception(core);
        }
        is_leaving = false;
        /* The handler may have chosen another place to go on. */
        if (!can_follow(exit, next) && !next->vector) {
            if (next->function)
                land(core, next, true);
            return;
        }
    }
    if (!is_leaving && can_follow(exit, next)) {
        take_branch(core, exit, next);
    } else if ((is_leaving || tracer.plan.is_process) && !next->vector) {
        /* Start-up code changes its mode that way. In a process, a system call starts again, or the
         * handler of a signal is in a library. */
        if (next->function)
            land(core, next, true);
    } else if (next->address == tracer.plan.entry) {
        calls_start(core, next);
    } else {
        begin_exception(core, exit, next);
    }
}

void follow(struct core *core, struct exit exit, struct block *next)
{
    bool is_leaving = G_UNLIKELY(exit.block->ends_exception || tracer.plan.is_microcontroller) &&
                      ends_exception(core, exit, next);
    if (G_LIKELY(!is_leaving && !core->watch.loaded_at && can_follow(exit, next)))
        take_branch(core, exit, next);
    else
        follow_slowly(core, exit, next, is_leaving);
    if (G_UNLIKELY(!next->has_run))
        adopt(next, top_frame(core->context)->function);
}

void calls_start(struct core *core, struct block *first)
{
    context_take_core(core, context_new(true));
    start_thread(core, first);
    adopt(first, top_frame(core->context)->function);
}

void calls_start_midway(struct core *core, struct block *first)
{
    push_frame(core->context, &unstarted, 0, false);
    if (first->function)
        land(core, first, is_entry(first));
    adopt(first, top_frame(core->context)->function);
}

void calls_announce(struct core *core)
{
    const struct context *context = core->context;
    guint exception = 0;
    for (size_t depth = 0; depth < context->depth; depth++) {
        const struct exception *next =
            exception < context->exceptions->len
                ? &g_array_index(context->exceptions, struct exception, exception)
                : NULL;
        if (next && next->base == depth) {
            OUTPUT(core, IRQ_GOES_ON, next->number);
            exception++;
        }
        if ((exception > 0 || !context->is_announced) && is_chosen(&context->frames[depth]))
            OUTPUT(core, CALL_GOES_ON, context->frames[depth].function->number);
    }
}
