/* Runs the subjects on every core, while a thread preempts them and a timer interrupts them. */
#include "../scenario.h"

#ifndef TINY_CALLS
#define TINY_CALLS 1000000
#endif

void run_5(void), run_20(void), run_100(void), run_1000(void), run_100000(void);
void call_tiny(unsigned calls);

static void interrupt(void *unused)
{
    (void)unused;
    SPIN(2000);
}

static void preempt(void *unused)
{
    (void)unused;
    for (;;) {
        sleep_ns(700 * NS_PER_US);
        SPIN(20000);
    }
}

WHOLE static void run_subjects(void *number)
{
    reef_timer_start("disturbance", 310 * NS_PER_US, interrupt, NULL);
    reef_thread_start("preempter", preempt, NULL, 20, 1U << (unsigned)number);
    for (unsigned i = 0, random = 1; i < 20000; i++) {
        /* So that nothing locks to the tick of a coarse clock. */
        random = random * 1664525 + 1013904223;
        for (unsigned steps = random >> 27; steps > 0; steps--)
            __asm__ volatile("nop");
        run_5();
        run_20();
        run_100();
        if (i % 10 == 0)
            run_1000();
        if (i % 1000 == 0)
            run_100000();
    }
    call_tiny(TINY_CALLS / reef_core_count());
}

int main(void)
{
    run_threads(run_subjects, reef_core_count(), true);
    return 0;
}
