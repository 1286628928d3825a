#include "port_check.h"

enum {
    /* Enough for a tick of the slowest clock on the fastest core. */
    MOST_READINGS = 100000,
};

static enum rts_clock_state clock_state;
static _Atomic uint32_t latest_reading, widest_skew;
static volatile uint8_t has_core_ticked[RTS_CORES], hook_faults[RTS_CORES];

void rts_port_check_start(void)
{
    uint32_t start = (uint32_t)rts_port_clock();
    int32_t step = 0;
    for (unsigned i = 0; i < MOST_READINGS && step == 0; i++)
        step = (int32_t)((uint32_t)rts_port_clock() - start);
    clock_state = step > 0 ? RTS_CLOCK_RUNS : step == 0 ? RTS_CLOCK_STANDS : RTS_CLOCK_GOES_BACK;
}

/* One clock never shows less than another core has just read. Two that are far apart seem behind
 * on one core or the other. */
static void compare_clocks(void)
{
    uint32_t before = latest_reading;
    uint32_t now = (uint32_t)rts_port_clock();
    if (before != 0 && (int32_t)(before - now) > (int32_t)widest_skew)
        widest_skew = before - now;
    latest_reading = now;
}

void rts_port_check_tick(const struct rts_core *core)
{
    has_core_ticked[rts_core_number(core)] = true;
    if (RTS_CORES > 1)
        compare_clocks();
}

/* Its interrupt is the least urgent, so it is the only one that is open. */
void rts_port_check_drain(const struct rts_core *core)
{
    if (core->irq_nesting != 1)
        hook_faults[rts_core_number(core)] |=
            core->irq_nesting ? RTS_HOOKS_LACK_EXIT : RTS_HOOKS_SKIP_DRAIN;
}

void rts_port_check_stray_exit(const struct rts_core *core)
{
    if (core->state != RTS_CORE_OFF)
        hook_faults[rts_core_number(core)] |= RTS_HOOKS_LACK_ENTRY;
}

uint8_t *rts_port_check_put(uint8_t *out)
{
    uint64_t ticking = 0;
    uint32_t faults = 0;
    for (unsigned core = RTS_CORES; core-- > 0;) {
        ticking = ticking << 1 | has_core_ticked[core];
        faults |= hook_faults[core];
    }
    return RTS_PUT_NOTICE(out, PORT_CHECK, clock_state, widest_skew, ticking, faults);
}
