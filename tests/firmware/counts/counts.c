/* Calls whose numbers follow from arithmetic. */
#include <setjmp.h>

#include "../scenario.h"

#ifndef ROUNDS
#define ROUNDS 1000
#endif

WHOLE static void leaf(void)
{
    __asm__ volatile("nop\n\tnop");
}

WHOLE static void middle(void)
{
    leaf();
    leaf();
    __asm__ volatile("nop");
}

WHOLE static void call_rounds(void *unused)
{
    (void)unused;
    for (unsigned i = 0; i < ROUNDS; i++) {
        middle();
        leaf();
    }
}

SCENARIO_FUNCTION(four_busy_cores)
{
    run_threads(call_rounds, 4, true);
}

WHOLE static unsigned fibonacci(unsigned n)
{
    volatile unsigned sum = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    return sum;
}

static bool is_odd(unsigned n);

WHOLE static bool is_even(unsigned n)
{
    volatile bool answer = n == 0 || is_odd(n - 1);
    return answer;
}

WHOLE static bool is_odd(unsigned n)
{
    volatile bool answer = n != 0 && is_even(n - 1);
    return answer;
}

WHOLE static void recurse(void *unused)
{
    (void)unused;
    assert(fibonacci(20) == 6765 && is_even(200));
}

SCENARIO_FUNCTION(recursion)
{
    run_threads(recurse, 4, true);
}

WHOLE static void recurse_deeply(void *unused)
{
    (void)unused;
    assert(is_even(5000));
}

SCENARIO_FUNCTION(deep_recursion)
{
    reef_thread_join(reef_thread_start_with_stack("deep", recurse_deeply, NULL, 8, 0, 256 * 1024));
}

WHOLE static void hop(unsigned core)
{
    reef_set_core_mask(1U << core % reef_core_count());
    assert(reef_core() == core % reef_core_count());
    middle();
}

WHOLE static void wander(void *number)
{
    for (unsigned i = 1; i <= 100; i++)
        hop((unsigned)number + i);
}

SCENARIO_FUNCTION(migration)
{
    run_threads(wander, 6, true);
}

SCENARIO_FUNCTION(more_threads_than_cores)
{
    run_threads(call_rounds, 7, false);
}

WHOLE static void leave_early(void)
{
    reef_thread_exit();
}

WHOLE static void live_briefly(void *number)
{
    for (unsigned i = 0; i <= (unsigned)number; i++)
        leaf();
    if ((unsigned)number % 2)
        leave_early();
}

SCENARIO_FUNCTION(reused_memory)
{
    static reef_thread *earlier[200];
    unsigned reuses = 0;
    for (unsigned i = 0; i < 200; i++) {
        char name[16];
        snprintf(name, sizeof name, "brief%u", i);
        reef_thread *thread = reef_thread_start(name, live_briefly, (void *)i, 8, 0);
        unsigned same = 0;
        while (same < i && earlier[same] != thread)
            same++;
        reuses += same < i;
        earlier[i] = thread;
        reef_thread_join(thread);
    }
    assert(reuses > 100);
}

WHOLE static void call_masked(void *unused)
{
    unsigned previous = reef_irq_mask();
    call_rounds(unused);
    reef_irq_restore(previous);
}

SCENARIO_FUNCTION(masked_calls)
{
    run_threads(call_masked, 2, true);
}

static volatile unsigned storms;

/* Many ringfuls at a time, and often in the middle of a drain. */
WHOLE static void storm(void *unused)
{
    if (storms < 20) {
        call_rounds(unused);
        storms++;
    }
}

WHOLE static void background(void)
{
    __asm__ volatile("nop\n\tnop");
}

SCENARIO_FUNCTION(calls_in_a_handler)
{
    unsigned calls = 0;
    reef_timer_start("storm", ROUNDS * 700 + 7777, storm, NULL);
    for (; storms < 20; calls++)
        background();
    printf("%u\n", calls);
}

static jmp_buf landing;

WHOLE static void dive(unsigned depth)
{
    if (depth == 0)
        longjmp(landing, 1);
    if (depth < 100)
        dive(depth - 1);
    __asm__ volatile("nop");
}

WHOLE static void jump_and_go_on(void)
{
    if (setjmp(landing) == 0)
        dive(4);
    leaf();
    __asm__ volatile("nop");
}

SCENARIO_FUNCTION(long_jumps)
{
    for (unsigned i = 0; i < 10; i++)
        jump_and_go_on();
}

WHOLE static void call_for_ever(void *unused)
{
    for (;;) {
        call_rounds(unused);
        sleep_ns(NS_PER_MS);
    }
}

SCENARIO_FUNCTION(endless)
{
    puts("running");
    run_threads(call_for_ever, 4, true);
}

SCENARIO_MAIN
