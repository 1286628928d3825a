/* The thread `control` has a job of 100 us every 10 ms. Each scenario makes the fifth late, for one
 * reason that takes 2 ms, with one core busy at a time. */
#include "../scenario.h"

#ifndef INHERITS
#define INHERITS false
#endif
#ifndef JOBS
#define JOBS 100000
#endif

enum {
    PLANTED = 2000000,
    FIFTH_US = 50000,
};

static reef_mutex outer, inner;
static uint64_t start_ns;
static void (*job_step)(unsigned number);

RTS_NO_PROBE static void sleep_until_us(uint64_t us)
{
    reef_sleep_until(start_ns + us * NS_PER_US);
}

WHOLE static void steer(void)
{
    SPIN(100000);
}

WHOLE static void planted(void)
{
    SPIN(PLANTED);
}

WHOLE static void control(void *unused)
{
    (void)unused;
    for (unsigned number = 1; number <= 10; number++) {
        sleep_until_us(number * 10000);
        if (job_step)
            job_step(number);
        steer();
    }
    __asm__ volatile("nop");
}

RTS_NO_PROBE static void run_control(void (*step)(unsigned))
{
    job_step = step;
    reef_thread_join(reef_thread_start("control", control, NULL, 20, 1));
}

WHOLE static void use_outer(unsigned number)
{
    (void)number;
    reef_mutex_lock(&outer);
    reef_mutex_unlock(&outer);
    __asm__ volatile("nop");
}

/* It has 30 us left to run at the fifth release. */
WHOLE static void hold(void *mutex)
{
    sleep_until_us(FIFTH_US - 100);
    reef_mutex_lock(mutex);
    SPIN(130000);
    reef_mutex_unlock(mutex);
    __asm__ volatile("nop");
}

WHOLE static void hog(void *due_us)
{
    sleep_until_us((uintptr_t)due_us);
    planted();
    __asm__ volatile("nop");
}

SCENARIO_FUNCTION(inversion)
{
    reef_thread_start("low", hold, &outer, 4, 1);
    reef_thread_start("middle", hog, (void *)FIFTH_US, 10, 1);
    run_control(use_outer);
}

WHOLE static void hold_both(void *unused)
{
    (void)unused;
    sleep_until_us(FIFTH_US - 300);
    reef_mutex_lock(&outer);
    sleep_until_us(FIFTH_US - 100);
    reef_mutex_lock(&inner);
    reef_mutex_unlock(&inner);
    reef_mutex_unlock(&outer);
    __asm__ volatile("nop");
}

WHOLE static void hold_long(void *unused)
{
    (void)unused;
    sleep_until_us(FIFTH_US - 200);
    reef_mutex_lock(&inner);
    sleep_until_us(FIFTH_US + 20);
    planted();
    reef_mutex_unlock(&inner);
    __asm__ volatile("nop");
}

SCENARIO_FUNCTION(chain)
{
    reef_thread_start("relay", hold_both, NULL, 8, 2);
    reef_thread_start("far", hold_long, NULL, 8, 1U << 2 % reef_core_count());
    run_control(use_outer);
}

static volatile unsigned bursts;

WHOLE static void storm(void *unused)
{
    (void)unused;
    if (bursts > 0) {
        bursts--;
        SPIN(PLANTED / 10);
    }
}

WHOLE static void raise_storm(unsigned number)
{
    for (bursts = number == 5 ? 10 : 0; bursts > 0;)
        continue;
}

SCENARIO_FUNCTION(interrupt_storm)
{
    reef_timer_start("storm", 250 * NS_PER_US, storm, NULL);
    run_control(raise_storm);
}

WHOLE static void mask_long(void *unused)
{
    (void)unused;
    sleep_until_us(FIFTH_US - 100);
    while (reef_now_ns() < start_ns + (FIFTH_US - 2) * NS_PER_US)
        continue;
    unsigned previous = reef_irq_mask();
    planted();
    reef_irq_restore(previous);
    __asm__ volatile("nop");
}

SCENARIO_FUNCTION(masked_section)
{
    reef_thread_start("driver", mask_long, NULL, 4, 1);
    run_control(NULL);
}

WHOLE static void sometimes(unsigned number)
{
    if (number == 5)
        planted();
    __asm__ volatile("nop");
}

SCENARIO_FUNCTION(slow_path)
{
    run_control(sometimes);
}

SCENARIO_FUNCTION(overload)
{
    reef_thread_start("urgent", hog, (void *)(FIFTH_US + 20), 25, 1);
    run_control(NULL);
}

WHOLE static void tiny(void)
{
    __asm__ volatile("nop\n\tnop");
}

WHOLE static void call_often(unsigned number)
{
    for (unsigned i = 0; number == 5 && i < 20000; i++)
        tiny();
}

SCENARIO_FUNCTION(probes_cost)
{
    run_control(call_often);
}

WHOLE static void spin_for_ever(void *unused)
{
    (void)unused;
    for (;;)
        planted();
}

SCENARIO_FUNCTION(busy_neighbours)
{
    for (unsigned core = 1; core < reef_core_count(); core++)
        reef_thread_start("neighbour", spin_for_ever, NULL, 8, 1U << core);
    run_control(NULL);
}

WHOLE static void take_in_reverse(void *unused)
{
    (void)unused;
    sleep_until_us(FIFTH_US - 100);
    reef_mutex_lock(&inner);
    sleep_until_us(FIFTH_US + 1000);
    reef_mutex_lock(&outer);
    __asm__ volatile("nop");
}

WHOLE static void take_both(unsigned number)
{
    (void)number;
    reef_mutex_lock(&outer);
    reef_mutex_lock(&inner);
    reef_mutex_unlock(&inner);
    reef_mutex_unlock(&outer);
    __asm__ volatile("nop");
}

SCENARIO_FUNCTION(deadlock)
{
    job_step = take_both;
    reef_thread_start("other", take_in_reverse, NULL, 8, 2);
    reef_thread_start("control", control, NULL, 20, 1);
    sleep_until_us(80000);
}

WHOLE static void hurry(void *unused)
{
    (void)unused;
    rts_set_deadline_us(50);
    for (unsigned number = 1; number <= JOBS; number++) {
        sleep_until_us(number * 100);
        use_outer(number);
        SPIN(2000);
    }
}

WHOLE static void hold_once(void *unused)
{
    (void)unused;
    sleep_until_us(JOBS / 10 * 700 - 10);
    reef_mutex_lock(&outer);
    SPIN(70000);
    reef_mutex_unlock(&outer);
    __asm__ volatile("nop");
}

SCENARIO_FUNCTION(one_rare_miss)
{
    reef_thread_start("low", hold_once, NULL, 4, 1);
    reef_thread_join(reef_thread_start("control", hurry, NULL, 20, 1));
}

static reef_sem work;

WHOLE static void consume(void *unused)
{
    (void)unused;
    for (unsigned i = 0; i < 3; i++) {
        reef_sem_wait(&work);
        steer();
    }
    __asm__ volatile("nop");
}

SCENARIO_FUNCTION(backlog)
{
    reef_sem_init(&work, "work", 0);
    reef_thread *consumer = reef_thread_start("consumer", consume, NULL, 8, 1);
    sleep_until_us(1200);
    for (unsigned i = 0; i < 3; i++)
        reef_sem_post(&work);
    reef_thread_join(consumer);
}

SCENARIO_FUNCTION(own_marks)
{
    rts_set_deadline_us(1500);
    for (int i = 1; i <= 3; i++) {
        rts_job_begin();
        rts_span_begin("<steering>");
        steer();
        rts_span_end("<steering>");
        sleep_ns(i * 600 * NS_PER_US);
        rts_value("angle", 10 - 10 * i);
        rts_job_end();
        sleep_ns(NS_PER_MS);
    }
    rts_message("done\033[2J");
}

RTS_NO_PROBE int main(void)
{
    reef_mutex_init(&outer, "outer", INHERITS);
    reef_mutex_init(&inner, "inner", INHERITS);
    start_ns = reef_now_ns();
    SCENARIO();
    return 0;
}
