/* The C side of exceptions.S, and the clock. */
#include "machine.h"
#include "rts_port.h"
#include "wide_clock.h"

#define CFSR CM_REGISTER(0xe000ed28U)
#define MMFAR CM_REGISTER(0xe000ed34U)
#define BFAR CM_REGISTER(0xe000ed38U)

enum {
    USE_PROCESS_STACK = 2,
};

/* Bits of CFSR. */
enum {
    BAD_FETCH = 1 << 0 | 1 << 8 | 1 << 17,
    MMFAR_IS_VALID = 1 << 7,
    BFAR_IS_VALID = 1 << 15,
    UNDEFINED_INSTRUCTION = 1 << 16,
    NO_COPROCESSOR = 1 << 19,
    STACK_OVERFLOW = 1 << 20,
};

struct switch_frame {
    uint32_t control;
    char *stack_limit;
    uint32_t r4_to_r11[8];
    void (*resume)(void);
};

struct arch_running arch_running[REEF_CORES];

void arch_context_init(struct arch_context *context, const struct arch_stack *stack,
                       void (*start)(void), void *thread_pointer)
{
    struct switch_frame *frame = (struct switch_frame *)(stack->base + stack->size) - 1;
    *frame = (struct switch_frame){USE_PROCESS_STACK, stack->base, .resume = start};
    *context = (struct arch_context){frame, thread_pointer};
}

void arch_set_irq_stack(const struct arch_stack *stack)
{
    uintptr_t number = 8 * arch_core_number();
    __asm__ volatile("msr msplim, %0\n\tmsr msp, %1\n\tmsr msplim, %2"
                     :
                     : "r"(number), "r"(stack->base + stack->size), "r"(stack->base + number)
                     : "memory");
}

uint64_t arch_clock(void)
{
    unsigned previous;
    __asm__ volatile("mrs %0, basepri\n\tmsr basepri_max, %1"
                     : "=&r"(previous)
                     : "r"(ARCH_AGENT_CEILING)
                     : "memory");
    uint64_t now = rts_wide_clock();
    arch_irq_restore(previous);
    return now;
}

void arch_handle_overflow(const uint32_t *frame)
{
    reef_fault(frame[CM_FRAME_PC], "stack overflow at address %p", (const void *)frame);
}

void arch_handle_fault(const uint32_t *frame)
{
    uint32_t status = CFSR;
    if (cm_exception_number() == CM_SVCALL)
        reef_fault(frame[CM_FRAME_PC] - 2, "supervisor call");
    /* The frame holds nothing if it did not fit either. */
    if (status & STACK_OVERFLOW)
        arch_handle_overflow(frame);
    if (status & (MMFAR_IS_VALID | BFAR_IS_VALID))
        reef_fault(frame[CM_FRAME_PC], "bad memory access at address %p",
                   (void *)(status & MMFAR_IS_VALID ? MMFAR : BFAR));
    reef_fault(frame[CM_FRAME_PC], status & BAD_FETCH               ? "jump to a bad address"
                                   : status & UNDEFINED_INSTRUCTION ? "undefined instruction"
                                   : status & NO_COPROCESSOR
                                       ? "floating point on a core that has none"
                                       : "unexpected exception");
}
