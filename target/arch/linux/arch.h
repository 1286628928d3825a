/* What the kernel's shared files need, on Linux. The clock counts nanoseconds. */
#ifndef ARCH_H
#define ARCH_H

#include <pthread.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define NS_PER_SECOND 1000000000

struct arch_context {
    pthread_t thread;
    sem_t woken;
    bool is_in_handler;
};

struct arch_stack {
    size_t size;
};

extern _Thread_local struct reef_thread *arch_thread;

unsigned arch_core_number(void);
/* Confines the calling thread to the processors that stand for those cores. */
void arch_use_cores(unsigned core_mask);
/* Makes the calling thread that one. */
void arch_adopt(struct reef_thread *thread);

static inline struct reef_thread *arch_current_thread(void)
{
    return arch_thread;
}

static inline uint64_t arch_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec arch_time_of(uint64_t ticks)
{
    return (struct timespec){(time_t)(ticks / NS_PER_SECOND), (long)(ticks % NS_PER_SECOND)};
}

#endif
