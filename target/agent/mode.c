#include "mode.h"

#include "catalog.h"
#include "flight.h"
#include "table.h"
#include "totals.h"

enum {
    /* A core that has not paused after this part of a second hangs, and its ring is safe to read.
     */
    PAUSE_WAITS_PER_SECOND = 50,
    CAN_CHANGE = RTS_WITH_COMMANDS || RTS_WITH_FLIGHT,
};

_Static_assert(RTS_BUILT_MODES >> RTS_BOOT_MODE & 1, "the mode at boot must be built in");

_Atomic uint32_t rts_setting = RTS_SETTING_STEP | RTS_BOOT_MODE;

static enum rts_mode wanted_mode = RTS_BOOT_MODE;
static bool is_stop_wanted, is_dumping;
static atomic_bool is_frozen;
static _Atomic uint32_t frozen_at;

/* Of two at once, one is enough. */
static void pause_all(void)
{
    uint32_t setting = rts_current_setting();
    if (!rts_setting_is_paused(setting))
        atomic_compare_exchange_strong(&rts_setting, &setting,
                                       (setting + RTS_SETTING_STEP) | RTS_SETTING_PAUSED);
    for (unsigned i = 0; i < RTS_CORES; i++)
        rts_ring_clear_limit(&rts_cores[i]);
}

void rts_freeze(void)
{
    rts_port_mask_t unmasked = rts_port_mask();
    struct rts_core *core = rts_port_core_state();
    if (rts_is_in_flight(core) && !is_frozen) {
        rts_catalog_note_running(core, core->irq_nesting > 0 ? NULL : __builtin_return_address(0));
        frozen_at = (uint32_t)rts_port_clock();
        is_frozen = true;
        pause_all();
    }
    rts_port_restore(unmasked);
}

void rts_mode_follow(struct rts_core *core)
{
    uint32_t setting = rts_current_setting();
    if (!(CAN_CHANGE || RTS_WITH_TOTALS) || core->setting == setting)
        return;
    rts_port_mask_t unmasked = rts_port_mask();
    if (rts_is_summing(core))
        rts_totals_leave(core);
    core->mode = rts_setting_mode(setting);
    __atomic_store_n(&core->setting, setting, __ATOMIC_RELEASE);
    if (rts_setting_is_paused(setting)) {
        rts_ring_pause(core);
    } else {
        rts_ring_resume(core);
        if (RTS_WITH_TOTALS && core->mode == RTS_MODE_TOTALS && core->state != RTS_CORE_STOPPED)
            rts_totals_join(core);
    }
    rts_port_restore(unmasked);
}

static bool is_settled(uint32_t setting)
{
    return !is_frozen && rts_setting_mode(setting) == wanted_mode &&
           rts_setting_is_paused(setting) == is_stop_wanted;
}

bool rts_mode_is_changing(const struct rts_core *core)
{
    return CAN_CHANGE && (core->setting != rts_current_setting() || !is_settled(core->setting));
}

bool rts_mode_is_stopped(void)
{
    return is_stop_wanted;
}

void rts_mode_want(enum rts_mode mode, bool should_stop)
{
    wanted_mode = mode;
    is_stop_wanted = should_stop;
}

static bool have_all_followed(uint32_t setting)
{
    for (unsigned i = 0; i < RTS_CORES; i++)
        if (rts_cores[i].state != RTS_CORE_OFF && rts_cores[i].state != RTS_CORE_STOPPED &&
            __atomic_load_n(&rts_cores[i].setting, __ATOMIC_ACQUIRE) != setting)
            return false;
    return true;
}

static void advance_dump(uint32_t setting)
{
    if (!is_dumping &&
        (have_all_followed(setting) ||
         (uint32_t)rts_port_clock() - frozen_at > rts_port_clock_hz() / PAUSE_WAITS_PER_SECOND)) {
        is_dumping = true;
        rts_flight_start_dump();
    }
    if (is_dumping && rts_flight_send_next() && rts_flight_send_end())
        is_frozen = is_dumping = false;
}

bool rts_mode_advance(void)
{
    uint32_t setting = rts_current_setting();
    if (!CAN_CHANGE || is_settled(setting))
        return true;
    if (!rts_setting_is_paused(setting)) {
        pause_all();
    } else if (RTS_WITH_FLIGHT && is_frozen) {
        advance_dump(setting);
    } else if (have_all_followed(setting) ||
               (rts_setting_mode(setting) == RTS_MODE_FLIGHT && wanted_mode == RTS_MODE_FLIGHT)) {
        if (RTS_WITH_TOTALS && wanted_mode == RTS_MODE_TOTALS)
            rts_table_clear();
        rts_setting = (setting / RTS_SETTING_STEP + 1) * RTS_SETTING_STEP |
                      (is_stop_wanted ? RTS_SETTING_PAUSED : 0) | wanted_mode;
    }
    return is_settled(rts_current_setting());
}
