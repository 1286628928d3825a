/* Sorts what a link delivers: frames to the right run, text to the console, and the rest to a
 * count. */
#include <unistd.h>

#include "host/daemon/recorder_state.h"

enum {
    MAX_HELD_TEXT_BYTES = 64 * 1024,
    ROUNDS_PER_REMINDER = 4,
};

bool recorder_finish_run(struct recorder *recorder, enum run_end end, GError **error)
{
    struct recording *recording = g_steal_pointer(&recorder->recording);
    if (!recording)
        return true;
    bool is_fine = true;
    if (recording->is_described && recording->has_events) {
        is_fine = recording_finish(recording, end, error);
        recorder->stored_runs++;
        g_free(recorder->last_run_name);
        recorder->last_run_name = g_strdup(recording->run.name);
        if (is_fine)
            recorder->plan->listener.run_stored(recording);
    } else {
        store_undo(recorder->plan->recording.store);
    }
    recording_free(recording);
    return is_fine;
}

static bool finish_run_if_over(struct recorder *recorder, GError **error)
{
    struct recording *recording = recorder->recording;
    if (!recording || !recording->is_over)
        return true;
    /* The plugin cannot tell a signal from the firmware's own end. */
    if (recording->run.is_agentless && recording->run.end == RUN_EXIT &&
        (recorder->is_stopping || *recorder->plan->should_stop))
        recording->run.end = RUN_STOPPED;
    bool has_firmware_ended = recording->run.end == RUN_EXIT || recording->run.end == RUN_FAULT;
    if (recording->firmware_goes_on)
        recorder->is_done |= recorder->is_dump_due;
    else if (!recorder_is_daemon(recorder) || !has_firmware_ended)
        recorder->is_done = (!has_firmware_ended && !recording->run.is_agentless) ||
                            recorder->link->outlives_firmware;
    bool is_fine = recorder_finish_run(recorder, RUN_STOPPED, error);
    if (has_firmware_ended)
        target_forget(&recorder->target);
    return is_fine;
}

bool recorder_command(struct recorder *recorder, enum rts_verb verb, uint32_t value,
                      uint32_t address, bool is_repeat)
{
    if (!recorder->link || recorder->link->output < 0)
        return false;
    /* It counts on from the target's last answer, which may have been to an earlier daemon. */
    if (!is_repeat)
        recorder->last_command =
            MAX(recorder->last_command, (uint32_t)recorder->target.description.mode.mode.command) %
                INT32_MAX +
            1;
    uint8_t frame[RTS_MAX_RECORD_BYTES];
    size_t size = put_command(frame, recorder->last_command, verb, value, address);
    return write(recorder->link->output, frame, size) == (ssize_t)size;
}

/* A daemon outlasts builds: the board may have been flashed with a new one from the same path. */
static bool check_firmware(struct recorder *recorder, const struct description *description,
                           GError **error)
{
    struct recording_plan *plan = &recorder->plan->recording;
    if (description_check(description, plan->image, plan->source, NULL))
        return true;
    g_autoptr(Image) rebuilt =
        recorder_is_daemon(recorder) ? image_open(plan->image->path, NULL) : NULL;
    if (!rebuilt || !rebuilt->build_id ||
        !description_check(description, rebuilt, plan->source, NULL))
        return description_check(description, plan->image, plan->source, error);
    if (!recorder_finish_run(recorder, RUN_CUT, error))
        return false;
    target_forget(&recorder->target);
    image_close(plan->image);
    plan->image = g_steal_pointer(&rebuilt);
    return true;
}

/* A peer that only replays a capture may hang up on a command, so `record` volunteers them only to
 * a serial line. */
static void prompt_target(struct recorder *recorder, bool is_first)
{
    const struct description *description = &recorder->target.description;
    if (recorder->request)
        return;
    struct totals_state totals =
        recorder->target.totals ? totals_state(recorder->target.totals) : (struct totals_state){0};
    bool has_lost_sums =
        totals.fresh_ticks < totals.lapped_ticks && description->round % ROUNDS_PER_REMINDER == 0;
    if ((description->mode.mode.is_stopped != 0) != recorder->is_paused)
        recorder_command(recorder, recorder->is_paused ? RTS_VERB_STOP : RTS_VERB_START, 0, 0,
                         false);
    else if (((is_first && description->round > 0) || has_lost_sums) &&
             (recorder_is_daemon(recorder) || recorder->link->baud))
        recorder_command(recorder, RTS_VERB_DESCRIBE, 0, 0, false);
}

static bool take_description(struct recorder *recorder, struct frame frame, GError **error)
{
    g_auto(Description) description = {0};
    if (!description_read(&description, frame) || target_has_heard(&recorder->target, &description))
        return true;
    if (!check_firmware(recorder, &description, error))
        return false;
    struct target *target = &recorder->target;
    if (target_has_rebooted(target, &description)) {
        if (!recorder_finish_run(recorder, RUN_CUT, error))
            return false;
        target_forget(target);
    } else if (target_is_described(target) &&
               (description_mode(&description) != description_mode(&target->description) ||
                description.setup.setup.sample_rate !=
                    target->description.setup.setup.sample_rate) &&
               !recorder_finish_run(recorder, RUN_STOPPED, error)) {
        return false;
    }
    bool is_first = !target_is_described(target);
    target_describe(target, &description);
    prompt_target(recorder, is_first);
    return true;
}

static void release_held_text(struct recorder *recorder)
{
    if (recorder->held_text->len > 0)
        recorder->plan->listener.console_text(recorder->held_text->data, recorder->held_text->len);
    g_byte_array_set_size(recorder->held_text, 0);
}

static bool take_frame(struct recorder *recorder, const struct piece *piece, GError **error)
{
    recorder->has_seen_frame = true;
    release_held_text(recorder);
    if (piece->frame.kind == RTS_FRAME_IMAGE && !take_description(recorder, piece->frame, error))
        return false;
    if (!recorder->recording) {
        recorder->recording = recording_new(&recorder->plan->recording, &recorder->target);
        recorder->recording->run.damaged_bytes = recorder->early_damaged_bytes;
        recorder->recording->has_turns = recorder->has_turns;
        recorder->early_damaged_bytes = 0;
    }
    recorder->has_turns |= piece->frame.kind == RTS_FRAME_TURNS;
    if (target_is_described(&recorder->target)) {
        if (!recorder->recording->is_described)
            recording_describe(recorder->recording);
        recording_pause(recorder->recording, recorder->is_paused);
        recorder->heard_us = g_get_monotonic_time();
        recorder->undescribed_bytes = 0;
    }
    recording_add(recorder->recording, piece->frame, piece->size);
    /* Totals stop at the very lap that passes the duration. */
    return (piece->frame.kind != RTS_FRAME_SUMS || recording_advance(recorder->recording, error)) &&
           finish_run_if_over(recorder, error);
}

static bool take_piece(struct recorder *recorder, const struct piece *piece, GError **error)
{
    const struct recorder_plan *plan = recorder->plan;
    if (plan->raw)
        fwrite(piece->bytes, 1, piece->size, plan->raw);
    recorder->undescribed_bytes += (int64_t)piece->size;
    if (piece->kind == PIECE_FRAME)
        return take_frame(recorder, piece, error);
    if (piece->kind == PIECE_DAMAGE)
        *(recorder->recording ? &recorder->recording->run.damaged_bytes
                              : &recorder->early_damaged_bytes) += (int64_t)piece->size;
    else if (recorder->has_seen_frame || recorder->link->is_live)
        plan->listener.console_text(piece->bytes, piece->size);
    else if (recorder->held_text->len < MAX_HELD_TEXT_BYTES)
        g_byte_array_append(recorder->held_text, piece->bytes, (guint)piece->size);
    return true;
}

static bool take_pieces(struct recorder *recorder, struct framer *framer, bool is_final,
                        GError **error)
{
    struct piece piece;
    while (!recorder->is_done && framer_next(framer, is_final, &piece)) {
        /* The frame that the user's stop cut short is no damage. */
        if (is_final && recorder->is_stopping && piece.kind == PIECE_DAMAGE)
            continue;
        if (!take_piece(recorder, &piece, error))
            return false;
    }
    return !recorder->recording ||
           (recording_advance(recorder->recording, error) && finish_run_if_over(recorder, error));
}

bool recorder_read_link(struct recorder *recorder, GError **error)
{
    struct link *link = recorder->link;
    if (link->channel == CHANNEL_CONSOLE) {
        uint8_t text[4096];
        recorder->plan->listener.console_text(text, link->read(link, text, sizeof text));
        return true;
    }
    struct framer *framer = recorder->framers[link->channel];
    size_t room;
    uint8_t *bytes = framer_room(framer, &room);
    framer_fill(framer, link->read(link, bytes, room));
    return take_pieces(recorder, framer, false, error);
}

bool recorder_take_rest(struct recorder *recorder, GError **error)
{
    return take_pieces(recorder, recorder->framers[CHANNEL_TURNS], true, error) &&
           take_pieces(recorder, recorder->framers[CHANNEL_TRACE], true, error);
}
