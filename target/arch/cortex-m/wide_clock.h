/* A clock of 64 bits from a counter of 32, for all cores and without a lock. */
#ifndef RTS_WIDE_CLOCK_H
#define RTS_WIDE_CLOCK_H

#include "registers.h"
#include "rts_port.h"

#ifndef RTS_PORT_CLOCK_COUNTS_DOWN
#define RTS_PORT_CLOCK_COUNTS_DOWN 0
#endif
#ifndef RTS_PORT_CLOCK_VARIES
#define RTS_PORT_CLOCK_VARIES 0
#endif
#if RTS_PORT_CLOCK_IS_DWT
#define RTS_PORT_CLOCK_REGISTER 0xe0001004U
#endif
#ifdef RTS_PORT_CLOCK_REGISTER
#define RTS_PORT_READ_CLOCK() CM_REGISTER(RTS_PORT_CLOCK_REGISTER)
#endif

/* The clock when the counter stood at `count`. A new one is written beside the one in use. */
struct rts_anchor {
    uint64_t ticks;
    uint32_t count;
#if RTS_PORT_CLOCK_VARIES
    /* Ticks for each count, with 32 bits of fraction. */
    uint64_t scale;
#endif
};

extern struct rts_anchor *rts_clock_anchor;

/* Read it before the counter. */
CM_INLINE const struct rts_anchor *rts_current_anchor(void)
{
    const struct rts_anchor *anchor = *(struct rts_anchor *volatile *)&rts_clock_anchor;
    __asm__ volatile("" : : : "memory");
    return anchor;
}

CM_INLINE uint32_t rts_counts_since(const struct rts_anchor *anchor, uint32_t reading)
{
    return (RTS_PORT_CLOCK_COUNTS_DOWN ? ~reading : reading) - anchor->count;
}

CM_INLINE uint64_t rts_ticks_after(const struct rts_anchor *anchor, uint32_t counts)
{
#if RTS_PORT_CLOCK_VARIES
    return anchor->ticks + (uint64_t)counts * (uint32_t)(anchor->scale >> 32) +
           ((uint64_t)counts * (uint32_t)anchor->scale >> 32);
#else
    return anchor->ticks + counts;
#endif
}

/* Some core must call this at least once in 2^31 counts. Caller: has interrupts masked. */
uint64_t rts_wide_clock(void);

/* The clock stands at `ticks` now, and the counter runs at `hz` from here on, or as before for 0.
 * Caller: has interrupts masked, and no other core reads the clock meanwhile. */
void rts_wide_clock_set(uint64_t ticks, uint32_t hz);

#endif
