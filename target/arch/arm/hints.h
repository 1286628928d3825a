/* Waiting and ordering, which are the same on every ARM core. cpu.h includes this. */
#ifndef ARCH_HINTS_H
#define ARCH_HINTS_H

#define ARCH_INLINE static inline __attribute__((always_inline))

/* For every spin loop: QEMU runs no other core until this one gives way. */
ARCH_INLINE void arch_relax(void)
{
    __asm__ volatile("yield" : : : "memory");
}

ARCH_INLINE void arch_wait_for_interrupt(void)
{
    __asm__ volatile("dsb\n\twfi" : : : "memory");
}

/* Completes memory accesses before a device is told of them. */
ARCH_INLINE void arch_complete_accesses(void)
{
    __asm__ volatile("dsb" : : : "memory");
}

#endif
