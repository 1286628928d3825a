/* The life of a thread. Its stack is the system's usual one, as frames are larger here. */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

#include "kernel.h"

_Thread_local reef_thread *arch_thread;

void arch_adopt(reef_thread *thread)
{
    arch_thread = thread;
    arch_use_cores(thread->core_mask);
    if (thread->entry)
        prctl(PR_SET_NAME, thread->name);
    rts_hook_thread_create(&thread->traced, thread->name, (uintptr_t)thread->entry,
                           (unsigned)thread->priority, 0, NULL, 0, NULL, 0);
    rts_hook_wake(&thread->traced, RTS_WAKE_STARTED);
}

static void end_thread(void)
{
    reef_thread *self = this_thread();
    REQUIRE(!self->held_mutexes, "a thread ended while it held a mutex");
    sched_lock();
    self->state = THREAD_ENDED;
    wait_wake_first(&self->joiners);
    sched_unlock(0);
}

static void *run_thread(void *argument)
{
    reef_thread *self = argument;
    arch_adopt(self);
    self->entry(self->arg);
    end_thread();
    return NULL;
}

reef_thread *reef_thread_start_with_stack(const char *name, void (*entry)(void *), void *arg,
                                          int priority, unsigned core_mask, size_t stack_bytes)
{
    REQUIRE_THREAD(name, priority, core_mask);
    reef_thread *thread = malloc(sizeof *thread);
    if (!thread)
        return NULL;
    *thread = (reef_thread){
        .priority = priority,
        .base_priority = priority,
        .core_mask = core_mask ? core_mask & ALL_CORES : ALL_CORES,
        .entry = entry,
        .arg = arg,
        .stack.size = stack_bytes,
    };
    strncpy(thread->name, name ? name : "", RTS_NAME_BYTES);
    sem_init(&thread->context.woken, false, 0);
    if (pthread_create(&thread->context.thread, NULL, run_thread, thread) == 0)
        return thread;
    free(thread);
    return NULL;
}

void reef_thread_exit(void)
{
    REQUIRE(!irq_is_active(), "reef_thread_exit in an interrupt handler");
    end_thread();
    pthread_exit(NULL);
}

void reef_thread_join(reef_thread *thread)
{
    wait_for_end(thread, CALLER);
    pthread_join(thread->context.thread, NULL);
    free(thread);
}
