/* An ARMv7-A core: interrupt masking, its number and the generic timer. */
#ifndef ARCH_CPU_H
#define ARCH_CPU_H

#include <stdbool.h>
#include <stdint.h>

#include "target/arch/arm/hints.h"

enum {
    ARCH_CPSR_THUMB = 1 << 5,
    ARCH_CPSR_IRQ_MASKED = 1 << 7,
};

ARCH_INLINE unsigned arch_irq_mask(void)
{
    unsigned previous;
    __asm__ volatile("mrs %0, cpsr\n\tcpsid i" : "=r"(previous) : : "memory");
    return previous;
}

ARCH_INLINE void arch_irq_restore(unsigned previous)
{
    __asm__ volatile("msr cpsr_c, %0" : : "r"(previous) : "memory");
}

ARCH_INLINE void arch_irq_enable(void)
{
    __asm__ volatile("cpsie if" : : : "memory");
}

ARCH_INLINE bool arch_irq_was_masked(unsigned previous)
{
    return previous & ARCH_CPSR_IRQ_MASKED;
}

ARCH_INLINE unsigned arch_core_number(void)
{
    unsigned affinity;
    __asm__ volatile("mrc p15, 0, %0, c0, c0, 5" : "=r"(affinity));
    return affinity & 0xff;
}

ARCH_INLINE uint64_t arch_clock(void)
{
    uint64_t count;
    __asm__ volatile("isb\n\tmrrc p15, 1, %Q0, %R0, c14" : "=r"(count) : : "memory");
    return count;
}

ARCH_INLINE uint32_t arch_clock_hz(void)
{
    uint32_t hz;
    __asm__("mrc p15, 0, %0, c14, c0, 0" : "=r"(hz));
    return hz;
}

#endif
