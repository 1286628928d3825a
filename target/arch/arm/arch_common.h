/* What reef needs of every ARM core. arch.h includes this, and adds what differs. */
#ifndef ARCH_COMMON_H
#define ARCH_COMMON_H

#include <stdbool.h>
#include <stddef.h>

enum {
    ARCH_MAX_STACK_BYTES = 512 * 1024,
    /* Thread-local variables start this far after the thread pointer. */
    ARCH_TLS_HEADER_BYTES = 8,
};

struct arch_stack;

/* False if there is no memory or address space left. These two may block. */
bool arch_stack_create(struct arch_stack *stack, size_t size);
void arch_stack_destroy(struct arch_stack *stack);

struct arch_context {
    void *stack_pointer;
    void *thread_pointer;
};

/* The first switch to the context calls `start`, with interrupts masked. */
void arch_context_init(struct arch_context *context, const struct arch_stack *stack,
                       void (*start)(void), void *thread_pointer);
void arch_context_switch(struct arch_context *from, const struct arch_context *to);

/* Handlers on this core run on that stack from now on. */
void arch_set_irq_stack(const struct arch_stack *stack);

bool arch_start_core(unsigned core);
_Noreturn void arch_stop_core(void);
_Noreturn void arch_power_off(void);
_Noreturn void arch_reset_board(void);

/* Called from the reset code. */
void arch_map_memory(void);

#endif
