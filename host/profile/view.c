#include "host/profile/view.h"

#include "host/profile/state.h"

static uint32_t innermost_function(const struct call_stack *stack)
{
    return stack && stack->depth > 0 ? stack->calls[stack->depth].function : FUNCTION_ROOT;
}

struct core_view profile_view_core(const struct profile *profile, unsigned number)
{
    const struct core *core = &profile->cores[number];
    const struct call_stack *stack = core->thread;
    for (unsigned i = 0; i < MIN(core->nesting, MAX_NESTING); i++)
        stack = core->levels[i].owner == OWNER_AGENT ? stack : &core->levels[i].stack;
    return (struct core_view){core->owner,
                              stack ? stack->context->id : CONTEXT_IDLE,
                              core->thread ? core->thread->context->id : CONTEXT_IDLE,
                              innermost_function(stack),
                              stack ? stack->depth : 0,
                              core->nesting};
}

struct thread_view profile_view_thread(const struct profile *profile, int64_t id)
{
    const struct context *thread = contexts_look_up(profile, id);
    if (!thread)
        return (struct thread_view){.core = NO_CORE, .function = FUNCTION_ROOT};
    const struct object *mutex = locks_awaited_mutex(profile, thread);
    int64_t holder = mutex ? mutex->holder : 0;
    const struct context *holding = holder ? contexts_look_up(profile, holder) : NULL;
    return (struct thread_view){
        thread->running_on,
        thread->stack.core,
        innermost_function(&thread->stack),
        thread->effective_priority,
        thread->is_blocked,
        thread->is_blocked && thread->job.is_asleep,
        mutex ? mutex->info.id : 0,
        holding && contexts_was_unseen(profile, holding, mutex->confirmed_ns) ? -1 : holder,
    };
}
