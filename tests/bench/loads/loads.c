/* Loads of awkward shapes. SHAPE chooses one, and ROUNDS its length: about a call or a switch each.
 */
#include <stdlib.h>

#include "reef.h"

#define PROBED __attribute__((noipa))

#ifndef SHAPE
#define SHAPE switches
#define ROUNDS 1000
#endif

enum {
    CROWD = 1000,
    CROWD_STACK_BYTES = 4096,
    DEPTH = 10000,
    DEEP_STACK_BYTES = 512 * 1024,
    CONTENDERS = 8,
    MUTEXES = 200,
    PRIORITY = 8,
};

static volatile unsigned sink;
static reef_sem turns[2];
static reef_mutex mutexes[MUTEXES];

PROBED static void work(void)
{
    for (unsigned i = 0; i < 20; i++)
        sink = sink + i;
}

static void run_threads(void (*entry)(void *), unsigned count, size_t stack_bytes)
{
    static reef_thread *threads[CROWD];
    static unsigned numbers[CROWD];
    for (unsigned i = 0; i < count; i++) {
        numbers[i] = i;
        threads[i] = reef_thread_start_with_stack("worker", entry, &numbers[i],
                                                  PRIORITY + (int)i % 4, 0, stack_bytes);
    }
    for (unsigned i = 0; i < count; i++)
        reef_thread_join(threads[i]);
}

static void live_briefly(void *unused)
{
    (void)unused;
    for (unsigned i = 0; i < 10; i++) {
        work();
        reef_yield();
    }
}

/* A thousand at a time, and ever new ones. */
void threads(void)
{
    for (unsigned done = 0; done < ROUNDS; done += 100 * CROWD)
        run_threads(live_briefly, CROWD, CROWD_STACK_BYTES);
}

PROBED static void descend(unsigned levels)
{
    if (levels > 0)
        descend(levels - 1);
    sink = levels;
}

static void dive(void *unused)
{
    (void)unused;
    for (unsigned done = 0; done < ROUNDS; done += 2 * DEPTH) {
        descend(DEPTH);
        reef_sleep_until(reef_now_ns() + 1000);
    }
}

void recursion(void)
{
    run_threads(dive, 2, DEEP_STACK_BYTES);
}

static void take_turns(void *number)
{
    unsigned side = *(unsigned *)number;
    for (unsigned i = 0; i < ROUNDS / 8; i++) {
        reef_sem_wait(&turns[side]);
        work();
        reef_sem_post(&turns[!side]);
    }
}

void switches(void)
{
    reef_sem_init(&turns[0], "ping", 1);
    reef_sem_init(&turns[1], "pong", 0);
    run_threads(take_turns, 2, REEF_DEFAULT_STACK_BYTES);
}

static void contend(void *number)
{
    unsigned random = *(unsigned *)number;
    for (unsigned i = 0; i < ROUNDS / 16 / CONTENDERS; i++) {
        random = random * 1664525 + 1013904223;
        reef_mutex *inner = &mutexes[1 + (random >> 8) % (MUTEXES - 1)];
        reef_mutex_lock(&mutexes[0]);
        reef_mutex_lock(inner);
        void *volatile block = malloc(random >> 24);
        work();
        free(block);
        reef_sleep_until(reef_now_ns() + 2000);
        reef_mutex_unlock(inner);
        reef_mutex_unlock(&mutexes[0]);
    }
}

void locks(void)
{
    for (unsigned i = 0; i < MUTEXES; i++)
        reef_mutex_init(&mutexes[i], "bus", i % 2);
    run_threads(contend, CONTENDERS, REEF_DEFAULT_STACK_BYTES);
}

int main(void)
{
    SHAPE();
    return 0;
}
