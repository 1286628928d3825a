/* Work of a known number of instructions, each a nanosecond under QEMU. */
#include "../scenario.h"

WHOLE static void one_millisecond(void)
{
    SPIN(1000000);
}

WHOLE static void ten_microseconds(void)
{
    SPIN(10000);
}

/* Thread n runs for 10 * (n + 1) + 5 ms. */
WHOLE static void work(void *number)
{
    for (unsigned i = 0; i < 10 * ((unsigned)number + 1); i++)
        one_millisecond();
    for (unsigned i = 0; i < 500; i++)
        ten_microseconds();
}

SCENARIO_FUNCTION(busy_threads)
{
    run_threads(work, 4, true);
}

WHOLE static void victim(void *unused)
{
    (void)unused;
    SPIN(10000000);
}

WHOLE static void intrude(void *unused)
{
    (void)unused;
    for (unsigned i = 0; i < 5; i++) {
        sleep_ns(NS_PER_MS);
        one_millisecond();
    }
}

SCENARIO_FUNCTION(preemption)
{
    reef_thread *low = reef_thread_start("low", victim, NULL, 4, 1);
    reef_thread_join(reef_thread_start("high", intrude, NULL, 8, 1));
    reef_thread_join(low);
}

static volatile bool is_in_slow;
static volatile unsigned nested;

WHOLE static void slow_handler(void *unused)
{
    (void)unused;
    is_in_slow = true;
    SPIN(300000);
    is_in_slow = false;
}

WHOLE static void quick_handler(void *unused)
{
    (void)unused;
    nested += is_in_slow;
    SPIN(20000);
}

SCENARIO_FUNCTION(nested_interrupts)
{
    reef_timer_start_with_urgency("slow", NS_PER_MS, slow_handler, NULL, REEF_URGENCY_LOW);
    reef_timer_start_with_urgency("quick", 170 * NS_PER_US, quick_handler, NULL, REEF_URGENCY_HIGH);
    victim(NULL);
    assert(nested > 10);
}

static reef_sem doorbell;

WHOLE static void ring(void *unused)
{
    (void)unused;
    reef_sem_post(&doorbell);
}

WHOLE static void answer(void *unused)
{
    (void)unused;
    for (unsigned i = 0; i < 10; i++) {
        reef_sem_wait(&doorbell);
        one_millisecond();
    }
}

SCENARIO_FUNCTION(handler_wakes_thread)
{
    reef_sem_init(&doorbell, "doorbell", 0);
    reef_timer_start("bell", 5 * NS_PER_MS, ring, NULL);
    reef_thread_join(reef_thread_start("answerer", answer, NULL, 20, 1));
}

/* With interrupts masked and the tick's timer moved, so that nothing at all is recorded meanwhile.
 */
WHOLE static void hibernate(void)
{
    unsigned previous = reef_irq_mask();
    uint64_t due = reef_now_ns() + 20000 * NS_PER_MS;
    __asm__ volatile("mcrr p15, 3, %Q0, %R0, c14\n\tisb\n\twfi" : : "r"(due));
    assert(reef_now_ns() >= due);
    reef_irq_restore(previous);
}

WHOLE static void nap(void)
{
    sleep_ns(9000 * NS_PER_MS);
}

SCENARIO_FUNCTION(clock_wraps)
{
    hibernate();
    nap();
    one_millisecond();
}

SCENARIO_FUNCTION(mostly_idle)
{
    uint64_t start_ns = reef_now_ns();
    for (unsigned i = 1; i <= 10; i++) {
        one_millisecond();
        reef_sleep_until(start_ns + i * 10 * NS_PER_MS);
    }
}

/* Lengths that never lock to a tick of 1 us. */
WHOLE static void vary(unsigned instructions)
{
    SPIN(instructions);
}

WHOLE static void brief(void)
{
    SPIN(200);
}

SCENARIO_FUNCTION(shorter_than_a_tick)
{
    for (unsigned i = 0, random = 1; i < 50000; i++) {
        random = random * 1664525 + 1013904223;
        vary(2 + (random >> 22));
        brief();
    }
}

SCENARIO_MAIN
