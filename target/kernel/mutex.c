/* Mutexes. Unlocking hands one straight to its most urgent waiter. With inheritance the owner runs
 * at that waiter's priority, through any chain of mutexes. */
#include "kernel.h"

static int due_priority(const reef_thread *thread)
{
    int priority = thread->base_priority;
    for (const reef_mutex *held = thread->held_mutexes; held; held = held->next_held) {
        const reef_thread *waiter = held->waiters.first;
        if (held->inherit_priority && waiter && waiter->priority > priority)
            priority = waiter->priority;
    }
    return priority;
}

static void update_priority(reef_thread *thread)
{
    while (thread && due_priority(thread) != thread->priority) {
        sched_set_priority(thread, due_priority(thread));
        thread = thread->awaited_mutex ? thread->awaited_mutex->owner : NULL;
    }
}

void mutex_update_owner(reef_mutex *mutex)
{
    update_priority(mutex->owner);
}

static void give(reef_mutex *mutex, reef_thread *thread)
{
    mutex->owner = thread;
    mutex->next_held = thread->held_mutexes;
    thread->held_mutexes = mutex;
    thread->awaited_mutex = NULL;
}

void reef_mutex_init(reef_mutex *mutex, const char *name, bool inherit_priority)
{
    *mutex = (reef_mutex){.inherit_priority = inherit_priority};
    rts_hook_object_create(&mutex->traced, name,
                           inherit_priority ? RTS_INHERITING_MUTEX : RTS_MUTEX);
}

static bool lock(reef_mutex *mutex, uint64_t deadline_ns, const void *caller)
{
    unsigned previous_mask = sched_lock();
    reef_thread *self = this_thread();
    if (irq_is_active())
        reef_fault((uintptr_t)caller, "an interrupt handler tried to lock a mutex");
    if (mutex->owner == self)
        reef_fault((uintptr_t)caller, "a thread locked a mutex that it already holds");
    if (mutex->owner) {
        self->awaited_mutex = mutex;
        wait_for_object(&mutex->waiters, &mutex->traced, deadline_ns, caller);
        self->awaited_mutex = NULL;
    } else {
        give(mutex, self);
        rts_hook_take(&mutex->traced, NULL, caller);
    }
    bool is_locked = mutex->owner == self;
    sched_unlock(previous_mask);
    return is_locked;
}

void reef_mutex_lock(reef_mutex *mutex)
{
    lock(mutex, REEF_FOREVER, CALLER);
}

bool reef_mutex_lock_until(reef_mutex *mutex, uint64_t deadline_ns)
{
    return lock(mutex, deadline_ns, CALLER);
}

void reef_mutex_unlock(reef_mutex *mutex)
{
    unsigned previous_mask = sched_lock();
    reef_thread *self = this_thread();
    REQUIRE(mutex->owner == self, "a thread unlocked a mutex that it does not hold");
    reef_mutex **link = &self->held_mutexes;
    while (*link != mutex)
        link = &(*link)->next_held;
    *link = mutex->next_held;
    mutex->owner = NULL;
    rts_hook_release(&mutex->traced);
    update_priority(self);

    reef_thread *heir = wait_wake_first(&mutex->waiters);
    if (heir) {
        give(mutex, heir);
        rts_hook_take(&mutex->traced, &heir->traced, heir->wait_caller);
    }
    sched_unlock(previous_mask);
}
