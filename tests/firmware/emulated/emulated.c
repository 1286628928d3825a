/* What only the emulator can see. */
#include "../scenario.h"

/* It fills a line, so that the kernel has no variable there. */
static volatile unsigned neighbours[16] __attribute__((aligned(64)));
static volatile unsigned loners[4][16] __attribute__((aligned(64)));
static volatile unsigned large[64 * 1024] __attribute__((aligned(64)));

WHOLE static void count_up(void *number)
{
    for (unsigned i = 0; i < 100; i++) {
        neighbours[(unsigned)number]++;
        loners[(unsigned)number][0]++;
        sleep_ns(100 * NS_PER_US);
    }
}

SCENARIO_FUNCTION(false_sharing)
{
    run_threads(count_up, 4, true);
}

#define WALK(bytes)                                   \
    for (unsigned round = 0; round < 10; round++)     \
        for (unsigned i = 0; i < (bytes) / 4; i += 4) \
    (void)large[i]

WHOLE static void walk_4_kib(void)
{
    WALK(4 * 1024);
}

WHOLE static void walk_256_kib(void)
{
    WALK(256 * 1024);
}

SCENARIO_FUNCTION(walks)
{
    unsigned previous = reef_irq_mask();
    walk_256_kib();
    walk_4_kib();
    reef_irq_restore(previous);
}

WHOLE static void time_work(void *number)
{
    for (unsigned i = 0; i < 5; i++) {
        SPIN(700000);
        sleep_ns(((unsigned)number + 1) * 333 * NS_PER_US);
        printf("%u %llu\n", (unsigned)number, reef_now_ns());
    }
}

SCENARIO_FUNCTION(prints_times)
{
    run_threads(time_work, 6, false);
}

static volatile unsigned sink;

WHOLE static void rarely(void)
{
    sink = 1; /* 10 times */
}

WHOLE static void never(void)
{
    sink = 2; /* 0 times */
}

WHOLE static void decide(unsigned value)
{
    sink = value; /* 100 times */
    if (value % 10 == 0)
        rarely();
    if (value > 1000)
        never();
    sink = 3;
}

WHOLE static void first_mark(void)
{
    sink = 4;
}

WHOLE static void last_mark(void)
{
    sink = 5;
}

SCENARIO_FUNCTION(decisions)
{
    for (unsigned i = 0; i < 100; i++) {
        if (i == 30)
            first_mark();
        if (i == 50)
            last_mark();
        decide(i);
    }
}

SCENARIO_MAIN
