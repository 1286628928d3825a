/* The part of the Cortex-M port that is not inline. */
#include "target/agent/ring.h"

#define OFF ((void *)&rts_core_off)
#if RTS_CORES == 1
void *rts_core_states[] = {OFF};
#else
__extension__ void *rts_core_states[] = {[0 ... RTS_CORES - 1] = OFF};
#endif

uint64_t rts_port_clock(void)
{
    rts_port_mask_t unmasked = rts_port_mask();
    uint64_t now = rts_wide_clock();
    rts_port_restore(unmasked);
    return now;
}

void rts_clock_has_stood(uint64_t ticks)
{
    rts_port_mask_t unmasked = rts_port_mask();
    rts_wide_clock_set(rts_wide_clock() + ticks, 0);
    rts_port_restore(unmasked);
}

#if RTS_PORT_CLOCK_VARIES
void rts_clock_runs_at(uint32_t hz)
{
    rts_port_mask_t unmasked = rts_port_mask();
    rts_wide_clock_set(rts_wide_clock(), hz);
    rts_port_restore(unmasked);
}
#endif

static bool takes_a_nanosecond_each(uint32_t instructions)
{
    uint32_t expected = rts_port_clock_hz() / (1000000000 / instructions);
    uint32_t rounds = instructions / 2;
    uint32_t start = RTS_PORT_READ_CLOCK();
    __asm__ volatile(".syntax unified\n1: subs %0, #1\n\tbne 1b" : "+l"(rounds) : : "cc");
    uint32_t end = RTS_PORT_READ_CLOCK();
    return (RTS_PORT_CLOCK_COUNTS_DOWN ? start - end : end - start) - expected < 2;
}

/* The cores take turns where instructions drive the clock. The first call comes from the first
 * core's start, while it runs alone. */
uint32_t rts_emulators_flags(void)
{
    static uint32_t flags;
    if (flags == 0)
        flags =
            RTS_IMAGE_EMULATED |
            (takes_a_nanosecond_each(2000) && takes_a_nanosecond_each(20000) ? RTS_IMAGE_TAKES_TURNS
                                                                             : 0);
    return flags;
}
