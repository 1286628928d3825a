/* Runs the workload on reef, and prints its calls and its time in nanoseconds. */
#include <stdio.h>

#include "reef.h"
#include "workload.h"

static void worker(void *work)
{
    run_workload(work);
}

int main(void)
{
    static struct work works[THREADS];
    reef_thread *threads[THREADS];
    unsigned long calls = 0;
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
