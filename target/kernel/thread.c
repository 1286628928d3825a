/* The life of a thread. The agent's shadow stack and its thread-local variables follow it in
 * one allocation. */
#include <stdlib.h>
#include <string.h>

#include "kernel.h"

static void run_thread(void)
{
    sched_finish_first_switch();
    reef_thread *self = this_thread();
    self->entry(self->arg);
    reef_thread_exit();
}

reef_thread *reef_thread_start_with_stack(const char *name, void (*entry)(void *), void *arg,
                                          int priority, unsigned core_mask, size_t stack_bytes)
{
    REQUIRE_THREAD(name, priority, core_mask);
    REQUIRE(stack_bytes > 0 && stack_bytes <= ARCH_MAX_STACK_BYTES,
            "the stack of thread %s is not from 1 byte to 512 KiB", name);

    size_t return_count = RTS_ENABLED ? RTS_RETURNS_FOR(arch_stack_size_for(stack_bytes)) : 0;
    reef_thread *thread =
        malloc(sizeof *thread + return_count * sizeof(struct rts_return) + libc_thread_bytes());
    if (!thread)
        return NULL;
    *thread = (reef_thread){
        .priority = priority,
        .base_priority = priority,
        .core_mask = core_mask ? core_mask : ALL_CORES,
        .entry = entry,
        .arg = arg,
    };
    if (!arch_stack_create(&thread->stack, stack_bytes)) {
        free(thread);
        return NULL;
    }
    struct rts_return *returns = (struct rts_return *)(thread + 1);
    strncpy(thread->name, name ? name : "", RTS_NAME_BYTES);
    rts_hook_paint_stack(thread->stack.base, thread->stack.size);
    arch_context_init(&thread->context, &thread->stack, run_thread,
                      libc_prepare_thread(returns + return_count));
    rts_hook_thread_create(&thread->traced, thread->name, (uintptr_t)entry, (unsigned)priority,
                           core_mask, thread->stack.base, thread->stack.size, returns,
                           return_count);

    unsigned previous_mask = sched_lock();
    sched_wake(thread, RTS_WAKE_STARTED);
    sched_unlock(previous_mask);
    return thread;
}

void reef_thread_exit(void)
{
    REQUIRE(!irq_is_active(), "reef_thread_exit in an interrupt handler");
    libc_end_thread();
    reef_thread *self = this_thread();
    REQUIRE(!self->held_mutexes, "a thread ended while it held a mutex");
    sched_lock();
    self->state = THREAD_ENDED;
    wait_wake_first(&self->joiners);
    rts_hook_thread_exit(&self->traced);
    sched_leave_core(RTS_EXITED);
    __builtin_unreachable();
}

void reef_thread_join(reef_thread *thread)
{
    wait_for_end(thread, CALLER);
    rts_hook_stack_release(&thread->traced);
    arch_stack_destroy(&thread->stack);
    free(thread);
}
