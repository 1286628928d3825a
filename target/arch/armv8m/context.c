/* The C side of exceptions.S, and the core's timer. */
#include "machine.h"
#include "rts_port.h"
#include "wide_clock.h"

#define CFSR CM_REGISTER(0xe000ed28U)
#define MMFAR CM_REGISTER(0xe000ed34U)

enum {
    USE_PROCESS_STACK = 2,
    MAX_TIMER_TICKS = 1 << 24,
    PEND_SYSTICK = 1 << 26,
    UNPEND_SYSTICK = 1 << 25,
};

/* Bits of CFSR. */
enum {
    BAD_FETCH = 1 << 0 | 1 << 8 | 1 << 17,
    BAD_ADDRESS = 1 << 7 | 1 << 15,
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

void arch_timer_set(uint64_t due)
{
    uint64_t now = arch_clock();
    CM_SYST_CSR = CM_SYSTICK_RUNS & ~CM_SYSTICK_IS_ON;
    CM_ICSR = due <= now ? PEND_SYSTICK : UNPEND_SYSTICK;
    if (due <= now)
        return;
    CM_SYST_RVR = due - now < MAX_TIMER_TICKS ? (uint32_t)(due - now) : MAX_TIMER_TICKS - 1;
    CM_SYST_CVR = 0;
    CM_SYST_CSR = CM_SYSTICK_RUNS;
}

void arch_doze_until(uint64_t due)
{
    uint32_t exception = cm_exception_number();
    if (due <= arch_clock() ||
        (exception != 0 && (exception < CM_SYSTICK || cm_priority(exception) == 0)))
        return;
    /* Only it is more urgent than the mask, and it may wake the core but not run. */
    uint32_t priority = cm_priority(CM_SYSTICK);
    __asm__ volatile("cpsid i" : : : "memory");
    cm_set_priority(CM_SYSTICK, 0);
    arch_timer_set(due);
    arch_wait_for_interrupt();
    cm_set_priority(CM_SYSTICK, priority);
    __asm__ volatile("cpsie i" : : : "memory");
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
    if (status & BAD_ADDRESS)
        reef_fault(frame[CM_FRAME_PC], "bad memory access at address %p", (void *)MMFAR);
    reef_fault(frame[CM_FRAME_PC], status & BAD_FETCH               ? "jump to a bad address"
                                   : status & UNDEFINED_INSTRUCTION ? "undefined instruction"
                                   : status & NO_COPROCESSOR
                                       ? "floating point on a core that has none"
                                       : "unexpected exception");
}
