/* The C side of exceptions.S. */
#include "arch.h"
#include "machine.h"

struct switch_frame {
    uint64_t d8_to_d15[8];
    uint32_t fpscr;
    uint32_t r4_to_r11[8];
    void (*resume)(void);
};

enum vector {
    UNDEFINED_INSTRUCTION = 1,
    SUPERVISOR_CALL,
    PREFETCH_ABORT,
    DATA_ABORT,
};

char *arch_irq_stack_tops[REEF_CORES];

void arch_context_init(struct arch_context *context, const struct arch_stack *stack,
                       void (*start)(void), void *thread_pointer)
{
    struct switch_frame *frame = (struct switch_frame *)(stack->base + stack->size) - 1;
    *frame = (struct switch_frame){.resume = start};
    *context = (struct arch_context){frame, thread_pointer};
}

void arch_set_irq_stack(const struct arch_stack *stack)
{
    arch_irq_stack_tops[arch_core_number()] = stack->base + stack->size;
}

void arch_handle_exception(unsigned vector, uintptr_t link, unsigned status)
{
    uintptr_t previous_instruction = link - (status & ARCH_CPSR_THUMB ? 2 : 4);
    uintptr_t address;
    switch (vector) {
    case UNDEFINED_INSTRUCTION:
        reef_fault(previous_instruction, "undefined instruction");
    case SUPERVISOR_CALL:
        reef_fault(previous_instruction, "supervisor call");
    case PREFETCH_ABORT:
        reef_fault(link - 4, "jump to a bad address");
    case DATA_ABORT:
        __asm__ volatile("mrc p15, 0, %0, c6, c0, 0" : "=r"(address));
        reef_fault(link - 8, "%s at address %p",
                   arch_is_stack_guard(address) ? "stack overflow" : "bad memory access",
                   (void *)address);
    default:
        reef_fault(link - 4, "unexpected exception");
    }
}
