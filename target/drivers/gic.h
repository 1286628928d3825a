/* A version 2 Generic Interrupt Controller. A lower priority value is more urgent, and only the top
 * four bits of it count. */
#ifndef DRIVERS_GIC_H
#define DRIVERS_GIC_H

#include <stdbool.h>
#include <stdint.h>

struct gic {
    volatile uint32_t *distributor;
    volatile uint32_t *cpu_interface;
};

enum {
    /* The priority of those that come as FIQ. */
    GIC_FAST = 0,
    GIC_NUMBER_MASK = 0x3ff,
    GIC_FIRST_SPURIOUS = 1020,
};

/* Each core calls these two for itself: the first 32 interrupts are its own. */
void gic_start_core(const struct gic *gic);
void gic_enable(const struct gic *gic, unsigned number, uint8_t priority);

/* Holds back all of that priority and below. False if an active interrupt holds back more. */
bool gic_signal_only_above(const struct gic *gic, uint8_t priority);

/* Raises software interrupt `number`, 0 to 15, on the cores in the mask. */
void gic_raise(const struct gic *gic, unsigned number, unsigned core_mask);

/* The token holds the interrupt's number. Until gic_finish, only more urgent ones are signalled. */
uint32_t gic_acknowledge(const struct gic *gic);
void gic_finish(const struct gic *gic, uint32_t token);

#endif
