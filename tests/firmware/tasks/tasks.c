/* A random set of periodic tasks that share mutexes and cores, from -DSEED. Each prints how many
 * jobs it had, and its longest response by its own clock. */
#include "../scenario.h"

#ifndef SEED
#define SEED 1
#endif

enum {
    TASKS = 6,
    MUTEXES = 3,
    RUN_US = 40000,
};

struct task {
    uint32_t random, period_us, jobs, longest_ns;
};

static reef_mutex mutexes[MUTEXES];
static uint64_t start_ns;

RTS_NO_PROBE static uint32_t below(uint32_t *state, uint32_t limit)
{
    *state = *state * 1664525 + 1013904223;
    return (*state >> 8) % limit;
}

WHOLE static void compute(uint32_t *random)
{
    SPIN(2 + below(random, 40000));
}

/* Mutexes are taken in rising order, so nothing deadlocks. */
WHOLE static void work(uint32_t *random, unsigned first_mutex)
{
    unsigned mutex = first_mutex + below(random, MUTEXES + 1);
    compute(random);
    if (mutex < MUTEXES) {
        reef_mutex_lock(&mutexes[mutex]);
        work(random, mutex + 1);
        reef_mutex_unlock(&mutexes[mutex]);
    } else if (below(random, 4) == 0) {
        unsigned previous = reef_irq_mask();
        compute(random);
        reef_irq_restore(previous);
    }
}

RTS_NO_PROBE static void run_task(void *argument)
{
    struct task *task = argument;
    for (uint64_t due_us = task->period_us; due_us < RUN_US; due_us += task->period_us) {
        uint64_t due_ns = start_ns + due_us * NS_PER_US;
        reef_sleep_until(due_ns);
        work(&task->random, 0);
        uint32_t response_ns = (uint32_t)(reef_now_ns() - due_ns);
        task->longest_ns = response_ns > task->longest_ns ? response_ns : task->longest_ns;
        task->jobs++;
    }
}

WHOLE static void interrupt(void *unused)
{
    (void)unused;
    SPIN(3000);
}

RTS_NO_PROBE int main(void)
{
    static struct task tasks[TASKS];
    reef_thread *threads[TASKS];
    uint32_t random = SEED;
    for (unsigned i = 0; i < MUTEXES; i++)
        reef_mutex_init(&mutexes[i], "shared", below(&random, 2));
    reef_timer_start("device", (200 + below(&random, 500)) * NS_PER_US, interrupt, NULL);
    start_ns = reef_now_ns();
    for (unsigned i = 0; i < TASKS; i++) {
        const char name[] = {'t', (char)('0' + i), 0};
        tasks[i].period_us = 500 + below(&random, 2000);
        tasks[i].random = random;
        int priority = 1 + (int)below(&random, 12);
        threads[i] = reef_thread_start(name, run_task, &tasks[i], priority,
                                       below(&random, 1U << reef_core_count()));
    }
    for (unsigned i = 0; i < TASKS; i++)
        reef_thread_join(threads[i]);
    for (unsigned i = 0; i < TASKS; i++)
        printf("%lu %lu\n", tasks[i].jobs, tasks[i].longest_ns);
    return 0;
}
