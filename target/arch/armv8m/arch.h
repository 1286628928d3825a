/* What reef and its boards need of an ARMv8-M core beyond cpu.h. All code is privileged and Secure.
 * Threads use the process stack pointer, and handlers the main one. */
#ifndef ARCH_H
#define ARCH_H

#include <stddef.h>

#include "cpu.h"

enum {
    ARCH_MAX_STACK_BYTES = 512 * 1024,
    ARCH_STACK_ALIGNMENT = 32,
    /* Thread-local variables start this far after the thread pointer. */
    ARCH_TLS_HEADER_BYTES = 8,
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

/* False if there is no memory left. These two may block. */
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

/* The board has the first. The third needs a debugger's or an emulator's semihosting, and only
 * stops the core without. */
bool arch_start_core(unsigned core);
_Noreturn void arch_stop_core(void);
_Noreturn void arch_power_off(void);
_Noreturn void arch_reset_board(void);

/* Called from assembly. */
void arch_map_memory(void);
_Noreturn void arch_handle_fault(const uint32_t *frame);
_Noreturn void arch_handle_overflow(const uint32_t *frame);

#endif
