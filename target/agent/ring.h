/* A core's queue of records. The core fills it with interrupts masked, and the drain empties it.
 *
 * Every rts_port_stamp() becomes exactly one record, and a dropped record takes no stamp. That is
 * how the emulator's turns, which are counted in stamps, find their place in the stream. */
#ifndef RTS_RING_H
#define RTS_RING_H

#include <stdatomic.h>

#include "config.h"
#include "protocol/slots.h"
#include "rtscope_hooks.h"

enum {
    RTS_RING_SLOTS =
        (RTS_RING_BYTES < RTS_LEAST_RING_BYTES ? RTS_LEAST_RING_BYTES : RTS_RING_BYTES) /
        sizeof(struct rts_slot),
    RTS_KNOWN_NESTING = 8,
};

enum rts_core_state {
    RTS_CORE_OFF,
    RTS_CORE_RECORDING,
    RTS_CORE_DROPPING,
    /* It drops, and counts nothing. */
    RTS_CORE_PAUSED,
    RTS_CORE_STOPPED,
};

/* What the ring drops is counted by kind, in the order of the LOST record's fields. */
enum rts_kind {
    RTS_KIND_CALLS,
    RTS_KIND_SCHEDULING,
    RTS_KINDS,
};

/* Times with RTS_COST_FRACTION_BITS of fraction. The emulator's plugin knows this layout. */
struct rts_sum_clock {
    /* The CPU time of whatever runs now is the clock plus this. */
    int64_t bias;
    int64_t away;
    /* The same in whole nanoseconds; and when its latest turn away began and ended. */
    uint32_t away_ns, left_ns_ago, back_ns_ago;
};

/* The ELF probes' assembly knows the first five members. */
struct rts_core {
    struct rts_slot *head;
    /* Below this a record needs no thought. It marks the watermark, the wrap and all else. */
    struct rts_slot *limit;
    /* The clock's upper half at the last stamp. */
    uint32_t epoch;
    /* Of whatever runs now: a thread, idle or the handlers. */
    struct rts_shadow *shadow;
    /* In totals mode: the probes add to the table, and `limit` stays NULL. */
    bool is_summing;
    enum rts_mode mode;
    /* As `limit`, but NULL where a switch needs more than its record. */
    struct rts_slot *switch_limit;
    struct rts_sum_clock clock;
#if RTS_WITH_TOTALS
    /* What a call's probes cost in all, and outside its stamps. */
    int64_t call_cost, outer_cost;
#endif
    /* In totals mode: the ring has run full, and has not nearly emptied since. */
    bool is_behind;
    /* Every record takes the slow way, for the counters. Only the costs are measured without. */
    bool is_counting;
    /* The value of rts_setting that it has taken on. */
    uint32_t setting;
    /* Of `depth`, the handlers that are left out of the events. */
    uint32_t quiet_depth;
    /* Open handlers and drains. Kept through a loss, so that the host can carry on after it. */
    uint32_t depth;

    uint32_t irq_nesting;
    uint32_t irq_numbers[RTS_KNOWN_NESTING];
    struct rts_stack irq_stack;
    struct rts_shadow *interrupted_shadow;
    struct rts_shadow irq_shadow;
    uint32_t skipped_calls;

    _Atomic enum rts_core_state state;
    uint32_t lost[RTS_KINDS];
    /* A record that starts before the end runs on into spare slots: none wraps. */
    struct rts_slot *slots;
    struct rts_slot *tail;
    /* The stream up to the tail. */
    struct rts_position sent;

    /* Unless 0: ticks before this time have nothing to do. */
    uint64_t rests_until;
    /* Since the last drain. A rest needs it, or a busy core would never listen to the host. */
    bool has_ticked;
    /* Where the outermost handler has interrupted the thread, or 0. */
    uintptr_t interrupted_at;
    const void *masked_by;
    uint64_t masked_at;
};

extern struct rts_core rts_cores[RTS_CORES];

static inline unsigned rts_core_number(const struct rts_core *core)
{
    return (unsigned)(core - rts_cores);
}

static inline struct rts_slot *rts_ring_wrap(const struct rts_core *core, struct rts_slot *slot)
{
    return slot >= core->slots + RTS_RING_SLOTS ? core->slots : slot;
}

static inline bool rts_is_summing(const struct rts_core *core)
{
    return RTS_WITH_TOTALS && core->is_summing;
}

static inline bool rts_is_counting(const struct rts_core *core)
{
    return RTS_COUNTER_COUNT > 0 && core->is_counting;
}

static inline bool rts_is_in_flight(const struct rts_core *core)
{
    return RTS_WITH_FLIGHT && core->mode == RTS_MODE_FLIGHT;
}

static inline unsigned rts_ring_used(const struct rts_core *core)
{
    ptrdiff_t used = rts_ring_wrap(core, core->head) - core->tail;
    return (unsigned)(used < 0 ? used + RTS_RING_SLOTS : used);
}

/* A call in an interrupt that the agent never masks records nothing, and is counted. */
static inline void rts_count_if_urgent(void)
{
    if (rts_port_is_urgent())
        __atomic_fetch_add(&rts_cores[rts_port_core_number()].skipped_calls, 1, __ATOMIC_RELAXED);
}

/* Sends the next record the slow way. From any core. */
static inline void rts_ring_clear_limit(struct rts_core *core)
{
    __atomic_store_n(&core->limit, NULL, __ATOMIC_RELAXED);
    __atomic_store_n(&core->switch_limit, NULL, __ATOMIC_RELAXED);
}

/* Gives a stamp whose epoch is new to a heartbeat in the slot at the head. */
RTS_INLINE void rts_ring_note_epoch(struct rts_core *core, struct rts_slot *slot, uint32_t epoch)
{
    slot->word = RTS_WORD(HEARTBEAT) | (epoch - core->epoch) << RTS_WORD_EPOCH_SHIFT;
    core->epoch = epoch;
    core->head = slot + 1;
}

/* Stamps the slot at the head. False if the stamp went to a heartbeat instead. */
RTS_INLINE bool rts_ring_stamp_with(struct rts_core *core, struct rts_slot *slot, uint64_t now)
{
    slot->stamp = (uint32_t)now;
    if (RTS_LIKELY((uint32_t)(now >> 32) == core->epoch))
        return true;
    rts_ring_note_epoch(core, slot, (uint32_t)(now >> 32));
    return false;
}

#define rts_ring_stamp(core, slot) rts_ring_stamp_with(core, slot, rts_port_stamp())

RTS_INLINE void rts_ring_fill(struct rts_core *core, struct rts_slot *slot, uint32_t word,
                              const uint32_t *payload, unsigned payload_words)
{
    slot->word = word;
    for (unsigned i = 0; i < payload_words; i++)
        rts_slot_payload(slot)[i] = payload[i];
    core->head = slot + 1 + (payload_words + 1) / 2;
}

/* The quick way in. False if rts_ring_add_slowly has to add the record.
 * Caller: the owning core, with interrupts masked, as for all that follow. */
RTS_INLINE bool rts_ring_add_quickly(struct rts_core *core, uint32_t word, const uint32_t *payload,
                                     unsigned payload_words)
{
    struct rts_slot *slot = core->head;
    if (!RTS_LIKELY(slot < core->limit && rts_ring_stamp(core, slot)))
        return false;
    rts_ring_fill(core, slot, word, payload, payload_words);
    return true;
}

/* Moves the limit, after a drain if need be, so that the quick way is worth another try; or counts
 * a drop and is false. `unmasked` is the state in which the agent was entered: inside a handler, a
 * drain runs in that state.
 *
 * Its time lies between two stamps, and the way to the first and from the second never varies, so
 * the host can take all of it out. */
bool rts_ring_make_room(enum rts_cause cause, rts_port_mask_t unmasked);

/* Adds any record but an entry, or counts a drop. */
void rts_ring_add_slowly(uint32_t word, const uint32_t *payload, rts_port_mask_t unmasked);

/* For totals mode: a full ring loses its oldest records, or else this one. It never drains. */
void rts_ring_add_if_room(struct rts_core *core, uint32_t word, const uint32_t *payload);

/* The time in between is a gap in the stream, in which nothing counts as lost. */
void rts_ring_pause(struct rts_core *core);
void rts_ring_resume(struct rts_core *core);

/* After a drain, so that the next record takes the quick way, whose cost is known. */
void rts_ring_renew_limit(struct rts_core *core);

struct rts_slot *rts_ring_slots(const struct rts_core *core);

/* Empties the ring, and starts its stream. */
void rts_ring_open(struct rts_core *core);
void rts_ring_close(struct rts_core *core);

/* Makes every core close its own ring at its next record, even with interrupts masked. */
void rts_ring_close_all(void);

/* Adds a record of the message table, as RTS_ADD(core, unmasked, WAKE, thread, cause). */
#define RTS_ADD(core, unmasked, NAME, ...)                                                         \
    do {                                                                                           \
        const uint32_t fields[] = {0, __VA_ARGS__};                                                \
        _Static_assert(sizeof fields / 4 == 1 + RTS_##NAME##_FIELDS, "fields of " #NAME);          \
        if (!rts_ring_add_quickly(core, RTS_WORD(NAME), fields + 1, RTS_##NAME##_FIELDS))          \
            /* A second array, so that the quick way keeps the first in registers. */              \
            rts_ring_add_slowly(RTS_WORD(NAME), (const uint32_t[]){0, __VA_ARGS__} + 1, unmasked); \
    } while (0)

/* The same from any context. */
#define RTS_EMIT(NAME, ...)                                          \
    do {                                                             \
        rts_port_mask_t unmasked = rts_port_mask();                  \
        RTS_ADD(rts_port_core_state(), unmasked, NAME, __VA_ARGS__); \
        rts_port_restore(unmasked);                                  \
    } while (0)

#endif
