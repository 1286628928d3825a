/* Counting semaphores. A post goes straight to the most urgent waiter. */
#include "kernel.h"

void reef_sem_init(reef_sem *sem, const char *name, unsigned count)
{
    *sem = (reef_sem){.count = count};
    rts_hook_object_create(&sem->traced, name, RTS_SEMAPHORE);
}

static bool take(reef_sem *sem, uint64_t deadline_ns, const void *caller)
{
    unsigned previous_mask = sched_lock();
    bool is_taken = sem->count > 0;
    if (is_taken) {
        sem->count--;
        rts_hook_take(&sem->traced, NULL, caller);
    } else {
        is_taken = wait_for_object(&sem->waiters, &sem->traced, deadline_ns, caller);
    }
    sched_unlock(previous_mask);
    return is_taken;
}

void reef_sem_wait(reef_sem *sem)
{
    take(sem, REEF_FOREVER, CALLER);
}

bool reef_sem_wait_until(reef_sem *sem, uint64_t deadline_ns)
{
    return take(sem, deadline_ns, CALLER);
}

void reef_sem_post(reef_sem *sem)
{
    unsigned previous_mask = sched_lock();
    rts_hook_release(&sem->traced);
    reef_thread *waiter = wait_wake_first(&sem->waiters);
    if (waiter)
        rts_hook_take(&sem->traced, &waiter->traced, waiter->wait_caller);
    else
        sem->count++;
    sched_unlock(previous_mask);
}
