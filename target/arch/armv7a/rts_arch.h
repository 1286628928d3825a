/* The part of the agent's port that all ARMv7-A boards share. */
#ifndef RTS_ARCH_H
#define RTS_ARCH_H

#include "cpu.h"
#include "pmu.h"

typedef unsigned rts_port_mask_t;

/* What the exit probe pushes. Shadow stacks hold stack pointers less this, which saves it a step.
 */
#define RTS_PORT_EXIT_FRAME_BYTES 32

/* An instruction that returns, and what a pointer to it has in bit 0. */
#define RTS_PORT_RETURN_CODE 0xe12fff1eU
#define RTS_PORT_CODE_BIT 0U

#define rts_port_is_urgent() false
#define rts_port_restore arch_irq_restore
#define rts_port_unmask arch_irq_enable
#define rts_port_was_masked arch_irq_was_masked
#define rts_port_core_number arch_core_number
#define rts_port_relax arch_relax
#define rts_port_clock arch_clock
#define rts_port_clock_hz arch_clock_hz

/* Also the fast interrupt, which takes samples, and which the kernel leaves open. */
ARCH_INLINE rts_port_mask_t rts_port_mask(void)
{
    unsigned previous;
    __asm__ volatile("mrs %0, cpsr\n\tcpsid if" : "=r"(previous) : : "memory");
    return previous;
}

/* Fills in the first three members of a struct rts_place. */
#define rts_port_place_here(place)                                                     \
    __asm__ volatile("str r7, [%1, #8]\n\tstr r11, [%1, #12]\n\tstr lr, [%1, #16]\n\t" \
                     "str sp, [%1, #4]\n\t1: adr %0, 1b"                               \
                     : "=r"((place)->pc)                                               \
                     : "r"(place)                                                      \
                     : "memory")

/* An interrupt that was just raised on this core is taken by the end of this. */
ARCH_INLINE void rts_port_take_interrupts(void)
{
    __asm__ volatile("dsb\n\tisb" : : : "memory");
}

/* Each use is listed in that section, for the emulator's plugin. It has no barrier: reads of the
 * counter stay in order among themselves, and that is all that the stream needs. */
#define RTS_LISTED_STAMP(section)                                                         \
    ({                                                                                    \
        uint64_t count;                                                                   \
        __asm__ volatile(".Lrts_stamp%=: mrrc p15, 1, %Q0, %R0, c14\n\t"                  \
                         ".pushsection " section ", \"o\", %%progbits, .Lrts_stamp%=\n\t" \
                         ".word .Lrts_stamp%=\n\t"                                        \
                         ".popsection"                                                    \
                         : "=r"(count)                                                    \
                         :                                                                \
                         : "memory");                                                     \
        count;                                                                            \
    })
#define rts_port_stamp() RTS_LISTED_STAMP(".rts_stamps")
#define rts_port_sum_stamp() RTS_LISTED_STAMP(".rts_sum_stamps")

/* exceptions.S saves r0 to r12 and lr before it. */
ARCH_INLINE uintptr_t rts_port_interrupted_at(const void *interrupted)
{
    return ((const uintptr_t *)interrupted)[14];
}

/* TPIDRURW. The reset code points it at rts_core_off. */
ARCH_INLINE void *rts_port_core_state(void)
{
    void *state;
    __asm__ volatile("mrc p15, 0, %0, c13, c0, 2" : "=r"(state));
    return state;
}

ARCH_INLINE void rts_port_set_core_state(void *state)
{
    __asm__ volatile("mcr p15, 0, %0, c13, c0, 2" : : "r"(state) : "memory");
}

#endif
