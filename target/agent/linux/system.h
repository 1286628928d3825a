/* The kernel and the processor, without a C library: the program's own may not be ready, and must
 * not see its errno change. */
#ifndef RTS_LINUX_SYSTEM_H
#define RTS_LINUX_SYSTEM_H

#include <linux/futex.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>

/* Nothing is reached through a table of addresses, which the agent's copy cannot have. */
#pragma GCC visibility push(hidden)

#define RTS_INLINE static inline __attribute__((always_inline))
#define RTS_LIKELY(condition) __builtin_expect(!!(condition), 1)

RTS_INLINE long rts_system_call(long number, const long arguments[6])
{
    register long fourth __asm__("r10") = arguments[3];
    register long fifth __asm__("r8") = arguments[4];
    register long sixth __asm__("r9") = arguments[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(fourth),
                       "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
}

/* An error is its number, negated. */
#define RTS_SYSTEM(name, ...) rts_system_call(SYS_##name, (const long[6]){__VA_ARGS__})

RTS_INLINE uint64_t rts_ticks(void)
{
    return __builtin_ia32_rdtsc();
}

RTS_INLINE uint64_t rts_thread_pointer(void)
{
    return __builtin_ia32_rdfsbase64();
}

RTS_INLINE void rts_compiler_barrier(void)
{
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* One instruction, so no signal can come between. Without a lock: no other thread writes there. */
RTS_INLINE bool rts_swap_if(void *place, uint64_t expected, uint64_t value)
{
    bool is_swapped;
    __asm__ volatile("cmpxchg %3, %1"
                     : "=@ccz"(is_swapped), "+m"(*(uint64_t *)place), "+a"(expected)
                     : "r"(value)
                     : "memory");
    return is_swapped;
}

static inline uint64_t rts_set_signal_mask(uint64_t mask)
{
    enum {
        SET_MASK = 2
    };
    uint64_t previous = 0;
    RTS_SYSTEM(rt_sigprocmask, SET_MASK, (long)&mask, (long)&previous, sizeof mask);
    return previous;
}

static inline uint64_t rts_block_signals(void)
{
    return rts_set_signal_mask(UINT64_MAX);
}

#endif
