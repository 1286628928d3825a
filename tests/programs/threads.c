/* Threads that print their name and the CPU time that the kernel gives them. */
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "program.h"

enum {
    THREADS = 64,
    NS_PER_MS = 1000000,
};

static pthread_barrier_t start;
static int64_t cpu_ns[THREADS];

WHOLE static void leaf(void)
{
    WORK();
}

WHOLE static void spin(int64_t ns)
{
    for (int64_t end = own_cpu_ns() + ns; own_cpu_ns() < end;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}

WHOLE static void nap(void)
{
    usleep(20000);
    WORK();
}

WHOLE static void *worker(void *argument)
{
    int number = (int)(intptr_t)argument;
    char name[16];
    snprintf(name, sizeof name, "worker%d", number);
    pthread_setname_np(pthread_self(), name);
    pthread_barrier_wait(&start);
    for (int i = 0; i < 1000 * (number + 1); i++)
        leaf();
    nap();
    spin(15 * NS_PER_MS);
    cpu_ns[number] = own_cpu_ns();
    return NULL;
}

WHOLE static void many(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (intptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, worker, (void *)i);
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        printf("worker%d %ld\n", i, cpu_ns[i]);
    }
}

WHOLE static void *brief(void *argument)
{
    pthread_setname_np(pthread_self(), "brief");
    for (intptr_t i = 0; i < (intptr_t)argument; i++)
        leaf();
    return NULL;
}

/* The C library gives each the stack and thread pointer of the one before. */
WHOLE static void in_turn(void)
{
    for (intptr_t i = 1; i <= 300; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, brief, (void *)i);
        pthread_join(thread, NULL);
    }
}

WHOLE static void pinned(void)
{
    cpu_set_t set;
    sched_getaffinity(0, sizeof set, &set);
    int last = CPU_SETSIZE - 1;
    while (!CPU_ISSET(last, &set))
        last--;
    CPU_ZERO(&set);
    CPU_SET(last, &set);
    sched_setaffinity(0, sizeof set, &set);
    spin(60 * NS_PER_MS);
    nap();
    printf("%d\n", last);
}

int main(int count, char **words)
{
    SCENARIO(many)
    SCENARIO(in_turn)
    SCENARIO(pinned)
    return 1;
}
