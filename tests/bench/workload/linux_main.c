/* Runs the same workload on Linux, for uftrace. */
#include <pthread.h>

#include "workload.h"

static void *worker(void *work)
{
    run_workload(work);
    return NULL;
}

int main(void)
{
    static struct work works[THREADS];
    pthread_t threads[THREADS];
    for (unsigned i = 0; i < THREADS; i++) {
        works[i].random = i + 1;
        pthread_create(&threads[i], NULL, worker, &works[i]);
    }
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
