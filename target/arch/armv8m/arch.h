/* What reef and its boards need of an ARMv8-M core beyond cpu.h. All code is privileged and Secure.
 * Threads use the process stack pointer, and handlers the main one. */
#ifndef ARCH_H
#define ARCH_H

#include "cpu.h"
#include "target/arch/arm/arch_common.h"

enum {
    ARCH_STACK_ALIGNMENT = 32,
};

/* The core's limit register guards its base. */
struct arch_stack {
    char *base;
    size_t size;
};

static inline size_t arch_stack_size_for(size_t wanted_bytes)
{
    return (wanted_bytes + 1023) & ~(size_t)1023;
}

/* This core's timer interrupts once the clock has reached `due`, or earlier if that is far off.
 * The board has it. */
void arch_timer_set(uint64_t due);

ARCH_INLINE void arch_timer_enable(void)
{
}

/* What ARMv7-A keeps in registers. The assembly knows this layout. */
extern struct arch_running {
    void *thread, *thread_pointer;
} arch_running[REEF_CORES];

ARCH_INLINE void *arch_current_thread(void)
{
    unsigned previous = arch_irq_mask();
    void *thread = arch_running[arch_core_number()].thread;
    arch_irq_restore(previous);
    return thread;
}

/* Caller, for these two: has interrupts masked. */
ARCH_INLINE void arch_set_current_thread(void *thread)
{
    arch_running[arch_core_number()].thread = thread;
}

ARCH_INLINE void arch_set_thread_pointer(void *thread_pointer)
{
    arch_running[arch_core_number()].thread_pointer = thread_pointer;
}

/* Called from assembly. */
_Noreturn void arch_handle_fault(const uint32_t *frame);
_Noreturn void arch_handle_overflow(const uint32_t *frame);

#endif
