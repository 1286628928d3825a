/* A board on a desk: it runs for ever, logs, hangs, faults and is reset. */
#include <stdlib.h>

#include "../scenario.h"

static reef_mutex bus;
static reef_sem never;

WHOLE static void tiny(void)
{
    __asm__ volatile("nop\n\tnop");
}

WHOLE static void filter(void)
{
    SPIN(20000);
    for (unsigned i = 0; i < 10; i++)
        tiny();
    __asm__ volatile("nop");
}

WHOLE static void sense(void *unused)
{
    (void)unused;
    for (;;) {
        filter();
        sleep_ns(10 * NS_PER_MS);
    }
}

static void chatter(void *unused)
{
    (void)unused;
}

SCENARIO_FUNCTION(endless)
{
    reef_thread_start("sensor", sense, NULL, 8, 2);
    for (unsigned second = 0;; second++) {
        printf("alive %u\n", second);
        sleep_ns(1000 * NS_PER_MS);
    }
}

SCENARIO_FUNCTION(noisy)
{
    reef_timer_start("chatter", 100 * NS_PER_US, chatter, NULL);
#ifdef QUIET
    rts_quieten_irq("chatter");
#endif
    reef_thread_start("sensor", sense, NULL, 8, 2);
    sleep_ns(995 * NS_PER_MS);
}

SCENARIO_FUNCTION(busy)
{
    for (unsigned i = 0; i < 2000; i++)
        filter();
}

WHOLE static void read_bus(void)
{
    reef_mutex_lock(&bus);
    __asm__ volatile("nop");
}

WHOLE static void want_bus(void *unused)
{
    (void)unused;
    read_bus();
    __asm__ volatile("nop");
}

WHOLE static void hold_bus(void *unused)
{
    (void)unused;
    read_bus();
    reef_sem_wait(&never);
    __asm__ volatile("nop");
}

static volatile bool is_device_ready;

WHOLE static void poll_device(void)
{
    while (!is_device_ready)
        continue;
}

WHOLE static void drive(void *should_mask)
{
    for (unsigned i = 0; i < 300; i++)
        filter();
    if (should_mask)
        reef_irq_mask();
    poll_device();
    __asm__ volatile("nop");
}

/* Long enough for the rings to be overwritten many times. */
RTS_NO_PROBE static void get_stuck(bool should_mask)
{
    reef_mutex_init(&bus, "bus", false);
    reef_sem_init(&never, "never", 0);
    reef_thread_start("holder", hold_bus, NULL, 9, 2);
    reef_thread_start("wanter", want_bus, NULL, 8, 2);
    reef_thread_start("driver", drive, (void *)should_mask, 8, reef_core_count() > 2 ? 4 : 2);
    sleep_ns(should_mask ? 30 * NS_PER_MS : 400 * NS_PER_MS);
}

SCENARIO_FUNCTION(stuck_then_fault)
{
    get_stuck(false);
    abort();
}

SCENARIO_FUNCTION(stuck_for_ever)
{
    get_stuck(true);
    puts("stuck");
    reef_sleep_until(REEF_FOREVER);
}

SCENARIO_FUNCTION(stuck_then_watchdog)
{
    const void *bytes;
    size_t size = rts_previous_flight(&bytes);
    if (size == 0) {
        get_stuck(true);
        reef_reset();
    }
    for (size_t i = 0; i < size; i++)
        printf("%02X", ((const uint8_t *)bytes)[i]);
}

SCENARIO_FUNCTION(freezes_twice)
{
    for (unsigned round = 1; round <= 2; round++) {
        for (unsigned i = 0; i < round; i++)
            filter();
        rts_freeze();
        sleep_ns(100 * NS_PER_MS);
    }
}

SCENARIO_MAIN
