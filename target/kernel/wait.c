/* Blocking: on a list of waiters, until a time, or both. */
#include "kernel.h"

static void time_out(struct alarm *alarm)
{
    reef_thread *thread = CONTAINER_OF(alarm, reef_thread, timeout);
    reef_mutex *mutex = thread->awaited_mutex;
    thread->has_timed_out = true;
    thread->awaited_mutex = NULL;
    if (thread->list)
        list_remove(thread);
    if (mutex)
        mutex_update_owner(mutex);
    sched_wake(thread, RTS_WAKE_TIME);
}

static void require_thread(const void *caller)
{
    if (irq_is_active())
        reef_fault((uintptr_t)caller, "an interrupt handler tried to wait");
}

bool wait_until(struct reef_thread_list *list, uint64_t deadline_ticks, const void *caller)
{
    require_thread(caller);
    reef_thread *self = this_thread();
    self->state = THREAD_BLOCKED;
    self->has_timed_out = false;
    self->wait_caller = caller;
    if (list)
        list_add_behind_equals(list, self);
    if (self->awaited_mutex)
        mutex_update_owner(self->awaited_mutex);
    if (deadline_ticks != REEF_FOREVER) {
        self->timeout.ring = time_out;
        alarm_set(&self->timeout, deadline_ticks);
    }
    sched_leave_core(list ? RTS_WAITS : RTS_SLEEPS);
    return !self->has_timed_out;
}

bool wait_for_object(struct reef_thread_list *list, struct rts_object *object, uint64_t deadline_ns,
                     const void *caller)
{
    uint64_t deadline_ticks = clock_ticks_from_ns(deadline_ns);
    if (deadline_ticks <= arch_clock())
        return false;
    const reef_mutex *mutex = this_thread()->awaited_mutex;
    rts_hook_wait(object, mutex ? &mutex->owner->traced : NULL, caller);
    if (wait_until(list, deadline_ticks, caller))
        return true;
    rts_hook_timeout(object);
    return false;
}

reef_thread *wait_wake_first(struct reef_thread_list *list)
{
    reef_thread *thread = list->first;
    if (thread) {
        list_remove(thread);
        alarm_cancel(&thread->timeout);
        sched_wake(thread, RTS_WAKE_EVENT);
    }
    return thread;
}

void wait_for_end(reef_thread *thread, const void *caller)
{
    if (!thread || thread == this_thread())
        reef_fault((uintptr_t)caller, "a thread joined itself, or NULL");
    unsigned previous_mask = sched_lock();
    if (thread->state != THREAD_ENDED)
        wait_until(&thread->joiners, REEF_FOREVER, caller);
    sched_unlock(previous_mask);
}

void reef_sleep_until(uint64_t ns)
{
    uint64_t due = clock_ticks_from_ns(ns);
    unsigned previous_mask = sched_lock();
    require_thread(CALLER);
    rts_hook_sleep(due, CALLER);
    if (due > arch_clock())
        wait_until(NULL, due, CALLER);
    sched_unlock(previous_mask);
}
