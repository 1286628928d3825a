/* A timer is a thread, and masking is one lock that every handler holds while it runs. */
#include <stdlib.h>

#include "kernel.h"

struct timer {
    uint64_t due, period_ns;
    void (*handler)(void *);
    void *arg;
    uint32_t number;
    struct rts_irq traced;
};

static pthread_mutex_t masking = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

unsigned reef_irq_mask(void)
{
    pthread_mutex_lock(&masking);
    return 0;
}

void reef_irq_restore(unsigned previous)
{
    (void)previous;
    pthread_mutex_unlock(&masking);
}

bool irq_is_active(void)
{
    return this_thread()->context.is_in_handler;
}

static void run_timer(void *argument)
{
    struct timer *timer = argument;
    this_thread()->context.is_in_handler = true;
    /* It then has no jobs. */
    rts_job_end();
    for (;;) {
        struct timespec due = arch_time_of(timer->due);
        if (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) != 0)
            continue;
        unsigned previous = reef_irq_mask();
        uint64_t missed = (arch_clock() - timer->due) / timer->period_ns;
        rts_hook_irq_enter(timer->number, NULL);
        rts_hook_irq_due(timer->due);
        timer->handler(timer->arg);
        rts_hook_irq_exit();
        reef_irq_restore(previous);
        timer->due += (missed + 1) * timer->period_ns;
    }
}

void reef_timer_start_with_urgency(const char *name, uint64_t period_ns, void (*handler)(void *),
                                   void *arg, enum reef_urgency urgency)
{
    static uint32_t next_number = REEF_IRQS;
    REQUIRE_TIMER(name, period_ns, urgency);
    struct timer *timer = malloc(sizeof *timer);
    REQUIRE(timer, "no memory for timer %s", name);
    *timer = (struct timer){arch_clock() + period_ns, period_ns, handler, arg,
                            .number = __atomic_fetch_add(&next_number, 1, __ATOMIC_RELAXED)};
    rts_hook_irq_name(&timer->traced, timer->number, name);
    REQUIRE(reef_thread_start("reef_timer", run_timer, timer, REEF_MAX_PRIORITY, 1U << reef_core()),
            "no memory for timer %s", name);
}
