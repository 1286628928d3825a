#include "own_work.h"

#include "totals.h"

struct rts_own_work rts_own_work_begin(void)
{
    rts_port_mask_t unmasked = rts_port_mask();
    struct rts_core *core = rts_port_core_state();
    struct rts_own_work work = {0, core->setting};
    if (rts_is_summing(core))
        work.began = rts_totals_clock(core);
    else
        RTS_ADD(core, unmasked, OWN_WORK, false);
    rts_port_restore(unmasked);
    return work;
}

void rts_own_work_end(struct rts_own_work work)
{
    rts_port_mask_t unmasked = rts_port_mask();
    struct rts_core *core = rts_port_core_state();
    if (!rts_is_summing(core))
        RTS_ADD(core, unmasked, OWN_WORK, true);
    else if (core->setting == work.setting)
        rts_totals_turn_back(core, work.began);
    rts_port_restore(unmasked);
}
