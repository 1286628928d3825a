/* What reef and its boards need of an ARMv7-A core beyond cpu.h. All code runs in Supervisor mode.
 */
#ifndef ARCH_H
#define ARCH_H

#include "cpu.h"
#include "target/arch/arm/arch_common.h"

/* A stack with nothing mapped for at least 512 KiB below it, so that an overflow faults at once. */
struct arch_stack {
    char *base;
    size_t size;
    void *memory;
};

static inline size_t arch_stack_size_for(size_t wanted_bytes)
{
    return (wanted_bytes + 4095) & ~(size_t)4095;
}

bool arch_is_stack_guard(uintptr_t address);

/* This core's timer interrupts from the time that the clock reaches `due`. */
ARCH_INLINE void arch_timer_set(uint64_t due)
{
    __asm__ volatile("mcrr p15, 3, %Q0, %R0, c14\n\tisb" : : "r"(due) : "memory");
}

ARCH_INLINE void arch_timer_enable(void)
{
    __asm__ volatile("mcr p15, 0, %0, c14, c3, 1\n\tisb" : : "r"(1) : "memory");
}

/* TPIDRPRW: one read, so it is right even if the thread migrates around it. */
ARCH_INLINE void *arch_current_thread(void)
{
    void *thread;
    __asm__ volatile("mrc p15, 0, %0, c13, c0, 4" : "=r"(thread));
    return thread;
}

ARCH_INLINE void arch_set_current_thread(void *thread)
{
    __asm__ volatile("mcr p15, 0, %0, c13, c0, 4" : : "r"(thread) : "memory");
}

ARCH_INLINE void arch_set_thread_pointer(void *thread_pointer)
{
    __asm__ volatile("mcr p15, 0, %0, c13, c0, 3" : : "r"(thread_pointer) : "memory");
}

/* Called from assembly. */
_Noreturn void arch_handle_exception(unsigned vector, uintptr_t link, unsigned status);

#endif
