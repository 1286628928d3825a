/* Uses each of reef's objects in a way that does not rest on priorities. */
#include <stdio.h>

#include "reef.h"

static reef_mutex guard;
static reef_queue numbers;
static reef_sem never;
static int sum, guarded;
static volatile int ticks;
static bool has_missed_mutex;

static void add_guarded(void *unused)
{
    (void)unused;
    for (int i = 0; i < 1000; i++) {
        reef_mutex_lock(&guard);
        int before = guarded;
        reef_yield();
        guarded = before + 1;
        reef_mutex_unlock(&guard);
    }
}

static void consume(void *unused)
{
    (void)unused;
    for (int i = 0, number; i < 1000; i++) {
        reef_queue_receive(&numbers, &number);
        rts_span_begin("pass");
        sum += number;
        rts_span_end("pass");
    }
}

static void periodic(void *unused)
{
    (void)unused;
    has_missed_mutex = !reef_mutex_lock_until(&guard, reef_now_ns() + 1000000);
    for (int i = 0; i < 20; i++)
        reef_sleep_until(reef_now_ns() + 500000);
}

static void tick(void *unused)
{
    (void)unused;
    ticks++;
}

static int ticks_while_masked(void)
{
    reef_timer_start("tick", 200000, tick, NULL);
    while (ticks == 0)
        reef_yield();
    unsigned previous = reef_irq_mask();
    int before = ticks;
    for (uint64_t end = reef_now_ns() + 3000000; reef_now_ns() < end;)
        continue;
    int during = ticks - before;
    reef_irq_restore(previous);
    return during;
}

int main(void)
{
    static int storage[4];
    reef_thread *threads[5];
    reef_mutex_init(&guard, "guard", true);
    reef_sem_init(&never, "never", 0);
    reef_queue_init(&numbers, "numbers", storage, sizeof *storage, 4);
    for (int i = 0; i < 5; i++)
        threads[i] = reef_thread_start("worker", i ? add_guarded : consume, NULL, 8, 0);
    for (int i = 0; i < 1000; i++)
        reef_queue_send(&numbers, &i);
    for (int i = 0; i < 5; i++)
        reef_thread_join(threads[i]);

    reef_mutex_lock(&guard);
    reef_thread_join(reef_thread_start("periodic", periodic, NULL, 20, 0));
    reef_mutex_unlock(&guard);
    bool has_missed_post = !reef_sem_wait_until(&never, reef_now_ns() + 1000000);
    printf("sum %d, guarded %d, timed out %d %d, masked %d\n", sum, guarded, has_missed_mutex,
           has_missed_post, ticks_while_masked());
    return 0;
}
