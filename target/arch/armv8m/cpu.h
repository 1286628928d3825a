/* An ARMv8-M core: interrupt masking, its number and the board's clock. */
#ifndef ARCH_CPU_H
#define ARCH_CPU_H

#include "priorities.h"
#include "registers.h"
#include "target/arch/arm/hints.h"

ARCH_INLINE unsigned arch_irq_mask(void)
{
    unsigned previous;
    __asm__ volatile("mrs %0, basepri\n\tmsr basepri_max, %1"
                     : "=&r"(previous)
                     : "r"(ARCH_KERNEL_CEILING)
                     : "memory");
    return previous;
}

ARCH_INLINE void arch_irq_restore(unsigned previous)
{
    __asm__ volatile("msr basepri, %0" : : "r"(previous) : "memory");
}

ARCH_INLINE void arch_irq_enable(void)
{
    arch_irq_restore(0);
}

ARCH_INLINE bool arch_irq_was_masked(unsigned previous)
{
    return previous != 0;
}

/* The core has no register for it, and the board's is slow. So each core's handler stack ends that
 * many times 8 bytes early. */
ARCH_INLINE unsigned arch_core_number(void)
{
    unsigned limit;
    __asm__ volatile("mrs %0, msplim" : "=r"(limit));
    return limit >> 3 & 3;
}

uint64_t arch_clock(void);

ARCH_INLINE uint32_t arch_clock_hz(void)
{
    return BOARD_CLOCK_HZ;
}

#endif
