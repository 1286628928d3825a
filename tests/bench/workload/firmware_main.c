/* Runs the workload on reef, and prints its calls and its time in nanoseconds. */
#include <stdio.h>

#include "reef.h"
#include "workload.h"

static void worker(void *work)
{
    run_workload(work);
}

/* For rtscope explain: a job without calls, whose response is mostly its wait for a core. */
RTS_NO_PROBE static void watch(void *unused)
{
    (void)unused;
    for (;;)
        reef_sleep_until(reef_now_ns() + 10000000);
}

int main(void)
{
    static struct work works[THREADS];
    reef_thread *threads[THREADS];
    unsigned long calls = 0;
    reef_thread_start("watcher", watch, NULL, 8, 0);
    uint64_t start_ns = reef_now_ns();
    for (unsigned i = 0; i < THREADS; i++) {
        works[i].random = i + 1;
        threads[i] = reef_thread_start("worker", worker, &works[i], 8, 0);
    }
    for (unsigned i = 0; i < THREADS; i++) {
        reef_thread_join(threads[i]);
        calls += works[i].calls;
    }
    printf("%lu %llu\n", calls, (unsigned long long)(reef_now_ns() - start_ns));
    return 0;
}
