/* What a probe does in totals mode.
 *
 * A return adds the call's time to its function's self time and takes it off the caller's. It sets
 * a total to what that was at the entry, plus the call's time, so recursion counts once. */
#include "totals_calls.h"

#include "shadow.h"

RTS_INLINE void open_call(struct rts_return *call, struct rts_row *edge,
                          const struct rts_core *core)
{
    call->edge = edge;
    call->function = edge->function;
    edge->calls++;
    call->edge_before = edge->total;
    call->function_before = call->function->total;
    /* The return takes off all of the cost, and this part of it is the caller's. */
    call->entered = rts_totals_clock(core) - core->outer_cost;
}

RTS_INLINE int64_t close_call(const struct rts_return *call, int64_t now)
{
    int64_t time = now - call->entered;
    struct rts_row *function = call->function;
    call->edge->total = call->edge_before + time;
    function->total = call->function_before + time;
    function->self += time;
    call[-1].function->self -= time;
    return time;
}

/* Without a hint these are conditional stores, and a call costs the same whether it sets a record
 * or not. */
RTS_INLINE void note_extremes(struct rts_row *edge, int64_t time)
{
    if (time < edge->min)
        edge->min = time;
    if (time > edge->max)
        edge->max = time;
}

__attribute__((noinline)) static void enter_slowly(uint32_t word, struct rts_return *call,
                                                   struct rts_core *core)
{
    open_call(call, rts_totals_find_edge(core, call[-1].function, word), core);
}

RTS_INLINE void enter(uint32_t word, struct rts_return *call, struct rts_core *core)
{
    const struct rts_row *caller = call[-1].function;
    struct rts_row *edge = *rts_table_bucket(caller, word);
    if (RTS_LIKELY(edge->owner == caller && edge->word == word))
        open_call(call, edge, core);
    else
        enter_slowly(word, call, core);
}

RTS_INLINE void leave(const struct rts_return *call, struct rts_core *core)
{
    uint64_t stamp = rts_port_sum_stamp();
    core->clock.bias -= core->call_cost;
    int64_t now = (int64_t)((stamp << RTS_COST_FRACTION_BITS) + (uint64_t)core->clock.bias);
    struct rts_row *edge = call->edge;
    note_extremes(edge, close_call(call, now));
}

void rts_totals_enter(uint32_t word, struct rts_return *call, struct rts_core *core)
{
    enter(word, call, core);
}

void rts_totals_return(struct rts_return *call, struct rts_core *core)
{
    if (RTS_LIKELY(call->edge))
        leave(call, core);
}

/* The last place of a full shadow stack has no edge, and counts the calls that are deeper. */
__attribute__((noinline)) static void push_too_deep(struct rts_core *core,
                                                    struct rts_shadow *shadow)
{
    if (shadow->first == shadow->last)
        return;
    core->skipped_calls += core->skipped_calls != UINT32_MAX;
    if (shadow->top != shadow->last) {
        struct rts_return *call = ++shadow->top;
        call->address = call->stack_key = 0;
        call->edge = NULL;
        call->function = call[-1].function;
        call->entered = 0;
    }
    shadow->top->entered++;
}

void rts_totals_push(uint32_t word, struct rts_core *core, rts_port_mask_t unmasked)
{
    struct rts_shadow *shadow = core->shadow;
    struct rts_return *call = shadow->top + 1;
    if (RTS_LIKELY(call < shadow->last)) {
        shadow->top = call;
        call->address = call->stack_key = 0;
        enter(word, call, core);
    } else {
        push_too_deep(core, shadow);
    }
    rts_port_restore(unmasked);
}

void rts_totals_pop(struct rts_core *core, rts_port_mask_t unmasked)
{
    struct rts_shadow *shadow = core->shadow;
    struct rts_return *call = shadow->top;
    if (RTS_LIKELY(call->edge)) {
        shadow->top = call - 1;
        leave(call, core);
    } else if (call != shadow->first && --call->entered == 0) {
        shadow->top = call - 1;
    }
    rts_port_restore(unmasked);
}

void rts_calls_adopt(struct rts_shadow *shadow, struct rts_row *context, bool is_from_start)
{
    if (shadow->first == shadow->last)
        return;
    if (!rts_has_elf_probes())
        shadow->top = shadow->first;
    struct rts_row *unknown =
        is_from_start ? NULL : rts_table_find(context, RTS_UNKNOWN_WORD, RTS_ROW_FUNCTION, NULL);
    for (struct rts_return *call = shadow->first; call <= shadow->top; call++) {
        call->edge = NULL;
        call->function = unknown ? unknown : context;
    }
}

struct rts_row *rts_calls_swap_root(struct rts_shadow *shadow, struct rts_row *root)
{
    struct rts_row *old = shadow->top->function;
    if (shadow->first != shadow->last)
        shadow->top->function = root;
    return old;
}

void rts_calls_end_all(struct rts_shadow *shadow, int64_t now)
{
    for (; shadow->top != shadow->first; shadow->top--)
        if (shadow->top->edge)
            close_call(shadow->top, now);
}

/* With compiler probes a call has no use for its address and key, so they hold its last two
 * buffers. */
void rts_calls_set_jump(struct rts_shadow *shadow, uintptr_t buffer, int64_t now)
{
    (void)now;
    if (shadow->first != shadow->last && shadow->top->address != buffer) {
        shadow->top->stack_key = shadow->top->address;
        shadow->top->address = buffer;
    }
}

void rts_calls_jump(struct rts_shadow *shadow, uintptr_t buffer, int64_t now)
{
    for (; shadow->top != shadow->first && shadow->top->address != buffer &&
           shadow->top->stack_key != buffer;
         shadow->top--)
        if (shadow->top->edge)
            note_extremes(shadow->top->edge, close_call(shadow->top, now));
}

void rts_calls_add_open(const struct rts_return *first, const struct rts_return *top,
                        const struct rts_row *row, int64_t now, struct rts_row *copy)
{
    for (const struct rts_return *call = top; call > first; call--) {
        if (!call->edge)
            continue;
        int64_t time = now - rts_sum_costs.call - call->entered;
        if (call->edge == row)
            copy->total = call->edge_before + time;
        if (call->function == row) {
            copy->total = call->function_before + time;
            copy->self += time;
        }
        if (call[-1].function == row)
            copy->self -= time;
    }
}
