/* The registers that every Cortex-M core has, each core its own. */
#ifndef CORTEX_M_REGISTERS_H
#define CORTEX_M_REGISTERS_H

#include <stdbool.h>
#include <stdint.h>

#define CM_INLINE static inline __attribute__((always_inline))
#define CM_REGISTER(address) (*(volatile uint32_t *)(address))

#define CM_SYST_CSR CM_REGISTER(0xe000e010U)
#define CM_SYST_RVR CM_REGISTER(0xe000e014U)
#define CM_SYST_CVR CM_REGISTER(0xe000e018U)
#define CM_NVIC_ISER(irq) CM_REGISTER(0xe000e100U + (irq) / 32U * 4U)
#define CM_NVIC_ICER(irq) CM_REGISTER(0xe000e180U + (irq) / 32U * 4U)
#define CM_NVIC_ISPR(irq) CM_REGISTER(0xe000e200U + (irq) / 32U * 4U)
#define CM_NVIC_ICPR(irq) CM_REGISTER(0xe000e280U + (irq) / 32U * 4U)
#define CM_NVIC_BIT(irq) (1U << (irq) % 32U)
#define CM_ICSR CM_REGISTER(0xe000ed04U)
#define CM_VTOR CM_REGISTER(0xe000ed08U)

/* Exception numbers, as IPSR has them. */
enum {
    CM_NMI = 2,
    CM_SVCALL = 11,
    CM_SYSTICK = 15,
    CM_FIRST_IRQ = 16,
};

enum {
    CM_LOWEST_PRIORITY = 0xff,
    CM_SYSTICK_IS_ON = 1,
    /* On, with its interrupt, from the processor's clock. */
    CM_SYSTICK_RUNS = 7,
};

/* What an exception pushes, in words. */
enum {
    CM_FRAME_LR = 5,
    CM_FRAME_PC,
    CM_FRAME_XPSR,
};

CM_INLINE uint32_t cm_exception_number(void)
{
    uint32_t number;
    __asm__ volatile("mrs %0, ipsr" : "=r"(number));
    return number;
}

/* ARMv6-M can only reach these as whole words. */
CM_INLINE volatile uint32_t *cm_priority_word(uint32_t exception)
{
    return &CM_REGISTER((exception < CM_FIRST_IRQ ? 0xe000ed14U : 0xe000e3f0U) + (exception & ~3U));
}

CM_INLINE uint32_t cm_priority(uint32_t exception)
{
    return *cm_priority_word(exception) >> exception % 4 * 8 & 0xff;
}

CM_INLINE void cm_set_priority(uint32_t exception, uint32_t priority)
{
    uint32_t shift = exception % 4 * 8;
    volatile uint32_t *word = cm_priority_word(exception);
    *word = (*word & ~(0xffU << shift)) | priority << shift;
}

CM_INLINE void cm_enable_irq(uint32_t irq, uint32_t priority)
{
    cm_set_priority(CM_FIRST_IRQ + irq, priority);
    CM_NVIC_ISER(irq) = CM_NVIC_BIT(irq);
}

CM_INLINE void cm_raise_irq(uint32_t irq)
{
    CM_NVIC_ISPR(irq) = CM_NVIC_BIT(irq);
}

/* The stack pointer before an exception pushed that frame. */
CM_INLINE uintptr_t cm_stack_before(const uint32_t *frame, uint32_t exception_return)
{
    bool has_floating_point = !(exception_return & 1U << 4);
    bool is_padded = frame[CM_FRAME_XPSR] & 1U << 9;
    return (uintptr_t)(frame + (has_floating_point ? 26 : 8) + is_padded);
}

/* Assembly for a handler's start: its frame into r0 and its exception return value into r1. */
#define CM_FIND_FRAME      \
    ".syntax unified\n\t"  \
    "mov r1, lr\n\t"       \
    "mrs r0, msp\n\t"      \
    "lsls r2, r1, #29\n\t" \
    "bpl 1f\n\t"           \
    "mrs r0, psp\n"        \
    "1:\t"

#endif
