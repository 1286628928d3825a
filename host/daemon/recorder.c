#include "host/daemon/recorder.h"

#include <errno.h>

#include "host/decode/framer.h"

enum {
    COMMIT_SPACING_US = G_USEC_PER_SEC / 2,
    /* For a file, which is read as fast as it goes and which nobody watches. */
    FILE_COMMIT_SPACING_US = 5 * G_USEC_PER_SEC,
    PROGRESS_SPACING_US = G_USEC_PER_SEC / 10,
    SILENCE_SECONDS = 10,
    /* An agent describes itself far more often. */
    MAX_UNDESCRIBED_BYTES = 256 << 20,
    MAX_HELD_TEXT_BYTES = 64 * 1024,
};

struct recorder {
    const struct recorder_plan *plan;
    struct framer *framers[CHANNEL_CONSOLE];
    /* The run that frames go to; NULL between runs. */
    struct recording *recording;
    /* Noise that came before it. */
    int64_t early_damaged_bytes;
    unsigned stored_runs;
    bool has_seen_frame, is_stopping, is_done;
    /* Text before the first frame: a file that is no capture must not be poured out. */
    GByteArray *held_text;
    int64_t undescribed_bytes;
    int64_t heard_us, committed_us, shown_us;
};

static bool finish_run(struct recorder *recorder, enum run_end end, GError **error)
{
    struct recording *recording = g_steal_pointer(&recorder->recording);
    if (!recording)
        return true;
    bool is_fine = true;
    if (recording->is_described && recording->has_events) {
        is_fine = recording_finish(recording, end, error);
        recorder->stored_runs++;
        if (is_fine)
            recorder->plan->listener.run_stored(recording);
    } else {
        store_undo(recorder->plan->recording.store);
    }
    recording_free(recording);
    return is_fine;
}

static void stop_link(struct recorder *recorder)
{
    recorder->is_stopping = true;
    recorder->plan->link->stop(recorder->plan->link);
}

static bool finish_run_if_over(struct recorder *recorder, GError **error)
{
    const struct recording *recording = recorder->recording;
    if (!recording || !recording->is_over)
        return true;
    bool has_firmware_ended = recording->run.end == RUN_EXIT || recording->run.end == RUN_FAULT;
    recorder->is_done = !has_firmware_ended || recorder->plan->link->outlives_firmware;
    return finish_run(recorder, RUN_STOPPED, error);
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
    if (recorder->recording && recording_is_left_by(recorder->recording, piece->frame) &&
        !finish_run(recorder, RUN_CUT, error))
        return false;
    if (!recorder->recording) {
        recorder->recording = recording_new(&recorder->plan->recording);
        recorder->recording->run.damaged_bytes = recorder->early_damaged_bytes;
        recorder->early_damaged_bytes = 0;
    }
    if (!recording_add(recorder->recording, piece->frame, piece->size, error))
        return false;
    if (recorder->recording->is_described) {
        recorder->heard_us = g_get_monotonic_time();
        recorder->undescribed_bytes = 0;
    }
    return finish_run_if_over(recorder, error);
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
    else if (recorder->has_seen_frame || plan->link->is_live)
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

static bool read_link(struct recorder *recorder, GError **error)
{
    struct link *link = recorder->plan->link;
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

static bool check_raw(const struct recorder_plan *plan, GError **error)
{
    return !plan->raw || (fflush(plan->raw) == 0 && !ferror(plan->raw)) ||
           FAIL(error, "cannot write to %s: %s; free some disk space or choose another --save-raw",
                plan->raw_path, g_strerror(errno));
}

static bool is_described(const struct recorder *recorder)
{
    return recorder->stored_runs > 0 || (recorder->recording && recorder->recording->is_described);
}

/* A firmware that hangs never reaches its duration. Without one, the user decides when to stop. */
static bool has_given_up(const struct recorder *recorder, int64_t now_us)
{
    const struct recorder_plan *plan = recorder->plan;
    int64_t silent_us = now_us - recorder->heard_us;
    if (recorder->undescribed_bytes > MAX_UNDESCRIBED_BYTES && !is_described(recorder))
        return true;
    if (!plan->link->is_live || silent_us < SILENCE_SECONDS * G_USEC_PER_SEC)
        return false;
    /* An emulator may need twenty times as long as the target. */
    return !is_described(recorder) ||
           (plan->recording.duration_ns > 0 && silent_us > plan->recording.duration_ns / 50);
}

static bool keep_time(struct recorder *recorder, GError **error)
{
    const struct recorder_plan *plan = recorder->plan;
    int64_t now_us = g_get_monotonic_time();
    recorder->is_done |= has_given_up(recorder, now_us);
    if (*plan->should_stop && !recorder->is_stopping)
        stop_link(recorder);
    if (!recorder->recording)
        return true;
    if (now_us - recorder->shown_us >= PROGRESS_SPACING_US) {
        recorder->shown_us = now_us;
        plan->listener.progress(recorder->recording);
    }
    bool is_idle_or_live =
        plan->link->is_live || now_us - recorder->heard_us > COMMIT_SPACING_US / 8;
    if (now_us - recorder->committed_us <
        (is_idle_or_live ? COMMIT_SPACING_US : FILE_COMMIT_SPACING_US))
        return true;
    recorder->committed_us = now_us;
    recording_commit(recorder->recording);
    return check_raw(plan, error) && store_check(plan->recording.store, error);
}

static bool follow_link(struct recorder *recorder, GError **error)
{
    struct link *link = recorder->plan->link;
    while (!recorder->is_done) {
        enum link_status status = link->wait(link, error);
        if (status == LINK_FAILED) {
            /* Ctrl-C reaches QEMU too. */
            if (!*recorder->plan->should_stop)
                return false;
            g_clear_error(error);
        }
        if (status == LINK_READY && !read_link(recorder, error))
            return false;
        if (!keep_time(recorder, error))
            return false;
        if (status == LINK_CLOSED || status == LINK_FAILED)
            return take_pieces(recorder, recorder->framers[CHANNEL_TURNS], true, error) &&
                   take_pieces(recorder, recorder->framers[CHANNEL_TRACE], true, error);
    }
    return true;
}

static bool explain_no_run(const struct recorder *recorder, GError **error)
{
    const struct link *link = recorder->plan->link;
    if (recorder->is_stopping)
        return FAIL(error,
                    "stopped before the firmware on %s had sent anything to keep; let it run "
                    "longer",
                    link->name);
    if (link->is_live)
        return FAIL(error,
                    "the firmware on %s never spoke, or never described itself, in %d s or "
                    "before the link closed; check that it boots and that its LINK is this one",
                    link->name, SILENCE_SECONDS);
    if (recorder->has_seen_frame)
        return FAIL(error,
                    "%s is too short to hold both events and the firmware's description; "
                    "capture at least a second",
                    link->name);
    return FAIL(error,
                "%s is not an rtscope capture: it holds no frame; pass the link's raw bytes, "
                "as --save-raw writes them",
                link->name);
}

bool recorder_run(const struct recorder_plan *plan, GError **error)
{
    int64_t now_us = g_get_monotonic_time();
    struct recorder recorder = {
        .plan = plan,
        .framers = {framer_new(), framer_new()},
        .held_text = g_byte_array_new(),
        .heard_us = now_us,
        .committed_us = now_us,
        .shown_us = now_us,
    };
    bool is_fine = follow_link(&recorder, error);
    plan->link->stop(plan->link);
    is_fine &= finish_run(&recorder, is_fine && recorder.is_stopping ? RUN_STOPPED : RUN_CUT,
                          is_fine ? error : NULL);
    is_fine = is_fine && check_raw(plan, error) &&
              (recorder.stored_runs > 0 || explain_no_run(&recorder, error));
    framer_free(recorder.framers[CHANNEL_TRACE]);
    framer_free(recorder.framers[CHANNEL_TURNS]);
    g_byte_array_unref(recorder.held_text);
    return is_fine;
}
