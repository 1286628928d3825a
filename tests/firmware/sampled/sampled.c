/* Work whose shares are known, for the sampler. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../scenario.h"

#ifndef ROUNDS
#define ROUNDS 2000
#endif

#if __ARM_ARCH_PROFILE == 'M'
#define ALL_INTERRUPTS "i"
#else
#define ALL_INTERRUPTS "if"
#endif

#define SHARE(name, instructions) \
    WHOLE static void name(void)  \
    {                             \
        SPIN(instructions);       \
    }

SHARE(most, 80000)
SHARE(eight, 8000)
SHARE(six, 6000)
SHARE(other_six, 6000)

WHOLE static void work(void *rounds)
{
    for (unsigned round = 0; round < (uintptr_t)rounds; round++) {
        most();
        eight();
        six();
        other_six();
    }
    __asm__ volatile("nop");
}

SCENARIO_FUNCTION(shares)
{
    work((void *)ROUNDS);
}

WHOLE static void work_a_quarter(void *unused)
{
    (void)unused;
    work((void *)(ROUNDS / 4));
    __asm__ volatile("nop");
}

SHARE(after_tick, 50000)

/* reef's tick comes an eighth into each millisecond. */
WHOLE static void follow_ticks(void *unused)
{
    (void)unused;
    for (;;) {
        reef_sleep_until((reef_now_ns() / NS_PER_MS + 1) * NS_PER_MS + NS_PER_MS / 8);
        after_tick();
    }
}

SCENARIO_FUNCTION(in_step)
{
    reef_thread_start("follower", follow_ticks, NULL, 20, 1);
    work((void *)ROUNDS);
}

/* The first core is lightly loaded beside three busy ones. */
SCENARIO_FUNCTION(four_cores)
{
    reef_thread *threads[3];
    reef_thread_start("follower", follow_ticks, NULL, 20, 1);
    for (unsigned i = 0; i < 3; i++)
        threads[i] = reef_thread_start("worker", work_a_quarter, NULL, 8, 2U << i);
    for (unsigned i = 0; i < 3; i++)
        reef_thread_join(threads[i]);
}

WHOLE static void handler(void *unused)
{
    (void)unused;
    eight();
    __asm__ volatile("nop");
}

SCENARIO_FUNCTION(masked)
{
    reef_timer_start("device", 100 * NS_PER_US, handler, NULL);
    for (unsigned round = 0; round < ROUNDS / 20; round++) {
        unsigned previous = reef_irq_mask();
        most();
        reef_irq_restore(previous);
        __asm__ volatile("cpsid " ALL_INTERRUPTS);
        SPIN(1000000);
        __asm__ volatile("cpsie " ALL_INTERRUPTS);
        work((void *)5);
    }
}

WHOLE static int compare(const void *first, const void *second)
{
    return strcmp(first, second);
}

WHOLE static size_t with_variable_frame(size_t count, double seed)
{
    char names[count][24];
    for (size_t i = 0; i < count; i++)
        snprintf(names[i], sizeof names[i], "%f", sin(seed * (double)i) * 1000);
    qsort(names, count, sizeof names[0], compare);
    return strlen(names[0]) + (size_t)strtod(names[count - 1], NULL);
}

WHOLE static size_t recurse(unsigned depth, unsigned round)
{
    volatile size_t sum =
        depth ? recurse(depth - 1, round) : with_variable_frame(4 + round % 8, round);
    return sum + 1;
}

WHOLE static void use_the_library(void *unused)
{
    (void)unused;
    for (unsigned round = 0; round < ROUNDS / 8; round++)
        recurse(round % 12, round);
    __asm__ volatile("nop");
}

SCENARIO_FUNCTION(library)
{
    run_threads(use_the_library, 2, false);
}

SCENARIO_MAIN
