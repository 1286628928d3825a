/* Which mode the cores record in. A change passes through a pause of every core, so a thread that
 * migrates never meets two modes. */
#ifndef RTS_MODE_H
#define RTS_MODE_H

#include "ring.h"

enum {
    RTS_BUILT_MODES = 1 << RTS_MODE_TRACE | RTS_WITH_TOTALS << RTS_MODE_TOTALS |
                      RTS_WITH_FLIGHT << RTS_MODE_FLIGHT,
    /* A setting is a mode, this flag, and above them a count of the changes, from 1. */
    RTS_SETTING_PAUSED = 4,
    RTS_SETTING_STEP = 8,
};

extern _Atomic uint32_t rts_setting;

static inline uint32_t rts_current_setting(void)
{
    return atomic_load_explicit(&rts_setting, memory_order_acquire);
}

static inline enum rts_mode rts_setting_mode(uint32_t setting)
{
    return (enum rts_mode)(setting % RTS_SETTING_PAUSED);
}

static inline bool rts_setting_is_paused(uint32_t setting)
{
    return setting & RTS_SETTING_PAUSED;
}

/* Takes on the current setting. Caller: the owning core, at its start or in the drain's interrupt.
 */
void rts_mode_follow(struct rts_core *core);
bool rts_mode_is_changing(const struct rts_core *core);
bool rts_mode_is_stopped(void);

/* The rest is for the one core that attends to shared matters. */
void rts_mode_want(enum rts_mode mode, bool should_stop);

/* Takes the next step of a change, or of sending a frozen flight recording. True once none is left.
 */
bool rts_mode_advance(void);

#endif
