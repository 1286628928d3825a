/* The agent's counters, and its source of samples: the physical timer, which the kernel does not
 * use, or a counter's overflow. Events are enum rts_event. Caller: has all interrupts masked. */
#ifndef ARCH_PMU_H
#define ARCH_PMU_H

#include "cpu.h"
#include "protocol/records.h"

uint32_t rts_port_offered_events(void);

void rts_port_counter_start(unsigned counter, enum rts_event event);

/* The first is the sampler's. */
ARCH_INLINE uint32_t rts_port_counter_read(unsigned counter)
{
    uint32_t count;
    __asm__ volatile("mcr p15, 0, %1, c9, c12, 5\n\tisb\n\tmrc p15, 0, %0, c9, c13, 2"
                     : "=r"(count)
                     : "r"(counter + 1));
    return count;
}

/* Lengths are in ticks, or in events. The second counts from when the last sample was due, and
 * the third is negative before that. */
void rts_port_sampler_start(enum rts_event event, uint32_t length);
void rts_port_sampler_postpone(enum rts_event event, uint32_t length);
uint32_t rts_port_sampler_lateness(enum rts_event event);
void rts_port_sampler_stop(enum rts_event event);

#endif
