#include "host/daemon/target.h"

#include "host/text/text.h"

enum {
    MAX_CODE_SHIFT = 16,
};

bool description_read(struct description *description, struct frame frame)
{
    *description = (struct description){.round = frame.sequence, .time_ticks = frame.time_ticks};
    if (!frame_next_notice(&frame, &description->image) || description->image.type != RTS_IMAGE)
        return false;
    description->costs = g_array_new(false, false, sizeof(struct event));
    for (struct event event; frame_next_notice(&frame, &event);) {
        if (event.type == RTS_COST)
            g_array_append_val(description->costs, event);
        else if (event.type == RTS_MODE)
            description->mode = event;
        else if (event.type == RTS_SETUP)
            description->setup = event;
        else if (event.type == RTS_PORT_CHECK)
            description->port_check = event;
    }
    return true;
}

void description_clear(struct description *description)
{
    g_clear_pointer(&description->costs, g_array_unref);
}

bool description_check(const struct description *description, const struct image *image,
                       const char *source, GError **error)
{
    const struct event *event = &description->image;
    g_autofree char *build_id = hex_of(event->text, event->text_bytes);
    if (event->image.version != RTS_PROTOCOL_VERSION)
        return FAIL(error,
                    "%s speaks protocol %" G_GUINT64_FORMAT " and this rtscope speaks %d; use "
                    "the rtscope that the firmware's agent came from",
                    source, event->image.version, RTS_PROTOCOL_VERSION);
    /* The wire carries a long id's beginning. */
    if (!(event->image.flags & RTS_IMAGE_AGENTLESS) && (*build_id || image->build_id) &&
        (!*build_id || !image->build_id || !g_str_has_prefix(image->build_id, build_id)))
        return FAIL(error,
                    "%s is not the firmware on %s (build id %s, target has %s); pass the ELF "
                    "that was running",
                    image->path, source, image->build_id ? image->build_id : "none",
                    *build_id ? build_id : "none");
    if (event->image.cores < 1 || event->image.cores > MAX_STREAMS)
        return FAIL(error, "%s has %" G_GUINT64_FORMAT " cores and the limit is %d; record fewer",
                    source, event->image.cores, MAX_STREAMS);
    if (event->image.clock_hz < MIN_CLOCK_HZ || event->image.clock_hz > INT64_MAX ||
        event->image.code_shift > MAX_CODE_SHIFT)
        return FAIL(error,
                    "%s has a clock of %" G_GUINT64_FORMAT " Hz, or a bad description; "
                    "rts_port_clock_hz must give at least %d",
                    source, event->image.clock_hz, MIN_CLOCK_HZ);
    return true;
}

bool target_has_heard(const struct target *target, const struct description *description)
{
    return description->round > 0 && description->round == target->earlier_round &&
           description->time_ticks == target->earlier_ticks;
}

bool target_has_rebooted(const struct target *target, const struct description *description)
{
    const struct description *old = &target->description;
    return target_is_described(target) &&
           (description->round == 0 || description->round < old->round ||
            description->time_ticks < old->time_ticks ||
            description->image.image.cores != old->image.image.cores);
}

void target_describe(struct target *target, struct description *description)
{
    if (description->time_ticks != target->description.time_ticks) {
        target->earlier_round = target->description.round;
        target->earlier_ticks = target->description.time_ticks;
    }
    description_clear(&target->description);
    target->description = *description;
    description->costs = NULL;
    if (description_mode(description) != RTS_MODE_TOTALS)
        g_clear_pointer(&target->totals, totals_free);
    else if (!target->totals)
        target->totals =
            totals_new((unsigned)description->image.image.cores, description->image.image.clock_hz);
}

void target_forget(struct target *target)
{
    description_clear(&target->description);
    totals_free(target->totals);
    libraries_clear(&target->libraries);
    for (unsigned i = 0; i < MAX_STREAMS; i++)
        g_clear_pointer(&target->unused_turns[i], g_array_unref);
    *target = (struct target){0};
}

size_t put_command(uint8_t *frame, uint32_t id, enum rts_verb verb, uint32_t value,
                   uint32_t address)
{
    uint8_t *out = rts_put_header(frame, RTS_FRAME_COMMAND, 0, &(struct rts_position){0});
    return rts_seal_frame(frame, RTS_PUT_NOTICE(out, COMMAND, id, verb, value, address),
                          frame_crc32);
}
