/* The shadow stack. A call that seems to have been left may only be on another stack, so it always
 * gets its return address back: the program then runs on, whatever is recorded. */
#include "shadow.h"

#include <asm/errno.h>
#include <asm/signal.h>

enum {
    STUB_FLAGS = (1 << RTS_STUB_INDEX_SHIFT) - 1,
    /* A thread that ends does so just after its outermost call, and has few of those. */
    MOST_CLOSING_CHECKS = 8,
    /* How glibc hides the stack pointer in a jmp_buf. */
    JUMP_STACK_WORD = 6,
    JUMP_ROTATION = 17,
    CONTINUE_UNWIND = 8,
};

/* Its stack may be gone. This system call reads its second argument before it refuses the first. */
static bool holds(const uintptr_t *slot, uintptr_t value)
{
    bool is_near = (uintptr_t)slot / RTS_PAGE_BYTES == (uintptr_t)&value / RTS_PAGE_BYTES;
    return (is_near || RTS_SYSTEM(rt_sigprocmask, -1, (long)slot, 0, sizeof *slot) != -EFAULT) &&
           *slot == value;
}

static bool restore(const struct rts_call *call)
{
    bool is_swapped = call->site && holds(call->slot, call->site);
    if (is_swapped)
        *call->slot = call->address;
    return is_swapped;
}

void rts_end_top_call(struct rts_linux_thread *thread)
{
    if (rts_module.state != RTS_MODULE_ON || !rts_record(thread, RTS_RETURN_WORD, NULL, NULL))
        thread->place--;
}

static void leave_top_call(struct rts_linux_thread *thread)
{
    restore(rts_top(thread));
    rts_end_top_call(thread);
}

static bool is_on(const stack_t *stack, const uintptr_t *slot)
{
    return (uintptr_t)slot - (uintptr_t)stack->ss_sp < stack->ss_size;
}

/* Ends the calls that were entered below `slot`. A handler's own stack is inside all others. */
static void leave_calls_below(struct rts_linux_thread *thread, const uintptr_t *slot)
{
    stack_t handlers = {0};
    RTS_SYSTEM(sigaltstack, 0, (long)&handlers);
    for (const struct rts_call *top; (top = rts_top(thread)) != thread->calls;) {
        bool is_elsewhere = is_on(&handlers, top->slot) != is_on(&handlers, slot);
        if (is_elsewhere ? is_on(&handlers, slot) : top->slot >= slot)
            return;
        leave_top_call(thread);
    }
}

/* With the same slot, only tail calls are open; and a ring of those closes, or it would grow for
 * ever. */
static void leave_calls_at(struct rts_linux_thread *thread, const uintptr_t *slot, uintptr_t site)
{
    const struct rts_call *kept = rts_top(thread);
    bool is_tail_call = kept->slot == slot && kept->site == *slot;
    for (const struct rts_call *call = kept; call->slot == slot; call--)
        kept = !is_tail_call || call->site == site ? call - 1 : kept;
    while (rts_top(thread) > kept)
        leave_top_call(thread);
}

static void leave_for_jump(struct rts_linux_thread *thread, const uintptr_t *buffer)
{
    uintptr_t plain = buffer[JUMP_STACK_WORD];
    uintptr_t guard;
    __asm__("mov %%fs:0x30, %0" : "=r"(guard));
    uintptr_t hidden = (plain >> JUMP_ROTATION | plain << (64 - JUMP_ROTATION)) ^ guard;
    leave_calls_below(thread, (const uintptr_t *)(hidden >> 47 == 0 ? hidden : plain));
}

static void reveal(struct rts_linux_thread *thread, const uintptr_t *slot)
{
    thread->quick_gap = 0;
    thread->revealed_at = slot;
    for (const struct rts_call *call = rts_top(thread); call != thread->calls; call--)
        restore(call);
}

/* Not while the function that walks them still runs, and calls back. */
static void hide_again(struct rts_linux_thread *thread, const uintptr_t *slot, bool is_urgent)
{
    if (!thread->revealed_at || (slot < thread->revealed_at && !is_urgent))
        return;
    for (const struct rts_call *call = thread->calls + 1; call <= rts_top(thread); call++)
        if (call->site && call->slot > slot && holds(call->slot, call->address))
            *call->slot = call->site;
    thread->revealed_at = NULL;
    thread->quick_gap = thread->longest_gap;
}

RTS_INLINE uint32_t number_of(uint32_t stub_word)
{
    return rts_module.first_function + (stub_word >> RTS_STUB_INDEX_SHIFT);
}

RTS_INLINE bool is_superseded(uint32_t stub_word)
{
    uint32_t number = number_of(stub_word);
    return stub_word & RTS_STUB_IS_IMPORT &&
           rts_module.process->superseded[number / 8] >> number % 8 & 1;
}

__attribute__((noinline)) static bool enter_slowly(uint32_t stub_word, uintptr_t *slot,
                                                   uintptr_t site, const uintptr_t *argument)
{
    struct rts_linux_thread *thread = rts_own_thread();
    if (!thread)
        return false;
    rts_catch_up(thread);
    if (rts_top(thread)->slot < slot)
        leave_calls_below(thread, slot);
    leave_calls_at(thread, slot, site);
    hide_again(thread, slot, stub_word & RTS_STUB_UNWINDS);
    if (stub_word & RTS_STUB_JUMPS)
        leave_for_jump(thread, argument);
    if (stub_word & RTS_STUB_WALKS)
        reveal(thread, slot);
    if (!(stub_word & RTS_STUB_RECORDS) || is_superseded(stub_word))
        return false;
    if (rts_top(thread) == &thread->calls[RTS_MAX_DEPTH]) {
        rts_count_skipped_call();
        return false;
    }
    return rts_record(thread, rts_entry_word(number_of(stub_word)), NULL,
                      &(struct rts_call){slot, *slot, site});
}

/* The first tail call of a chain is common enough for the quick way. */
RTS_INLINE bool is_inside(const struct rts_call *top, const uintptr_t *slot, uintptr_t site)
{
    return RTS_LIKELY(top->slot > slot) ||
           (top->slot == slot && top->site == *slot && top->site != site && top[-1].slot != slot);
}

bool rts_enter(uint32_t stub_word, uintptr_t *slot, uintptr_t site, const uintptr_t *argument)
{
    struct rts_linux_thread *thread = rts_known_thread();
    if (RTS_LIKELY(thread && (stub_word & STUB_FLAGS & ~RTS_STUB_IS_IMPORT) == RTS_STUB_RECORDS)) {
        uint64_t place = rts_place(thread);
        if (is_superseded(stub_word))
            return false;
        if (RTS_LIKELY(is_inside(rts_top_at(thread, place), slot, site) &&
                       (uint32_t)place < RTS_MAX_DEPTH && rts_has_room(thread, place) &&
                       rts_try_record(thread, place, rts_entry_word(number_of(stub_word)),
                                      &(struct rts_call){slot, *slot, site}, thread->quick_gap)))
            return true;
    }
    return rts_module.state != RTS_MODULE_OFF && enter_slowly(stub_word, slot, site, argument);
}

static const struct rts_call *find_call(struct rts_linux_thread *thread, const uintptr_t *slot)
{
    for (const struct rts_call *call = rts_top(thread); call != thread->calls; call--)
        if (call->slot == slot && call->site)
            return call;
    return NULL;
}

/* A coroutine has moved to this thread. */
static uintptr_t find_elsewhere(const struct rts_process *process, const uintptr_t *slot)
{
    for (uint32_t index = 0; index < process->ring_count; index++) {
        struct rts_linux_thread *other = (struct rts_linux_thread *)process->threads_at[index];
        const struct rts_call *call = other ? find_call(other, slot) : NULL;
        while (call && call[-1].slot == slot)
            call--;
        if (call)
            return call->address;
    }
    __builtin_trap();
}

__attribute__((noinline)) static uintptr_t return_slowly(uintptr_t *slot)
{
    struct rts_linux_thread *thread = rts_own_thread();
    if (thread)
        rts_catch_up(thread);
    else
        thread = rts_pointed_thread();
    const struct rts_call *call = find_call(thread, slot);
    if (!call)
        return find_elsewhere(thread->process, slot);
    while (rts_top(thread) > call)
        leave_top_call(thread);
    uintptr_t address = call->address;
    hide_again(thread, slot, false);
    rts_end_top_call(thread);
    if (call == thread->calls + 1 && rts_module.state == RTS_MODULE_ON &&
        thread->closing_checks < MOST_CLOSING_CHECKS)
        rts_record_clock(thread);
    thread->closing_checks += call == thread->calls + 1;
    return address;
}

uintptr_t rts_return(uintptr_t *slot)
{
    struct rts_linux_thread *thread = rts_known_thread();
    if (RTS_LIKELY(thread)) {
        uint64_t place = rts_place(thread);
        const struct rts_call *top = rts_top_at(thread, place);
        uintptr_t address = top->address;
        if (RTS_LIKELY(top->slot == slot && rts_has_room(thread, place) &&
                       ((uint32_t)place > 1 || thread->closing_checks >= MOST_CLOSING_CHECKS) &&
                       rts_try_record(thread, place, RTS_RETURN_WORD, NULL, thread->quick_gap)))
            return address;
    }
    return return_slowly(slot);
}

/* The unwinder has reached the innermost stub that still stands in, and reads its slot next. The
 * call stays open until a later probe finds that it was left. */
int rts_let_unwind(void)
{
    struct rts_linux_thread *thread = rts_pointed_thread();
    struct rts_call *call = rts_top(thread);
    while (call != thread->calls && !(call->site && holds(call->slot, call->site)))
        call--;
    for (const uintptr_t *slot = call->slot; call->slot == slot && restore(call); call--)
        call->site = 0;
    return CONTINUE_UNWIND;
}
