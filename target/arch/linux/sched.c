/* Linux chooses who runs. Priorities only order the waiters of an object. */
#include <errno.h>
#include <sched.h>

#include "kernel.h"

static pthread_mutex_t kernel_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

unsigned sched_lock(void)
{
    if (!this_thread())
        reef_fault((uintptr_t)CALLER, "a thread that reef has not started calls it");
    pthread_mutex_lock(&kernel_lock);
    return 0;
}

void sched_unlock(unsigned previous_mask)
{
    (void)previous_mask;
    pthread_mutex_unlock(&kernel_lock);
}

/* A thread minds its own timeout, the only alarm that there is. */
void alarm_set(struct alarm *alarm, uint64_t due)
{
    alarm->due = due;
    alarm->link = &alarm->next;
}

void alarm_cancel(struct alarm *alarm)
{
    alarm->link = NULL;
}

void sched_wake(reef_thread *thread, enum rts_wake_cause cause)
{
    thread->state = THREAD_RUNNABLE;
    rts_hook_wake(&thread->traced, cause);
    if (thread != this_thread())
        sem_post(&thread->context.woken);
}

/* A post may be left over from a wake-up that came as the timeout did. */
void sched_leave_core(enum rts_switch_reason reason)
{
    reef_thread *self = this_thread();
    int own_errno = errno;
    while (self->state == THREAD_BLOCKED) {
        uint64_t due = self->timeout.link ? self->timeout.due : INT64_MAX;
        struct timespec time = arch_time_of(due);
        sched_unlock(0);
        rts_hook_idle(reason);
        sem_clockwait(&self->context.woken, CLOCK_MONOTONIC, &time);
        rts_hook_switch(&self->traced, RTS_YIELDED);
        sched_lock();
        if (self->state == THREAD_BLOCKED && arch_clock() >= due) {
            alarm_cancel(&self->timeout);
            self->timeout.ring(&self->timeout);
        }
    }
    errno = own_errno;
}

void sched_set_priority(reef_thread *thread, int priority)
{
    struct reef_thread_list *list = thread->list;
    if (list)
        list_remove(thread);
    thread->priority = priority;
    if (list)
        list_add_behind_equals(list, thread);
}

void reef_yield(void)
{
    sched_yield();
}

void reef_set_core_mask(unsigned core_mask)
{
    REQUIRE(core_mask == 0 || core_mask & ALL_CORES, "the core mask names none of the %u cores",
            REEF_CORES);
    this_thread()->core_mask = core_mask ? core_mask & ALL_CORES : ALL_CORES;
    arch_use_cores(this_thread()->core_mask);
}
