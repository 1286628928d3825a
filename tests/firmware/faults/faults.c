/* Ways to end badly. Each happens in the thread "culprit", after 100 calls of before_the_end. */
#include <stdlib.h>

#include "../scenario.h"

static int *volatile nowhere = (int *)0x24;

WHOLE static void before_the_end(void)
{
    __asm__ volatile("nop\n\tnop");
}

WHOLE static void bad_access(void)
{
    *nowhere = 1;
}

/* On mps2-an521 it is mapped, but no device answers. */
WHOLE static void bus_error(void)
{
    (void)*(volatile int *)0x5e000010;
}

WHOLE static void overflow(void)
{
    volatile char frame[200];
    frame[0] = 1;
    if (frame[0])
        overflow();
    frame[1] = 1;
}

/* It steps over any guard page. */
WHOLE static void huge_frame(void)
{
    volatile char frame[100000];
    frame[0] = 1;
    frame[0]++;
}

WHOLE static void failed_assertion(void)
{
    assert(nowhere == NULL);
}

WHOLE static void undefined_instruction(void)
{
    __builtin_trap();
}

static void sleep_in_handler(void *unused)
{
    (void)unused;
    sleep_ns(NS_PER_MS);
}

WHOLE static void handler_waits(void)
{
    reef_timer_start("sleeper", NS_PER_US, sleep_in_handler, NULL);
    SPIN(1000000);
}

WHOLE static void hang(void)
{
    reef_irq_mask();
    for (;;)
        __asm__ volatile("yield");
}

WHOLE static void exit_with_status(void)
{
    exit(3);
}

static void culprit(void *unused)
{
    (void)unused;
    for (unsigned i = 0; i < 100; i++)
        before_the_end();
    SCENARIO();
}

WHOLE static void keep_busy(void *unused)
{
    (void)unused;
    for (;;)
        SPIN(1000);
}

int main(void)
{
    reef_thread_start("bystander", keep_busy, NULL, 8, 1U << 2 % reef_core_count());
    reef_thread_join(reef_thread_start("culprit", culprit, NULL, 8, 2));
    return 0;
}
