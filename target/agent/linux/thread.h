/* A thread's ring and shadow stack. The GS register, which Linux programs leave alone, points to
 * them, so the agents of all probed files in a process share them.
 *
 * A signal's handler may record in the middle of any probe, and may never come back. So a record
 * is made by one instruction, which fills its slot; whoever comes next moves the thread's place on
 * if the probe has not. */
#ifndef RTS_LINUX_THREAD_H
#define RTS_LINUX_THREAD_H

#include "protocol/process.h"
#include "system.h"

enum {
    RTS_MAX_DEPTH = 65535,
};

struct rts_call {
    /* Where its return address lies, the real one, and the one in its stub that stands in for it.
     * The last is 0 if nothing does. */
    uintptr_t *slot, address, site;
};

struct rts_linux_thread {
    struct rts_thread_ring ring;
    /* The rest is private, so a forked child keeps its own. */
    _Alignas(RTS_PAGE_BYTES) uint64_t place;
    /* Before this position a record needs no thought. */
    uint32_t limit;
    uint32_t closing_checks;
    uint64_t last_stamp;
    /* The longest that needs no clock record; and the same, or 0 while probes must take the slow
     * way. */
    uint64_t longest_gap, quick_gap;
    /* Its time off the processor at the last clock record, and how many have found no more. */
    uint64_t absent_ns;
    uint32_t calm_checks;
    /* Unless NULL: the real return addresses are in place for the call that was entered here. */
    const uintptr_t *revealed_at;
    struct rts_process *process;
    /* The first is no call, and lies above all. */
    struct rts_call calls[RTS_MAX_DEPTH + 1];
};

enum rts_module_state {
    RTS_MODULE_NEW,
    RTS_MODULE_ON,
    RTS_MODULE_OFF,
};

/* Of the file that holds this copy of the agent. A fork wipes its page. */
extern struct rts_module {
    _Alignas(RTS_PAGE_BYTES) enum rts_module_state state;
    uint32_t first_function;
    struct rts_process *process;
} rts_module;

/* A place is the ring's position and the depth of calls, so that both change at once. */
RTS_INLINE uint32_t rts_position_of(uint64_t place)
{
    return (uint32_t)(place >> 32);
}

RTS_INLINE struct rts_call *rts_top_at(struct rts_linux_thread *thread, uint64_t place)
{
    return &thread->calls[(uint32_t)place];
}

RTS_INLINE uint64_t rts_place(const struct rts_linux_thread *thread)
{
    return __atomic_load_n(&thread->place, __ATOMIC_RELAXED);
}

RTS_INLINE struct rts_call *rts_top(struct rts_linux_thread *thread)
{
    return rts_top_at(thread, rts_place(thread));
}

RTS_INLINE uint64_t rts_place_after(uint64_t place, uint32_t word)
{
    return place + (UINT64_C(1) << 32) + (word & 1) - (word == RTS_RETURN_WORD);
}

RTS_INLINE void *rts_slot_at(struct rts_linux_thread *thread, uint64_t place)
{
    return &thread->ring.slots[rts_position_of(place) % RTS_THREAD_SLOTS];
}

RTS_INLINE bool rts_has_room(const struct rts_linux_thread *thread, uint64_t place)
{
    return (int32_t)(rts_position_of(place) - thread->limit) < 0;
}

/* Reads the slot at that place. False if it is filled, or the thread has moved on. */
RTS_INLINE bool rts_is_vacant(struct rts_linux_thread *thread, uint64_t place, uint64_t *content)
{
    *content = *(volatile uint64_t *)rts_slot_at(thread, place);
    rts_compiler_barrier();
    return (*content & RTS_LAP_BIT) != rts_lap_of(rts_position_of(place)) &&
           rts_place(thread) == place;
}

/* False if a handler has filled it since. */
RTS_INLINE bool rts_fill(struct rts_linux_thread *thread, uint64_t place, uint64_t content,
                         uint32_t word, uint32_t stamp)
{
    if (!rts_swap_if(rts_slot_at(thread, place), content,
                     (uint64_t)stamp << 32 | word | rts_lap_of(rts_position_of(place))))
        return false;
    rts_swap_if(&thread->place, place, rts_place_after(place, word));
    return true;
}

/* One try at a record without fields, at most `longest_gap` after the last. An entry has a call. */
RTS_INLINE bool rts_try_record(struct rts_linux_thread *thread, uint64_t place, uint32_t word,
                               const struct rts_call *call, uint64_t longest_gap)
{
    uint64_t content;
    if (!RTS_LIKELY(rts_is_vacant(thread, place, &content)))
        return false;
    if (call)
        rts_top_at(thread, place)[1] = *call;
    uint64_t now = rts_ticks();
    if (!RTS_LIKELY(now - thread->last_stamp < longest_gap &&
                    rts_fill(thread, place, content, word, (uint32_t)now)))
        return false;
    thread->last_stamp = now;
    return true;
}

RTS_INLINE struct rts_linux_thread *rts_pointed_thread(void)
{
    return (struct rts_linux_thread *)__builtin_ia32_rdgsbase64();
}

/* NULL unless this file records, and the thread has its own ring: it inherits its creator's GS. */
RTS_INLINE struct rts_linux_thread *rts_known_thread(void)
{
    struct rts_linux_thread *thread =
        rts_module.state == RTS_MODULE_ON ? rts_pointed_thread() : NULL;
    return thread && thread->ring.owner == rts_thread_pointer() ? thread : NULL;
}

/* attach.c. The first gives the thread its ring if need be, and is NULL if nothing records. The
 * second waits a while for the host to change the word, and is false if the host has gone. */
struct rts_linux_thread *rts_own_thread(void);
bool rts_await_host(struct rts_process *process, uint32_t *word, uint32_t value);
void rts_ring_doorbell(struct rts_process *process);
void rts_count_skipped_call(void);

/* ring.c. Each first finishes what an interrupted probe has begun. `rts_record` is false if the
 * host has gone. */
void rts_thread_start(struct rts_linux_thread *thread, struct rts_process *process,
                      uint64_t since_ticks);
void rts_catch_up(struct rts_linux_thread *thread);
bool rts_record(struct rts_linux_thread *thread, uint32_t word, const uint32_t *payload,
                const struct rts_call *call);
void rts_record_clock(struct rts_linux_thread *thread);

/* shadow.c. Ends the top call, whether or not anything records. */
void rts_end_top_call(struct rts_linux_thread *thread);

#endif
