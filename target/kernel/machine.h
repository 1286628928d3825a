/* What reef needs of a board, and what a board or the architecture's assembly may call in reef. */
#ifndef REEF_MACHINE_H
#define REEF_MACHINE_H

#include "arch.h"

/* The interrupts of each core, from the least urgent. All but the clock are raised by software. */
enum reef_irq {
    REEF_IRQ_AGENT,
    REEF_IRQ_RESCHEDULE,
    REEF_IRQ_LOW_TIMERS,
    REEF_IRQ_NORMAL_TIMERS,
    REEF_IRQ_HIGH_TIMERS,
    REEF_IRQ_CLOCK,
    REEF_IRQ_HALT,
    REEF_IRQS,
};

/* Once, on core 0; then the second on every core. */
void board_start(void);
void board_start_core(void);

/* Returns REEF_IRQS if none is pending. Otherwise less urgent ones wait for board_irq_finish. */
enum reef_irq board_irq_acknowledge(uint32_t *token);
void board_irq_finish(uint32_t token);
void board_irq_raise(enum reef_irq irq, unsigned core_mask);

/* Waits for room. Callers take turns, except after a fault. */
void board_console_write(const char *text, size_t length);
_Noreturn void board_power_off(void);

/* Every core comes here from reset, with the MMU on and interrupts masked. */
_Noreturn void reef_boot(void);

/* The handler, on the core's interrupt stack; then, after the outermost, on the thread's. */
void reef_handle_irq(const void *interrupted);
void reef_leave_irq(void);

/* Prints the cause with the thread and the address, and ends the run. Formats: %s, %u and %p. */
__attribute__((format(printf, 2, 3))) _Noreturn void reef_fault(uintptr_t pc, const char *format,
                                                                ...);

#endif
