#include "drain.h"

#include "commands.h"
#include "costs.h"
#include "counters.h"
#include "flight.h"
#include "frames.h"
#include "heap.h"
#include "jobs.h"
#include "laps.h"
#include "mode.h"
#include "names.h"
#include "port_check.h"
#include "sampler.h"
#include "stacks.h"

enum {
    NAMES_PER_DRAIN = 4,
    SLOW_FRAMES_PER_DRAIN = 8,
    /* About what fills one of them. */
    SLOW_FRAME_SLOTS = RTS_RING_SLOTS / 8 < 64 ? RTS_RING_SLOTS / 8 : 64,
};

/* Held by the one core that attends to what all of them share. No core waits for it. */
static atomic_uint is_attended;

static uint8_t *put_image(uint8_t *out)
{
    const uint32_t fields[RTS_IMAGE_FIELDS] = {
        RTS_PROTOCOL_VERSION,
        rts_port_clock_hz(),
        RTS_CORES,
        (uint32_t)(uintptr_t)rts_code_start,
        RTS_CODE_SHIFT,
        rts_port_image_flags(rts_offered_events),
    };
    return rts_put_typed(rts_put_head(out, RTS_TAG_TYPED, 0), RTS_IMAGE, fields, RTS_IMAGE_FIELDS,
                         rts_build_id(), rts_build_id_bytes());
}

bool rts_send_image(void)
{
    struct rts_frame *frame = rts_frame_claim();
    if (!frame)
        return false;
    enum rts_mode mode = rts_setting_mode(rts_current_setting());
    uint8_t *out = rts_frame_start(frame, RTS_FRAME_IMAGE, 0,
                                   (struct rts_position){.sequence = rts_names_round()});
    out = RTS_PUT_NOTICE(put_image(out), MODE, mode, rts_mode_is_stopped(), RTS_BUILT_MODES,
                         rts_last_answer.command, rts_last_answer.was_refused);
    out = RTS_PUT_NOTICE(out, SETUP, rts_sample_rate, RTS_SAMPLE_ON, rts_offered_events,
                         rts_counted_events(), RTS_WITH_HEAP, false);
    for (unsigned i = 0; RTS_WITH_COSTS && i < RTS_COSTS; i++)
        out = rts_put_payload(rts_put_head(out, RTS_TAG_TYPED, 0), RTS_WORD(COST),
                              rts_costs[mode][i]);
    if (RTS_WITH_PORT_CHECK)
        out = rts_port_check_put(out);
    size_t size = rts_frame_seal(frame, out);
    if (RTS_WITH_FLIGHT)
        rts_flight_describe(mode == RTS_MODE_FLIGHT, frame->bytes, size);
    rts_frame_send(frame, size);
    return true;
}

void rts_drain_now(struct rts_core *core, rts_port_mask_t unmasked)
{
    /* The last frame is filled with interrupts masked, so a handler always finds one. */
    bool is_last_frame = rts_frames_count(RTS_PARCEL_FILLING) >= RTS_FRAMES_PER_CORE - 1;
    if (!is_last_frame)
        rts_port_restore(unmasked);
    rts_frames_pump();
    /* The second makes up for a first that a heartbeat cut short. */
    for (unsigned i = 0; i < 2; i++)
        rts_frames_send_events(core);
    rts_port_mask();
    core->rests_until = 0;
}

static void report_skipped_calls(struct rts_core *core, rts_port_mask_t unmasked)
{
    if (core->skipped_calls > 0 && core->state == RTS_CORE_RECORDING &&
        core->mode != RTS_MODE_TOTALS) {
        uint32_t calls = __atomic_exchange_n(&core->skipped_calls, 0, __ATOMIC_RELAXED);
        RTS_ADD(core, unmasked, SKIPPED, calls);
    }
}

static bool has_waited(const struct rts_core *core, uint32_t flushes_per_second)
{
    return (uint32_t)rts_port_clock() - (uint32_t)core->sent.time >=
           rts_port_clock_hz() / flushes_per_second;
}

static bool are_slow_events_due(const struct rts_core *core)
{
    return rts_ring_used(core) >= SLOW_FRAME_SLOTS || has_waited(core, RTS_SLOW_FLUSHES_PER_SECOND);
}

static struct rts_notes *notes_of(const struct rts_core *core)
{
    return &rts_core_notes[rts_core_number(core)];
}

static bool send_notes(const struct rts_core *core)
{
    return RTS_WITH_NOTES && rts_notes_are_due(notes_of(core), core) &&
           rts_notes_send(notes_of(core), RTS_FRAME_NOTES, rts_core_number(core));
}

/* Samples come first, since their rate suits the link. The heap and the events take turns. */
static bool send_slow_frame(struct rts_core *core)
{
    static bool is_heaps_turn[RTS_CORES];
    if (rts_frames_has_queued(RTS_FRAME_EVENTS) || rts_frames_has_queued(RTS_FRAME_NOTES) ||
        rts_frames_has_queued(RTS_FRAME_HEAP))
        return false;
    if (send_notes(core))
        return true;
    bool are_events_due = are_slow_events_due(core);
    bool is_heap_next =
        rts_heap_is_due(core) && (is_heaps_turn[rts_core_number(core)] || !are_events_due);
    is_heaps_turn[rts_core_number(core)] = !is_heap_next;
    return is_heap_next ? rts_heap_send() || are_events_due
                        : are_events_due && rts_frames_send_events(core);
}

/* One frame of sums and one of anything else wait at a time, so they share a link that is too slow
 * for both. */
static void send_sums_and_events(struct rts_core *core)
{
    if (!rts_frames_has_queued(RTS_FRAME_SUMS) && !rts_frames_has_queued(RTS_FRAME_CATALOG))
        rts_laps_send_next(core);
    for (bool has_more = true; has_more;) {
        rts_port_mask_t unmasked = rts_port_mask();
        has_more = rts_jobs_skip_ahead(core);
        rts_port_restore(unmasked);
    }
    /* So that the host can tell a quiet core from one whose events are still to come. */
    if (rts_ring_used(core) == 0 && are_slow_events_due(core))
        RTS_EMIT(HEARTBEAT, );
    for (unsigned i = 0; i < SLOW_FRAMES_PER_DRAIN && send_slow_frame(core); i++)
        continue;
}

static void send_events_and_notes(struct rts_core *core)
{
    send_notes(core);
    while (rts_heap_is_due(core) && rts_frames_count(RTS_PARCEL_FREE) > 1 && rts_heap_send())
        continue;
    rts_frames_send_events(core);
}

static void attend(void)
{
    static bool owes_image;
    if (RTS_CORES > 1 && atomic_exchange_explicit(&is_attended, true, memory_order_acquire))
        return;
    owes_image |= RTS_WITH_COMMANDS && rts_commands_obey();
    /* An image frame before a change is through would tell of it too early. */
    if (rts_mode_advance() && rts_frames_count(RTS_PARCEL_FREE) > 1) {
        if (owes_image)
            rts_names_start_round();
        if (owes_image || rts_names_start_round_if_due(rts_outbox_sent_bytes()))
            owes_image = !rts_send_image();
    }
    if (RTS_WITH_STACK_MARKS && !rts_is_in_flight(rts_port_core_state()))
        rts_stacks_look_on();
    if (RTS_CORES > 1)
        atomic_store_explicit(&is_attended, false, memory_order_release);
}

/* A fast link keeps the host's bytes until they are asked for. */
static bool can_rest(const struct rts_core *core)
{
    return core->mode == RTS_MODE_TRACE && core->state == RTS_CORE_RECORDING &&
           !rts_mode_is_changing(core) && rts_port_link_bytes_per_second() == UINT32_MAX &&
           rts_frames_count(RTS_PARCEL_QUEUED) == 0;
}

void rts_drain(void)
{
    struct rts_core *core = rts_port_core_state();
    if (core->state == RTS_CORE_OFF || (RTS_WITH_COSTS && rts_is_measuring_costs))
        return;
    if (RTS_WITH_PORT_CHECK)
        rts_port_check_drain(core);
    rts_frames_pump();
    attend();
    rts_mode_follow(core);
    if (RTS_WITH_SAMPLES)
        rts_sampler_follow();
    if (rts_is_summing(core))
        send_sums_and_events(core);
    else if (!rts_is_in_flight(core))
        send_events_and_notes(core);
    for (unsigned i = 0; i < NAMES_PER_DRAIN; i++)
        if (core->state == RTS_CORE_DROPPING || !rts_names_describe_next())
            break;
    rts_port_mask_t unmasked = rts_port_mask();
    report_skipped_calls(core, unmasked);
    rts_ring_renew_limit(core);
    uint64_t now = rts_port_clock();
    if (!can_rest(core))
        core->rests_until = 0;
    else if (core->has_ticked)
        core->rests_until = now + rts_port_clock_hz() / RTS_FLUSHES_PER_SECOND;
    core->has_ticked = false;
    rts_port_restore(unmasked);
}

bool rts_drain_is_due(const struct rts_core *core)
{
    if ((RTS_WITH_COMMANDS && rts_commands_listen()) || rts_mode_is_changing(core) ||
        rts_frames_count(RTS_PARCEL_QUEUED) > 0)
        return true;
    if (rts_is_summing(core))
        return are_slow_events_due(core) || rts_laps_are_due(core) ||
               (RTS_WITH_NOTES && rts_notes_are_due(notes_of(core), core)) || rts_heap_is_due(core);
    if (rts_is_in_flight(core) || core->state == RTS_CORE_PAUSED)
        return rts_names_round_is_old() || (!rts_is_in_flight(core) && rts_ring_used(core) > 0);
    return has_waited(core, RTS_FLUSHES_PER_SECOND) || core->state == RTS_CORE_DROPPING;
}
