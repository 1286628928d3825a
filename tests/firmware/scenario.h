/* A test firmware holds several scenarios, and -DSCENARIO=name picks the one that main runs. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include <assert.h>
#include <stdio.h>

#include "reef.h"

#ifndef SCENARIO
#define SCENARIO reef_yield
#endif

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)

/* Stays a function of its own, whatever the optimiser could do. */
#define WHOLE __attribute__((noipa, used))
#define SCENARIO_FUNCTION(name) RTS_NO_PROBE __attribute__((unused)) static void name(void)

#define SCENARIO_MAIN           \
    RTS_NO_PROBE int main(void) \
    {                           \
        SCENARIO();             \
        return 0;               \
    }

/* Exactly that many instructions, if it is even, besides loading the count. */
#define SPIN(instructions)                                                        \
    do {                                                                          \
        unsigned rounds = (instructions) / 2;                                     \
        __asm__ volatile("1: subs %0, %0, #1\n\tbne 1b" : "+r"(rounds) : : "cc"); \
    } while (0)

RTS_NO_PROBE static inline void sleep_ns(uint64_t ns)
{
    reef_sleep_until(reef_now_ns() + ns);
}

/* Runs `count` threads to their end, each with its number. Pinned, thread n has core n. */
RTS_NO_PROBE static inline void run_threads(void (*entry)(void *), unsigned count, bool is_pinned)
{
    reef_thread *threads[16];
    for (unsigned i = 0; i < count; i++) {
        char name[] = "worker0";
        name[6] = (char)('0' + i);
        threads[i] = reef_thread_start(name, entry, (void *)i, 8,
                                       is_pinned ? 1U << i % reef_core_count() : 0);
    }
    for (unsigned i = 0; i < count; i++)
        reef_thread_join(threads[i]);
}

#endif
