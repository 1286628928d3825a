#include "wide_clock.h"

enum {
    ANCHOR_SPACING = 1 << 30,
};

#if RTS_PORT_CLOCK_VARIES
static struct rts_anchor anchors[2] = {{.scale = (uint64_t)1 << 32}};
#else
static struct rts_anchor anchors[2];
#endif
struct rts_anchor *rts_clock_anchor = anchors;

static void move_anchor(const struct rts_anchor *old, uint64_t ticks, uint32_t counts, uint32_t hz)
{
    struct rts_anchor *next = anchors + (old == anchors);
    next->ticks = ticks;
    next->count = old->count + counts;
#if RTS_PORT_CLOCK_VARIES
    next->scale = hz ? ((uint64_t)(RTS_PORT_CLOCK_HZ) << 32) / hz : old->scale;
#endif
    (void)hz;
    __asm__ volatile("dmb" : : : "memory");
    *(struct rts_anchor *volatile *)&rts_clock_anchor = next;
}

uint64_t rts_wide_clock(void)
{
    const struct rts_anchor *anchor = rts_current_anchor();
    uint32_t counts = rts_counts_since(anchor, RTS_PORT_READ_CLOCK());
    /* By a fixed step, so that two cores which do it at once write the same. */
    if (counts >= ANCHOR_SPACING)
        move_anchor(anchor, rts_ticks_after(anchor, ANCHOR_SPACING), ANCHOR_SPACING, 0);
    return rts_ticks_after(anchor, counts);
}

void rts_wide_clock_set(uint64_t ticks, uint32_t hz)
{
    const struct rts_anchor *anchor = rts_current_anchor();
    move_anchor(anchor, ticks, rts_counts_since(anchor, RTS_PORT_READ_CLOCK()), hz);
}
