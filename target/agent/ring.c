#include "ring.h"

#include "drain.h"

enum {
    /* Held back for a record that starts just below the mark, for nested drains and for the
     * records that end the stream. */
    CLOSING_SLOTS = RTS_WORD_SLOTS(RTS_WORD(LOST)) + 3,
    RESERVED_SLOTS = RTS_MAX_RECORD_SLOTS + 8 + CLOSING_SLOTS,
    FULL_MARK = RTS_RING_SLOTS - RESERVED_SLOTS,
    WATERMARK = FULL_MARK / 2,
};

struct rts_core rts_cores[RTS_CORES];

/* The port hands this out until a core starts. It is constant, so a probe may fire before RAM is
 * ready. */
const struct rts_core rts_core_off = {.state = RTS_CORE_OFF};

static struct rts_slot rts_rings[RTS_CORES][RTS_RING_SLOTS + RTS_MAX_RECORD_SLOTS];
static atomic_bool is_closing;

RTS_INLINE unsigned wrap_and_measure(struct rts_core *core)
{
    core->head = rts_ring_wrap(core, core->head);
    ptrdiff_t used = core->head - core->tail;
    return (unsigned)(used < 0 ? used + RTS_RING_SLOTS : used);
}

RTS_INLINE bool is_call(uint32_t word)
{
    return word & 1 || word == RTS_RETURN_WORD;
}

/* The caller has made sure of the room. */
static void append(struct rts_core *core, uint32_t word, const uint32_t *payload)
{
    do
        core->head = rts_ring_wrap(core, core->head);
    while (!rts_ring_stamp(core, core->head));
    rts_ring_fill(core, core->head, word, payload, is_call(word) ? 0 : RTS_WORD_PAYLOAD(word));
}

static void drop(struct rts_core *core, uint32_t word)
{
    uint32_t *count = &core->lost[is_call(word) ? RTS_KIND_CALLS : RTS_KIND_SCHEDULING];
    *count += *count != UINT32_MAX;
    core->limit = NULL;
    atomic_store_explicit(&core->state, RTS_CORE_DROPPING, memory_order_relaxed);
}

static void end_loss(struct rts_core *core)
{
    const uint32_t fields[RTS_LOST_FIELDS] = {
        core->lost[RTS_KIND_CALLS], core->lost[RTS_KIND_SCHEDULING], core->thread, core->depth};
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

/* A thread could be switched out of a drain of its own. It may be on another core afterwards. */
static struct rts_core *let_drain_interrupt(rts_port_mask_t unmasked)
{
    rts_port_request_drain();
    rts_port_restore(unmasked);
    rts_port_take_interrupts();
    rts_port_mask();
    return rts_port_core_state();
}

void rts_ring_add_slowly(uint32_t word, const uint32_t *payload, rts_port_mask_t unmasked)
{
    struct rts_core *core = rts_port_core_state();
    if (!is_open(core))
        return;
    if (atomic_load_explicit(&is_closing, memory_order_relaxed)) {
        rts_ring_close(core);
        return;
    }
    unsigned used = wrap_and_measure(core);
    if (!has_room(core, used)) {
        if (core->depth > 0 || rts_port_was_masked(unmasked))
            rts_drain_now(core, unmasked);
        else if (state_of(core) == RTS_CORE_RECORDING)
            core = let_drain_interrupt(unmasked);
        if (!is_open(core))
            return;
        used = wrap_and_measure(core);
        if (!has_room(core, used)) {
            drop(core, word);
            return;
        }
    }
    if (state_of(core) == RTS_CORE_DROPPING) {
        end_loss(core);
        used = wrap_and_measure(core);
    }
    if (used >= WATERMARK)
        rts_port_request_drain();
    struct rts_slot *mark = core->head + ((used < WATERMARK ? WATERMARK : FULL_MARK) - used);
    struct rts_slot *end = core->slots + RTS_RING_SLOTS;
    core->limit = mark < end ? mark : end;
    append(core, word, payload);
}

void rts_ring_add_reserved(struct rts_core *core, uint32_t word, const uint32_t *payload)
{
    /* Inside a gap the host books no time, so the agent's own needs no marks. */
    if (state_of(core) != RTS_CORE_RECORDING)
        return;
    core->limit = NULL;
    if (wrap_and_measure(core) + RTS_WORD_SLOTS(word) < RTS_RING_SLOTS - CLOSING_SLOTS)
        append(core, word, payload);
    else
        drop(core, word);
}

void rts_ring_open(struct rts_core *core)
{
    core->head = core->tail = core->slots = rts_rings[rts_core_number(core)];
    core->sent.time = rts_port_clock();
    core->epoch = (uint32_t)(core->sent.time >> 32);
    append(core, RTS_WORD(CORE_START), NULL);
    atomic_store_explicit(&core->state, RTS_CORE_RECORDING, memory_order_release);
}

void rts_ring_close(struct rts_core *core)
{
    if (!is_open(core))
        return;
    if (state_of(core) == RTS_CORE_DROPPING)
        end_loss(core);
    append(core, RTS_WORD(CORE_STOP), NULL);
    core->limit = NULL;
    /* Publish the records before the state: another core sends them. */
    atomic_store_explicit(&core->state, RTS_CORE_STOPPED, memory_order_release);
}

void rts_ring_close_all(void)
{
    atomic_store(&is_closing, true);
    /* A core may set its limit again at this moment. It then notices at its next mark. */
    for (unsigned i = 0; i < RTS_CORES; i++)
        __atomic_store_n(&rts_cores[i].limit, NULL, __ATOMIC_RELAXED);
}
