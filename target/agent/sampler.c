#include "sampler.h"

#include "counters.h"
#include "shadow.h"

enum {
    MOST_HZ = 20000,
    FAST_LINK_HZ = 1000,
    /* The samples of all cores take about this part of a slow link. */
    LINK_PARTS = 3,
    USUAL_SAMPLE_BYTES = 64,
    LEAST_EVENTS = 1000,
    /* A sample that is later than this part of a second has been masked. */
    OVERDUE_PER_SECOND = 100000,
    /* A turn that ended so little before a sample was due, ended by that. */
    TURN_SLACK_NS = 64,
};

_Atomic uint32_t rts_sample_rate;

static const enum rts_event sampled = RTS_SAMPLE_ON;

static struct source {
    uint32_t rate, interval, random;
} sources[RTS_CORES];

static uint32_t default_rate(void)
{
    if (sampled != RTS_EVENT_time)
        return sampled <= RTS_EVENT_instructions ? 1000000 : 10000;
    uint32_t hz = rts_port_link_bytes_per_second() / (LINK_PARTS * USUAL_SAMPLE_BYTES * RTS_CORES);
    return hz > FAST_LINK_HZ ? FAST_LINK_HZ : hz > 0 ? hz : 1;
}

bool rts_sampler_set_rate(uint32_t rate)
{
    rate = rate == UINT32_MAX ? default_rate() : rate;
    bool is_possible = sampled == RTS_EVENT_time
                           ? rate <= MOST_HZ
                           : rate == 0 || (rate >= LEAST_EVENTS && rate <= INT32_MAX / 2 &&
                                           rts_offered_events >> sampled & 1);
    if (RTS_WITH_SAMPLES && is_possible)
        rts_sample_rate = rate;
    return RTS_WITH_SAMPLES && is_possible;
}

void rts_sampler_start(void)
{
    rts_sampler_set_rate(RTS_SAMPLE_RATE);
}

/* From half the interval to one and a half, so that no periodic work keeps in step. */
static uint32_t jitter(struct source *source)
{
    source->random = source->random * 1664525 + 1013904223;
    return source->interval / 2 + (uint32_t)((uint64_t)source->random * source->interval >> 32) + 1;
}

void rts_sampler_follow(void)
{
    rts_port_mask_t unmasked = rts_port_mask();
    struct source *source = &sources[rts_port_core_number()];
    uint32_t rate = RTS_WITH_SAMPLES ? rts_sample_rate : 0;
    if (RTS_WITH_SAMPLES && rate != source->rate) {
        rts_port_sampler_stop(sampled);
        source->rate = rate;
        source->random += 0x9e3779b9U * (rts_port_core_number() + 1);
        if (rate > 0) {
            source->interval = sampled == RTS_EVENT_time ? rts_port_clock_hz() / rate : rate;
            rts_port_sampler_start(sampled, jitter(source));
        }
    }
    rts_port_restore(unmasked);
}

void rts_sampler_stop(void)
{
    if (RTS_WITH_SAMPLES)
        rts_port_sampler_stop(sampled);
}

/* Where an emulator's cores take turns, a sample counts only if this one was running when it fell
 * due. Then each stands for the same CPU time. `*late` then counts from its return. */
static bool was_running(const struct rts_sum_clock *clock, uint32_t *late)
{
    if (clock->left_ns_ago == 0)
        return true;
    uint32_t ns_each = sampled == RTS_EVENT_time ? 1000000000 / rts_port_clock_hz() : 1;
    uint64_t late_ns = (uint64_t)*late * ns_each;
    if (clock->back_ns_ago > late_ns + ns_each)
        return true;
    *late = clock->back_ns_ago / ns_each;
    return clock->left_ns_ago <= late_ns + ns_each + TURN_SLACK_NS;
}

static void take_sample(struct rts_core *core, struct rts_place *place, uint32_t overdue)
{
    struct rts_notes *notes = &rts_core_notes[rts_core_number(core)];
    if (rts_notes_have_room(notes)) {
        /* The innermost handler is this one. */
        bool is_irq = core->irq_nesting > 1;
        uint64_t now = rts_port_clock();
        rts_place_find_stack(place, core);
        const uint32_t fields[RTS_SAMPLE_FIELDS] = {
            (uint32_t)now,
            (uint32_t)(now >> 32),
            is_irq ? core->irq_numbers[(core->irq_nesting - 2) % RTS_KNOWN_NESTING]
                   : core->interrupted_shadow->thread_id,
            RTS_PLACE(place),
            is_irq ? 1 : 2 * (place->stack == &core->irq_stack),
            overdue};
        rts_notes_add(notes, RTS_WORD(SAMPLE), fields, place, RTS_STACK_DEPTH_BYTES);
    } else {
        notes->dropped++;
    }
    if (rts_notes_used(notes) >= RTS_NOTE_WORDS / 4)
        rts_port_request_drain();
}

void rts_sampler_interrupt(struct rts_place *place)
{
    struct rts_core *core = rts_port_core_state();
    if (!RTS_WITH_SAMPLES || core->state == RTS_CORE_STOPPED) {
        rts_sampler_stop();
        return;
    }
    core->clock.left_ns_ago = 0;
    rts_port_sum_stamp();
    uint32_t late = rts_port_sampler_lateness(sampled);
    /* A request that has been withdrawn may still come once more. */
    if ((int32_t)late < 0) {
        rts_port_sampler_postpone(sampled, 0);
        return;
    }
    uint32_t own_late = late;
    bool is_busy =
        core->shadow != &rts_no_shadow && core->state < RTS_CORE_PAUSED && !rts_is_in_flight(core);
    bool is_wanted = is_busy && was_running(&core->clock, &own_late);
    uintptr_t interrupted_at = core->interrupted_at;
    if (is_busy)
        rts_hook_irq_enter(RTS_DRAIN_IRQ, NULL);

    /* The times at which samples fall due do not depend on what ran. */
    struct source *source = &sources[rts_core_number(core)];
    uint32_t skipped = late / source->interval;
    uint32_t next = (skipped > 0 ? skipped - 1 : 0) * source->interval + jitter(source);
    while (next <= late)
        next += jitter(source);
    bool is_overdue =
        sampled == RTS_EVENT_time && own_late > rts_port_clock_hz() / OVERDUE_PER_SECOND + 1;
    if (is_wanted)
        take_sample(core, place, is_overdue ? 1 + own_late / source->interval : 0);
    rts_port_sampler_postpone(sampled, next);
    if (is_busy)
        rts_hook_irq_exit();
    core->interrupted_at = interrupted_at;
}
