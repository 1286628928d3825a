/* A test program holds several scenarios, and its first argument picks one. */
#ifndef PROGRAM_H
#define PROGRAM_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Stays a function of its own, whatever the optimiser could do. */
#ifdef __clang__
#define WHOLE __attribute__((noinline, used))
#else
#define WHOLE __attribute__((noipa, used))
#endif
/* Keeps a call before it from being a tail call, and a function from being empty. */
#define WORK() __asm__ volatile("nop\n\tnop\n\tnop\n\tnop" : : : "memory")

#define SCENARIO(name)                               \
    if (count > 1 && strcmp(words[1], #name) == 0) { \
        name();                                      \
        return 0;                                    \
    }

/* Without a call that a probe could see. */
__attribute__((always_inline)) static inline int64_t own_cpu_ns(void)
{
    struct timespec time = {0, 0};
    long number = 228;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"((long)CLOCK_THREAD_CPUTIME_ID), "S"(&time)
                     : "rcx", "r11", "memory");
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

#endif
