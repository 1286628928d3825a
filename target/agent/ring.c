#include "ring.h"

#include "costs.h"
#include "counters.h"
#include "drain.h"
#include "encode.h"
#include "jobs.h"
#include "mode.h"
#include "shadow.h"
#include "totals.h"

enum {
    /* Held back for a record that starts just below the mark, for the marks of two nested drains,
     * for the records that end the stream, and for heartbeats among them. */
    RESERVED_SLOTS =
        RTS_MAX_RECORD_SLOTS + 19 + (RTS_COUNTER_COUNT > 0) * 3 * RTS_WORD_SLOTS(RTS_WORD(COUNTS)),
    FULL_MARK = RTS_RING_SLOTS - RESERVED_SLOTS,
    WATERMARK = FULL_MARK / 2,
    /* What flight mode overwrites at a time, with interrupts masked. */
    FORGOTTEN_SLOTS = FULL_MARK / 4 < 64 ? FULL_MARK / 4 : 64,
};

RTS_SURVIVING struct rts_core rts_cores[RTS_CORES];

/* For the emulator's plugin, which takes the other cores' turns out of these clocks. */
__attribute__((used, section(".rts_clocks"))) static const uintptr_t clock_places[] = {
    (uintptr_t)&rts_cores[0].clock, sizeof rts_cores[0], RTS_CORES};

/* The port hands this out until a core starts. It is constant, so a probe may fire before RAM is
 * ready. */
const struct rts_core rts_core_off = {.state = RTS_CORE_OFF,
                                      .shadow = (struct rts_shadow *)&rts_no_shadow};

RTS_SURVIVING static struct rts_slot rts_rings[RTS_CORES][RTS_RING_SLOTS + RTS_MAX_RECORD_SLOTS];
static atomic_bool is_closing;

RTS_INLINE unsigned wrap_and_measure(struct rts_core *core)
{
    core->head = rts_ring_wrap(core, core->head);
    return rts_ring_used(core);
}

/* The caller has made sure of the room. */
static void append(struct rts_core *core, uint32_t word, const uint32_t *payload)
{
    do
        core->head = rts_ring_wrap(core, core->head);
    while (!rts_ring_stamp(core, core->head));
    rts_ring_fill(core, core->head, word, payload, RTS_WORD_PAYLOAD(word));
}

static void drop(struct rts_core *core, enum rts_cause cause)
{
    uint32_t *count = &core->lost[cause == RTS_CAUSE_OTHER ? RTS_KIND_SCHEDULING : RTS_KIND_CALLS];
    *count += *count != UINT32_MAX;
    rts_ring_clear_limit(core);
    atomic_store_explicit(&core->state, RTS_CORE_DROPPING, memory_order_relaxed);
}

static void end_loss(struct rts_core *core)
{
    const uint32_t fields[RTS_LOST_FIELDS] = {
        core->lost[RTS_KIND_CALLS], core->lost[RTS_KIND_SCHEDULING],
        rts_shadow_of_thread(core)->thread_id, core->depth - core->quiet_depth};
    append(core, RTS_WORD(LOST), fields);
    core->lost[RTS_KIND_CALLS] = core->lost[RTS_KIND_SCHEDULING] = 0;
    atomic_store_explicit(&core->state, RTS_CORE_RECORDING, memory_order_relaxed);
}

RTS_INLINE enum rts_core_state state_of(const struct rts_core *core)
{
    return atomic_load_explicit(&core->state, memory_order_relaxed);
}

RTS_INLINE bool is_open(const struct rts_core *core)
{
    return state_of(core) == RTS_CORE_RECORDING || state_of(core) == RTS_CORE_DROPPING;
}

/* After a loss, wait for half the ring: scraps between gaps would tell the host little. */
RTS_INLINE bool has_room(const struct rts_core *core, unsigned used)
{
    return used < (state_of(core) == RTS_CORE_DROPPING ? WATERMARK : FULL_MARK);
}

/* At least one record gets through. */
static void set_limit(struct rts_core *core, struct rts_slot *head, unsigned used)
{
    ptrdiff_t room =
        (ptrdiff_t)(used < WATERMARK && !rts_is_in_flight(core) ? WATERMARK : FULL_MARK) -
        (ptrdiff_t)used;
    struct rts_slot *end = core->slots + RTS_RING_SLOTS;
    room = room > 0 && !rts_is_counting(core) ? room : 1;
    core->limit = room < end - head ? head + room : end;
    core->switch_limit = rts_is_in_flight(core) ? NULL : core->limit;
}

void rts_ring_renew_limit(struct rts_core *core)
{
    unsigned used = wrap_and_measure(core);
    rts_ring_clear_limit(core);
    if (!rts_is_counting(core) && state_of(core) == RTS_CORE_RECORDING && used < WATERMARK &&
        core->mode == RTS_MODE_TRACE && !atomic_load_explicit(&is_closing, memory_order_relaxed))
        set_limit(core, core->head, used);
}

RTS_INLINE void begin_agent_time(struct rts_core *core, enum rts_cause cause)
{
    uint64_t now = rts_port_stamp();
    const uint32_t fields[RTS_AGENT_BEGIN_FIELDS] = {cause};
    core->head = rts_ring_wrap(core, core->head);
    if (rts_ring_stamp_with(core, core->head, now))
        rts_ring_fill(core, core->head, RTS_WORD(AGENT_BEGIN), fields, RTS_AGENT_BEGIN_FIELDS);
    else
        append(core, RTS_WORD(AGENT_BEGIN), fields);
}

RTS_INLINE void end_agent_time(struct rts_core *core)
{
    struct rts_slot *slot;
    do {
        unsigned used = wrap_and_measure(core);
        slot = core->head;
        slot->word = RTS_WORD(AGENT_END);
        core->head = rts_ring_wrap(core, slot + 1);
        set_limit(core, core->head, used + 1);
        atomic_signal_fence(memory_order_seq_cst);
    } while (!rts_ring_stamp(core, slot));
}

static bool overwrite_oldest(struct rts_core *core)
{
    /* A frozen ring may be being read by another core. */
    if (rts_setting_is_paused(rts_current_setting())) {
        rts_ring_pause(core);
        return false;
    }
    unsigned used = wrap_and_measure(core);
    if (used + FORGOTTEN_SLOTS / 2 >= FULL_MARK) {
        struct rts_cursor cursor = {core->tail, core->sent};
        rts_skip(core, &cursor, used + FORGOTTEN_SLOTS - FULL_MARK, UINT64_MAX);
        core->tail = cursor.slot;
        core->sent = cursor.position;
    }
    return true;
}

/* Whether there is room afterwards. */
__attribute__((noinline)) static bool tend(struct rts_core *core, rts_port_mask_t unmasked)
{
    if (atomic_load_explicit(&is_closing, memory_order_relaxed)) {
        rts_ring_close(core);
        return false;
    }
    if (rts_is_in_flight(core))
        return overwrite_oldest(core);
    /* Where a thread could be switched out, the drain's interrupt has had its chance. */
    if (!has_room(core, wrap_and_measure(core)) &&
        (core->depth > 0 || rts_port_was_masked(unmasked))) {
        core->depth++;
        rts_drain_now(core, unmasked);
        core->depth--;
    }
    unsigned used = wrap_and_measure(core);
    /* The mark that ends this episode counts too. */
    if (used + 1 >= WATERMARK && state_of(core) == RTS_CORE_RECORDING)
        rts_port_request_drain();
    return is_open(core) && has_room(core, used);
}

bool rts_ring_make_room(enum rts_cause cause, rts_port_mask_t unmasked)
{
    struct rts_core *core = rts_port_core_state();
    uint32_t counts[RTS_COUNTS_FIELDS];
    /* Inside a gap the host books no time, so the agent's own needs no marks. */
    if (state_of(core) == RTS_CORE_RECORDING) {
        if (RTS_COUNTER_COUNT > 0)
            rts_counters_pause(core, cause, counts);
        begin_agent_time(core, cause);
        if (RTS_COUNTER_COUNT > 0 && !rts_is_measuring_costs)
            append(core, RTS_WORD(COUNTS), counts);
    } else if (!is_open(core)) {
        if (cause == RTS_CAUSE_ENTRY)
            rts_count_if_urgent();
        return false;
    }
    bool is_roomy = tend(core, unmasked);
    if (state_of(core) == RTS_CORE_RECORDING)
        end_agent_time(core);
    else if (is_roomy)
        end_loss(core);
    if (!is_roomy && is_open(core))
        drop(core, cause);
    if (RTS_COUNTER_COUNT > 0)
        rts_counters_resume(core);
    return is_roomy;
}

void rts_ring_add_slowly(uint32_t word, const uint32_t *payload, rts_port_mask_t unmasked)
{
    struct rts_core *core = rts_port_core_state();
    if (rts_is_summing(core)) {
        rts_totals_note(core, word, payload);
        return;
    }
    while (!rts_ring_add_quickly(core, word, payload, RTS_WORD_PAYLOAD(word)))
        if (!rts_ring_make_room(word == RTS_RETURN_WORD ? RTS_CAUSE_RETURN : RTS_CAUSE_OTHER,
                                unmasked))
            return;
}

void rts_ring_add_if_room(struct rts_core *core, uint32_t word, const uint32_t *payload)
{
    if (atomic_load_explicit(&is_closing, memory_order_relaxed))
        rts_ring_close(core);
    if (!is_open(core))
        return;
    unsigned used = wrap_and_measure(core);
    core->is_behind = used >= FULL_MARK || (core->is_behind && used >= WATERMARK / 4);
    if (used >= FULL_MARK &&
        !(RTS_WITH_TOTALS && rts_jobs_overwrite_oldest(core) && rts_ring_used(core) < FULL_MARK)) {
        drop(core, RTS_CAUSE_OTHER);
        return;
    }
    if (state_of(core) == RTS_CORE_DROPPING)
        end_loss(core);
    append(core, word, payload);
    if (used < WATERMARK && rts_ring_used(core) >= WATERMARK)
        rts_port_request_drain();
}

void rts_ring_pause(struct rts_core *core)
{
    if (is_open(core))
        atomic_store_explicit(&core->state, RTS_CORE_PAUSED, memory_order_release);
    rts_ring_clear_limit(core);
}

/* The next record that fits ends the gap. */
void rts_ring_resume(struct rts_core *core)
{
    if (state_of(core) == RTS_CORE_PAUSED)
        atomic_store_explicit(&core->state, RTS_CORE_DROPPING, memory_order_relaxed);
}

struct rts_slot *rts_ring_slots(const struct rts_core *core)
{
    return rts_rings[rts_core_number(core)];
}

/* The emulator's plugin starts to count a core's stamps when it gets here. */
RTS_OPAQUE void rts_ring_open(struct rts_core *core)
{
    core->head = core->tail = core->slots = rts_ring_slots(core);
    rts_ring_clear_limit(core);
    core->sent.time = rts_port_clock();
    core->epoch = (uint32_t)(core->sent.time >> 32);
    append(core, RTS_WORD(CORE_START), NULL);
    atomic_store_explicit(&core->state, RTS_CORE_RECORDING, memory_order_release);
}

void rts_ring_close(struct rts_core *core)
{
    rts_ring_resume(core);
    if (!is_open(core))
        return;
    if (state_of(core) == RTS_CORE_DROPPING)
        end_loss(core);
    if (rts_is_summing(core))
        rts_totals_leave(core);
    else if (core->skipped_calls > 0 && core->mode != RTS_MODE_TOTALS)
        append(core, RTS_WORD(SKIPPED), &core->skipped_calls);
    append(core, RTS_WORD(CORE_STOP), NULL);
    rts_ring_clear_limit(core);
    /* Publish the records before the state: another core sends them. */
    atomic_store_explicit(&core->state, RTS_CORE_STOPPED, memory_order_release);
}

void rts_ring_close_all(void)
{
    atomic_store(&is_closing, true);
    /* A core may set its limit again at this moment. It then notices at its next mark. */
    for (unsigned i = 0; i < RTS_CORES; i++)
        rts_ring_clear_limit(&rts_cores[i]);
}
