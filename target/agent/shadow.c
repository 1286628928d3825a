#include "shadow.h"

#include <stddef.h>

#include "totals.h"

_Static_assert(offsetof(struct rts_core, shadow) == 3 * sizeof(void *) &&
                   offsetof(struct rts_core, is_summing) == 4 * sizeof(void *) &&
                   sizeof(struct rts_return) == (RTS_WITH_TOTALS ? 40 : 8) &&
                   offsetof(struct rts_shadow, stack_base) == 2 * sizeof(void *),
               "the assembly loads these in order");

static const struct rts_return no_return;
const struct rts_shadow rts_no_shadow = {
    .top = (struct rts_return *)&no_return,
    .last = (struct rts_return *)&no_return,
    .stack_base = UINTPTR_MAX,
    .first = (struct rts_return *)&no_return,
    .thread_id = RTS_IDLE_THREAD,
};

static uintptr_t key_of(uintptr_t stack_pointer)
{
    return stack_pointer - RTS_PORT_EXIT_FRAME_BYTES;
}

void rts_shadow_init(struct rts_shadow *shadow, struct rts_return *returns, size_t count,
                     uintptr_t stack_base, uintptr_t stack_top)
{
    shadow->first = shadow->top = shadow->last = rts_no_shadow.first;
    shadow->stack_base = UINTPTR_MAX;
    if (!returns || count == 0)
        return;
    returns[0].address = 0;
    returns[0].stack_key = stack_top;
    shadow->first = shadow->top = returns;
    shadow->last = returns + count - 1;
    shadow->stack_base = stack_base > RTS_PORT_EXIT_FRAME_BYTES ? key_of(stack_base) : 0;
}

/* After a switch inside a handler the core holds the new thread's, too early. */
static struct rts_shadow *current_shadow(struct rts_core *core)
{
    if (core->irq_nesting > 0 && core->shadow != &core->irq_shadow) {
        core->interrupted_shadow = core->shadow;
        core->shadow = &core->irq_shadow;
    }
    return core->shadow;
}

/* Caller: the key is on the stack, so the bottom entry is never below it. */
static bool is_below(const struct rts_shadow *shadow, uintptr_t stack_key)
{
    return shadow->top->stack_key < stack_key;
}

/* One at a time, so that interrupts stay masked only briefly. */
static void end_top_call(struct rts_shadow *shadow, rts_port_mask_t unmasked)
{
    struct rts_core *core = rts_port_core_state();
    if (rts_is_summing(core))
        rts_totals_return(shadow->top, core);
    else
        rts_ring_add_slowly(RTS_RETURN_WORD, NULL, unmasked);
    shadow->top--;
}

bool rts_shadow_enter_slowly(uintptr_t stack_key, rts_port_mask_t unmasked,
                             uintptr_t return_address)
{
    struct rts_core *core = rts_port_core_state();
    rts_count_if_urgent();
    if ((core->shadow == &rts_no_shadow && core->irq_nesting == 0) ||
        core->state >= RTS_CORE_PAUSED)
        return false;
    struct rts_shadow *shadow = current_shadow(core);
    bool is_on_its_stack = stack_key > shadow->stack_base && stack_key < shadow->first->stack_key;
    /* Calls that a jump has left, which nothing reported. */
    if (is_on_its_stack &&
        is_below(shadow, stack_key + (return_address != (uintptr_t)rts_exit_probe))) {
        end_top_call(shadow, unmasked);
        return true;
    }
    if (!is_on_its_stack || shadow->top == shadow->last) {
        core->skipped_calls += core->skipped_calls != UINT32_MAX;
        return false;
    }
    if (rts_is_summing(core) || rts_ring_make_room(RTS_CAUSE_ENTRY, unmasked))
        return true;
    /* Its return will not be seen either. */
    core->lost[RTS_KIND_CALLS] +=
        core->state == RTS_CORE_DROPPING && core->lost[RTS_KIND_CALLS] != UINT32_MAX;
    return false;
}

static const struct rts_return *find(const struct rts_shadow *shadow, uintptr_t stack_key)
{
    for (const struct rts_return *call = shadow->top; call != shadow->first; call--)
        if (call->stack_key == stack_key && call->address != (uintptr_t)rts_exit_probe)
            return call;
    return NULL;
}

uintptr_t rts_shadow_return_slowly(uintptr_t stack_key, rts_port_mask_t unmasked)
{
    struct rts_shadow *shadow = current_shadow(rts_port_core_state());
    const struct rts_return *call = shadow->top;
    if (call->stack_key == stack_key) {
        if (rts_is_summing(rts_port_core_state()) || rts_ring_make_room(RTS_CAUSE_RETURN, unmasked))
            return 0;
        return shadow->top--->address;
    }
    /* Either a jump has left the top call, or it returns with another stack pointer. */
    uintptr_t address = find(shadow, stack_key) ? 0 : call->address;
    if (call == shadow->first)
        __builtin_trap();
    end_top_call(shadow, unmasked);
    return address;
}

void rts_shadow_note_epoch(uint32_t stamp, uint32_t epoch)
{
    struct rts_core *core = rts_port_core_state();
    core->head->stamp = stamp;
    rts_ring_note_epoch(core, core->head, epoch);
}

void rts_shadow_unwind(uintptr_t stack_pointer)
{
    for (bool is_done = false; !is_done;) {
        rts_port_mask_t unmasked = rts_port_mask();
        struct rts_shadow *shadow = current_shadow(rts_port_core_state());
        /* A jump to another stack leaves this one's calls open. */
        is_done = key_of(stack_pointer) >= shadow->first->stack_key ||
                  !is_below(shadow, key_of(stack_pointer) + 1);
        if (!is_done)
            end_top_call(shadow, unmasked);
        rts_port_restore(unmasked);
    }
}

uintptr_t rts_shadow_find(uintptr_t stack_pointer)
{
    rts_port_mask_t unmasked = rts_port_mask();
    const struct rts_shadow *shadow = current_shadow(rts_port_core_state());
    rts_port_restore(unmasked);
    const struct rts_return *call = find(shadow, key_of(stack_pointer));
    return call ? call->address : 0;
}
