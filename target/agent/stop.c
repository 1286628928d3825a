/* The end of a run: the only time that the agent waits for the host. */
#include "drain.h"
#include "flight.h"
#include "frames.h"
#include "heap.h"
#include "laps.h"
#include "mode.h"
#include "names.h"
#include "sampler.h"
#include "stacks.h"

enum {
    /* Nothing comes after them to make up for a lost frame. */
    LAST_LAPS = 2,
};

/* Waits until this core's frames are out. False after a second in which the link took nothing. */
static bool wait_for_link(void)
{
    uint32_t since = (uint32_t)rts_port_clock();
    while (rts_frames_count(RTS_PARCEL_QUEUED) > 0) {
        if (rts_frames_pump())
            since = (uint32_t)rts_port_clock();
        else if ((uint32_t)rts_port_clock() - since > rts_port_clock_hz())
            return false;
        else
            rts_port_await_link(true);
    }
    return true;
}

static bool flush(struct rts_core *core)
{
    while (wait_for_link()) {
        if (rts_ring_used(core) == 0)
            return true;
        rts_frames_send_events(core);
    }
    return false;
}

/* A core that has not closed its ring by then has recorded nothing for long, so it is safe to read.
 */
static void close_rings(struct rts_core *own)
{
    rts_ring_close(own);
    rts_ring_close_all();
    uint32_t since = (uint32_t)rts_port_clock();
    for (unsigned i = 0; i < RTS_CORES; i++)
        while (rts_cores[i].state != RTS_CORE_STOPPED && rts_cores[i].state != RTS_CORE_OFF &&
               (uint32_t)rts_port_clock() - since < rts_port_clock_hz() / 4)
            rts_port_relax();
}

static bool flush_all(void)
{
    for (unsigned i = 0; i < RTS_CORES; i++)
        if (rts_cores[i].state != RTS_CORE_OFF && !flush(&rts_cores[i]))
            return false;
    return true;
}

static bool send_rest_of_trace(struct rts_core *core)
{
    /* A last round, so that a host that attached a moment ago still gets every name. */
    RTS_EMIT(AGENT_BEGIN, RTS_CAUSE_OTHER);
    core->depth++;
    bool has_link = flush(core) && rts_send_image();
    while (has_link && rts_names_describe_next())
        has_link = wait_for_link();
    close_rings(core);
    return has_link && flush_all();
}

static bool send_rest_of_totals(struct rts_core *core)
{
    close_rings(core);
    for (unsigned lap = 0; lap < LAST_LAPS; lap++) {
        if (!wait_for_link() || !rts_send_image())
            return false;
        for (unsigned i = 0; i < RTS_CORES; i++)
            for (rts_laps_start_last(&rts_cores[i]);
                 wait_for_link() && rts_laps_send_next(&rts_cores[i]);)
                continue;
    }
    return flush_all();
}

static bool send_flight(struct rts_core *core)
{
    rts_freeze();
    close_rings(core);
    for (rts_flight_start_dump(); wait_for_link();)
        if (rts_flight_send_next())
            return true;
    return false;
}

static bool flush_notes(unsigned core)
{
    struct rts_notes *notes = &rts_core_notes[core];
    while (wait_for_link()) {
        if (rts_notes_used(notes) == 0 && notes->dropped == 0)
            return true;
        rts_notes_send(notes, RTS_FRAME_NOTES, core);
    }
    return false;
}

static bool send_rest_of_notes(const struct rts_core *own)
{
    rts_heap_abandon();
    while (!rts_is_in_flight(own) && wait_for_link() && rts_heap_send())
        continue;
    for (rts_stacks_start_round(); RTS_WITH_STACK_MARKS && rts_stacks_look_at_next();)
        if (!rts_notes_have_room(&rts_core_notes[rts_core_number(own)]) &&
            !flush_notes(rts_core_number(own)))
            return false;
    for (unsigned core = 0; core < RTS_CORES; core++)
        if (!flush_notes(core))
            return false;
    return true;
}

void rts_stop(bool is_fault, int status)
{
    struct rts_core *core = rts_port_core_state();
    if (core->state == RTS_CORE_OFF)
        return;
    rts_port_mask();
    rts_sampler_stop();
    rts_frames_abandon();
    rts_names_start_round();
    bool has_link = rts_is_summing(core)     ? send_rest_of_totals(core)
                    : rts_is_in_flight(core) ? send_flight(core)
                                             : send_rest_of_trace(core);
    struct rts_frame *frame =
        has_link && (!RTS_WITH_NOTES || send_rest_of_notes(core)) && wait_for_link()
            ? rts_frame_claim()
            : NULL;
    if (!frame)
        return;
    uint8_t *out = rts_frame_start(frame, RTS_FRAME_END, 0, (struct rts_position){0});
    rts_frame_send(frame, rts_frame_seal(frame, RTS_PUT_NOTICE(out, END, is_fault, (uint32_t)status,
                                                               false, rts_heap_frames())));
    wait_for_link();
}
