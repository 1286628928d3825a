/* Periodic timers. The clock's interrupt only marks one as due; its handler runs in a software
 * interrupt of its urgency, so the tick and more urgent timers can interrupt it. */
#include <stdlib.h>

#include "kernel.h"

struct timer {
    struct alarm alarm;
    uint64_t period_ticks;
    void (*handler)(void *);
    void *arg;
    enum reef_urgency urgency;
    uint32_t irq_number;
    bool is_pending;
    uint64_t pending_since;
    struct timer *next_pending;
    struct rts_irq traced;
};

/* Each core touches only its own, with interrupts masked. */
static struct timer *pending[REEF_CORES][REEF_URGENCY_HIGH + 1];

static void make_pending(struct alarm *alarm)
{
    struct timer *timer = CONTAINER_OF(alarm, struct timer, alarm);
    if (!timer->is_pending) {
        struct timer **link = &pending[arch_core_number()][timer->urgency];
        while (*link)
            link = &(*link)->next_pending;
        *link = timer;
        timer->next_pending = NULL;
        timer->is_pending = true;
        timer->pending_since = alarm->due;
        board_irq_raise((enum reef_irq)(REEF_IRQ_LOW_TIMERS + timer->urgency),
                        1U << arch_core_number());
    }
    alarm_repeat(alarm, timer->period_ticks);
}

RTS_NO_PROBE void timer_handle_irq(enum reef_urgency urgency, const void *interrupted)
{
    struct timer **first = &pending[arch_core_number()][urgency];
    for (struct timer *timer = *first; timer; timer = *first) {
        *first = timer->next_pending;
        timer->is_pending = false;
        irq_run(timer->irq_number, interrupted, &timer->pending_since, timer->handler, timer->arg);
    }
}

void reef_timer_start_with_urgency(const char *name, uint64_t period_ns, void (*handler)(void *),
                                   void *arg, enum reef_urgency urgency)
{
    static uint32_t next_irq_number = REEF_IRQS;
    REQUIRE_TIMER(name, period_ns, urgency);
    struct timer *timer = malloc(sizeof *timer);
    REQUIRE(timer, "no memory for timer %s", name);
    *timer = (struct timer){
        .alarm.ring = make_pending,
        .period_ticks = clock_ticks_from_ns(period_ns),
        .handler = handler,
        .arg = arg,
        .urgency = urgency,
        .irq_number = __atomic_fetch_add(&next_irq_number, 1, __ATOMIC_RELAXED),
    };
    rts_hook_irq_name(&timer->traced, timer->irq_number, name);
    unsigned previous_mask = sched_lock();
    alarm_set(&timer->alarm, arch_clock() + timer->period_ticks);
    sched_unlock(previous_mask);
}
