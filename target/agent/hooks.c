/* The kernel hooks that record an event. Those that give a name are in names.c. */
#include "catalog.h"
#include "costs.h"
#include "counters.h"
#include "drain.h"
#include "flight.h"
#include "jobs.h"
#include "mode.h"
#include "names.h"
#include "port_check.h"
#include "sampler.h"
#include "shadow.h"
#include "stacks.h"
#include "totals.h"

_Static_assert(RTS_DRAIN_IRQ == RTS_AGENT_IRQ_NUMBER, "the number goes on the wire");

_Static_assert((int)RTS_INTERRUPTED == RTS_REASON_INTERRUPTED, "and so does the reason");

static uint32_t code_offset(const void *address)
{
    return (uint32_t)((uintptr_t)address - (uintptr_t)rts_code_start);
}

/* Its plugin can only find memory in which code has run. */
static void show_clock_to_emulator(struct rts_core *core)
{
    *(volatile int64_t *)&core->clock.bias =
        (int64_t)rts_port_clock_hz() << 32 | RTS_PORT_RETURN_CODE;
    rts_port_take_interrupts();
    ((void (*)(void))((uintptr_t)&core->clock | RTS_PORT_CODE_BIT))();
    *(volatile int64_t *)&core->clock.bias = 0;
}

void rts_hook_core_start(const void *stack_base, size_t stack_size, struct rts_return *returns,
                         size_t return_count)
{
    rts_port_mask_t unmasked = rts_port_mask();
    struct rts_core *core = &rts_cores[rts_port_core_number()];
    if (RTS_WITH_FLIGHT && core == rts_cores)
        rts_flight_rescue();
    rts_shadow_init(&core->irq_shadow, returns, return_count, 0, UINTPTR_MAX - 1);
    core->shadow = (struct rts_shadow *)&rts_no_shadow;
    rts_stacks_add(&core->irq_stack, stack_base, stack_size, 0, rts_core_number(core));
    if (RTS_CORES > 1 && RTS_PORT_IS_EMULATED)
        show_clock_to_emulator(core);
    rts_port_set_core_state(core);
    rts_counters_start(core);
    if (core == rts_cores) {
        if (RTS_WITH_PORT_CHECK)
            rts_port_check_start();
        if (RTS_WITH_COSTS)
            rts_measure_costs(core);
        if (RTS_WITH_SAMPLES)
            rts_sampler_start();
        if (RTS_WITH_CATALOG)
            rts_catalog_start();
        rts_send_image();
    }
    core->is_counting = true;
    rts_ring_open(core);
    rts_mode_follow(core);
    if (RTS_WITH_SAMPLES)
        rts_sampler_follow();
    if (RTS_COUNTER_COUNT > 0)
        rts_counters_resume(core);
    rts_port_restore(unmasked);
}

void rts_hook_core_stop(void)
{
    rts_port_mask_t unmasked = rts_port_mask();
    rts_sampler_stop();
    rts_ring_close(rts_port_core_state());
    rts_port_restore(unmasked);
}

/* Apart, so that the quick way needs no stack frame. */
__attribute__((noinline)) static void
switch_slowly(struct rts_shadow *next, enum rts_switch_reason reason, rts_port_mask_t unmasked)
{
    struct rts_core *core = rts_port_core_state();
    const uint32_t fields[RTS_SWITCH_FIELDS] = {next->thread_id, reason};
    if (rts_is_summing(core)) {
        rts_totals_switch(core, next, fields);
    } else {
        /* The scheduler's work since the interrupt is not the thread's. */
        if (rts_is_counting(core) && reason == RTS_INTERRUPTED)
            rts_counters_skip_next(core);
        rts_ring_add_slowly(RTS_WORD(SWITCH), fields, unmasked);
        if (rts_is_in_flight(core))
            rts_catalog_note_switch(core, next, reason);
        else if (RTS_WITH_TOTALS && core->mode == RTS_MODE_TOTALS)
            rts_totals_lose_track(next);
    }
    if (core->state != RTS_CORE_OFF)
        core->shadow = next;
    rts_port_restore(unmasked);
}

RTS_INLINE void switch_to(struct rts_shadow *next, enum rts_switch_reason reason)
{
    rts_port_mask_t unmasked = rts_port_mask();
    struct rts_core *core = rts_port_core_state();
    struct rts_slot *slot = core->head;
    if (RTS_LIKELY(slot < core->switch_limit && rts_ring_stamp(core, slot))) {
        core->shadow = next;
        const uint32_t fields[RTS_SWITCH_FIELDS] = {next->thread_id, reason};
        rts_ring_fill(core, slot, RTS_WORD(SWITCH), fields, RTS_SWITCH_FIELDS);
        rts_port_restore(unmasked);
    } else {
        switch_slowly(next, reason, unmasked);
    }
}

void rts_hook_switch(struct rts_thread *next, enum rts_switch_reason reason)
{
    switch_to(&next->shadow, reason);
}

void rts_hook_idle(enum rts_switch_reason reason)
{
    switch_to((struct rts_shadow *)&rts_no_shadow, reason);
}

void rts_hook_wake(struct rts_thread *thread, enum rts_wake_cause cause)
{
    rts_port_mask_t unmasked = rts_port_mask();
    struct rts_core *core = rts_port_core_state();
    RTS_ADD(core, unmasked, WAKE, rts_thread_id(thread), cause);
    if (rts_is_in_flight(core))
        rts_catalog_note_wake(core, thread);
    else if (rts_is_summing(core))
        rts_jobs_note_wake(thread, cause);
    rts_port_restore(unmasked);
}

void rts_hook_sleep(uint64_t due, const void *caller)
{
    rts_port_mask_t unmasked = rts_port_mask();
    struct rts_core *core = rts_port_core_state();
    RTS_ADD(core, unmasked, SLEEP, (uint32_t)due, (uint32_t)(due >> 32));
    if (rts_is_in_flight(core))
        rts_catalog_note_wait(core, NULL, caller);
    rts_port_restore(unmasked);
}

void rts_hook_irq_enter(uint32_t number, const void *interrupted)
{
    rts_port_mask_t unmasked = rts_port_mask();
    struct rts_core *core = rts_port_core_state();
    if (core->state == RTS_CORE_OFF) {
        rts_port_restore(unmasked);
        return;
    }
    if (RTS_COUNTER_COUNT > 0)
        rts_counters_note_irq(core);
    RTS_ADD(core, unmasked, IRQ_ENTER, number);
    if (RTS_WITH_SAMPLES)
        core->irq_numbers[core->irq_nesting % RTS_KNOWN_NESTING] = number;
    core->depth++;
    if (core->irq_nesting++ == 0) {
        core->interrupted_at = interrupted ? rts_port_interrupted_at(interrupted) : 0;
        core->interrupted_shadow = core->shadow;
        core->shadow = &core->irq_shadow;
    }
    rts_port_restore(unmasked);
}

void rts_hook_irq_due(uint64_t due)
{
    RTS_EMIT(IRQ_DUE, (uint32_t)due, (uint32_t)(due >> 32));
}

void rts_hook_irq_exit(void)
{
    rts_port_mask_t unmasked = rts_port_mask();
    struct rts_core *core = rts_port_core_state();
    RTS_ADD(core, unmasked, IRQ_EXIT, );
    /* It is 0 on a core that is off, and after an exit that had no entry. */
    if (core->irq_nesting > 0) {
        core->depth--;
        if (--core->irq_nesting == 0)
            core->shadow = rts_shadow_of_thread(core);
    } else if (RTS_WITH_PORT_CHECK) {
        rts_port_check_stray_exit(core);
    }
    rts_port_restore(unmasked);
}

__attribute__((noinline)) static void take_tick(struct rts_core *core)
{
    rts_port_mask_t unmasked = rts_port_mask();
    RTS_ADD(core, unmasked, TICK, );
    if (rts_is_in_flight(core))
        rts_catalog_note_running(core, NULL);
    rts_port_restore(unmasked);
    if (core->state == RTS_CORE_OFF)
        return;
    core->has_ticked = true;
    if (RTS_WITH_PORT_CHECK)
        rts_port_check_tick(core);
    if (rts_drain_is_due(core))
        rts_port_request_drain();
}

void rts_hook_tick(void)
{
    struct rts_core *core = rts_port_core_state();
    if (core->rests_until == 0 || rts_port_clock() >= core->rests_until)
        take_tick(core);
}

void rts_hook_mask(const void *caller)
{
    struct rts_core *core = rts_port_core_state();
    if (core->state == RTS_CORE_OFF)
        return;
    core->masked_by = caller;
    core->masked_at = rts_port_clock();
}

void rts_hook_unmask(void)
{
    const struct rts_core *core = rts_port_core_state();
    uint64_t ticks = rts_port_clock() - core->masked_at;
    if (ticks > rts_port_clock_hz() / RTS_SHORTEST_MASKED_PER_SECOND)
        RTS_EMIT(MASKED, ticks > UINT32_MAX ? UINT32_MAX : (uint32_t)ticks,
                 code_offset(core->masked_by));
}

void rts_hook_wait(struct rts_object *object, struct rts_thread *holder, const void *caller)
{
    if (RTS_WITH_CATALOG && holder && !object->is_in_catalog)
        rts_names_keep_object(object);
    uint32_t id = rts_names_use_object(object);
    rts_port_mask_t unmasked = rts_port_mask();
    struct rts_core *core = rts_port_core_state();
    RTS_ADD(core, unmasked, WAIT, id, code_offset(caller), object->kind,
            holder ? rts_thread_id(holder) : 0);
    if (rts_is_in_flight(core))
        rts_catalog_note_wait(core, object, caller);
    rts_port_restore(unmasked);
}

void rts_hook_take(struct rts_object *object, struct rts_thread *receiver, const void *caller)
{
    uint32_t id = rts_names_use_object(object);
    RTS_EMIT(TAKE, id, code_offset(caller), receiver ? rts_thread_id(receiver) : 0);
}

void rts_hook_release(struct rts_object *object)
{
    uint32_t id = rts_names_use_object(object);
    RTS_EMIT(RELEASE, id);
}

void rts_hook_timeout(struct rts_object *object)
{
    RTS_EMIT(TIMEOUT, object->id);
}

struct rts_thread *rts_running_thread(void)
{
    rts_port_mask_t unmasked = rts_port_mask();
    struct rts_thread *thread = rts_current_thread(rts_port_core_state());
    rts_port_restore(unmasked);
    return thread;
}

unsigned rts_running_core(void)
{
    return rts_port_core_number();
}

uint64_t rts_clock(void)
{
    return rts_port_clock();
}

uint32_t rts_clock_hz(void)
{
    return rts_port_clock_hz();
}
