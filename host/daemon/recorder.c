#include <errno.h>
#include <poll.h>

#include "host/daemon/recorder_state.h"

enum {
    COMMIT_SPACING_US = G_USEC_PER_SEC / 2,
    /* For a file that is read as fast as it goes, and that nobody watches. */
    FILE_COMMIT_SPACING_US = 5 * G_USEC_PER_SEC,
    PROGRESS_SPACING_US = G_USEC_PER_SEC / 10,
    SERVICE_SPACING_US = G_USEC_PER_SEC / 200,
    REOPEN_SPACING_US = G_USEC_PER_SEC / 5,
    SILENCE_SECONDS = 10,
    /* An agent describes itself far more often. */
    MAX_UNDESCRIBED_BYTES = 256 << 20,
    /* Of a line that has never delivered a frame. */
    TELLING_NOISE_BYTES = 64,
};

static void notify(struct recorder *recorder, const char *message)
{
    if (g_strcmp0(message, recorder->notice) != 0)
        recorder->plan->listener.notice(message);
    g_free(recorder->notice);
    recorder->notice = g_strdup(message);
}

static bool check_raw(const struct recorder_plan *plan, GError **error)
{
    return !plan->raw || (fflush(plan->raw) == 0 && !ferror(plan->raw)) ||
           FAIL(error, "cannot write to %s: %s; free some disk space or choose another --save-raw",
                plan->raw_path, g_strerror(errno));
}

static bool is_described(const struct recorder *recorder)
{
    return recorder->stored_runs > 0 || target_is_described(&recorder->target);
}

static bool check_baud(const struct recorder *recorder, GError **error)
{
    return !recorder->link->baud || recorder->has_seen_frame ||
           recorder->early_damaged_bytes < TELLING_NOISE_BYTES ||
           FAIL(error, "%s delivers only noise at %d baud; give the firmware's rate with --baud",
                recorder->link->name, recorder->link->baud);
}

/* A firmware that hangs never reaches its duration. Without one, the user decides when to stop. */
static bool has_given_up(const struct recorder *recorder, int64_t now_us)
{
    int64_t duration_ns = recorder->plan->recording.duration_ns;
    int64_t silent_us = now_us - recorder->heard_us;
    if (recorder->undescribed_bytes > MAX_UNDESCRIBED_BYTES && !is_described(recorder))
        return true;
    if (recorder->is_dump_due &&
        now_us - recorder->dump_asked_us > SILENCE_SECONDS * G_USEC_PER_SEC)
        return !recorder->recording || !recorder->recording->has_events ||
               silent_us > G_USEC_PER_SEC;
    if (!recorder->link->is_live || silent_us < SILENCE_SECONDS * G_USEC_PER_SEC)
        return false;
    /* An emulator may need twenty times as long as the target. */
    return !is_described(recorder) || (duration_ns > 0 && silent_us > duration_ns / 50);
}

/* In flight mode nothing comes by itself, so the end of the duration asks for it. */
static void end_flight_if_due(struct recorder *recorder, int64_t now_us)
{
    const struct recording *recording = recorder->recording;
    if (recording->run.mode != RTS_MODE_FLIGHT || recorder->plan->recording.duration_ns == 0 ||
        recorder->is_dump_due)
        return;
    struct timebase timebase = timebase_of(recording->run.clock_hz, recording->described_at_ticks);
    if (timebase_ns(&timebase, recorder->target.description.time_ticks) >=
        recorder->plan->recording.duration_ns) {
        recorder->is_dump_due = recorder_command(recorder, RTS_VERB_DUMP, 0, 0, false);
        recorder->dump_asked_us = now_us;
    }
}

static bool tend_run(struct recorder *recorder, int64_t now_us, GError **error)
{
    const struct recorder_plan *plan = recorder->plan;
    if (now_us - recorder->shown_us >= PROGRESS_SPACING_US) {
        recorder->shown_us = now_us;
        plan->listener.progress(recorder->recording);
    }
    end_flight_if_due(recorder, now_us);
    bool is_watched = !recorder->link || recorder->link->is_live || recorder_is_daemon(recorder) ||
                      now_us - recorder->heard_us > COMMIT_SPACING_US / 8;
    if (now_us - recorder->committed_us < (is_watched ? COMMIT_SPACING_US : FILE_COMMIT_SPACING_US))
        return true;
    recorder->committed_us = now_us;
    recording_commit(recorder->recording);
    return check_raw(plan, error);
}

static bool keep_time(struct recorder *recorder, GError **error)
{
    int64_t now_us = g_get_monotonic_time();
    g_autoptr(GError) noise = NULL;
    if (!recorder_is_daemon(recorder)) {
        recorder->is_done |= has_given_up(recorder, now_us);
    } else if (now_us - recorder->served_us >= SERVICE_SPACING_US) {
        recorder->served_us = now_us;
        recorder_serve(recorder);
        if (recorder->link && now_us - recorder->opened_us > G_USEC_PER_SEC &&
            !check_baud(recorder, &noise))
            notify(recorder, noise->message);
    }
    recorder->is_stopping |= *recorder->plan->should_stop != 0 ||
                             (recorder->plan->duration_us > 0 &&
                              now_us - recorder->opened_us > recorder->plan->duration_us);
    if (recorder->is_stopping && recorder->link)
        recorder->link->stop(recorder->link);
    recorder->is_done |= recorder->is_stopping && !recorder->link;
    return (!recorder->recording || tend_run(recorder, now_us, error)) &&
           store_check(recorder->plan->recording.store, error);
}

/* The daemon waits for what is not there yet, and once it runs, whatever the cause. */
static bool open_link(struct recorder *recorder, bool is_first, GError **error)
{
    struct recorder_plan *plan = recorder->plan;
    g_autoptr(GError) failure = NULL;
    recorder->opened_us = g_get_monotonic_time();
    recorder->link = plan->open_link(plan->link_argument, plan->recording.image, &failure);
    if (recorder->link) {
        recorder->should_reopen = recorder->link->outlives_firmware;
        recorder->is_target_deaf = false;
        if (recorder->notice)
            notify(recorder, "connected");
    } else if (recorder_is_daemon(recorder) && (!is_first || failure->code == LINK_ERROR_ABSENT)) {
        recorder->should_reopen = true;
        notify(recorder, failure->message);
    } else {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    return true;
}

static bool lose_link(struct recorder *recorder, GError **error)
{
    if (!recorder_take_rest(recorder, error))
        return false;
    recorder->is_done |= !recorder_is_daemon(recorder) || recorder->is_stopping;
    if (recorder->is_done)
        return true;
    g_clear_pointer(&recorder->link, link_close);
    notify(recorder,
           recorder->should_reopen ? "the link is lost; waiting for it" : "the source has ended");
    return recorder->should_reopen || recorder_finish_run(recorder, RUN_CUT, error);
}

static bool wait_without_link(struct recorder *recorder, GError **error)
{
    poll(&(struct pollfd){recorder->plan->control, POLLIN, 0}, 1, REOPEN_SPACING_US / 4000);
    return !recorder->should_reopen ||
           g_get_monotonic_time() - recorder->opened_us < REOPEN_SPACING_US ||
           open_link(recorder, false, error);
}

static bool follow_link(struct recorder *recorder, GError **error)
{
    enum link_status status = recorder->link->wait(recorder->link, error);
    if (status == LINK_READY)
        return recorder_read_link(recorder, error);
    if (status == LINK_QUIET)
        return true;
    /* Ctrl-C reaches QEMU too. */
    recorder->is_stopping |= *recorder->plan->should_stop != 0;
    if (status == LINK_FAILED && !recorder->is_stopping)
        return false;
    g_clear_error(error);
    return lose_link(recorder, error);
}

static bool explain_no_run(const struct recorder *recorder, GError **error)
{
    const struct link *link = recorder->link;
    if (recorder->plan->recording.tracing)
        return FAIL(error, "QEMU has ended before anything was recorded; check that the firmware "
                           "runs, and reaches any --start");
    if (!check_baud(recorder, error))
        return false;
    if (target_is_described(&recorder->target) &&
        description_mode(&recorder->target.description) == RTS_MODE_FLIGHT)
        return FAIL(error,
                    "the firmware on %s is in flight mode and has sent no recording; call "
                    "rts_freeze, or use "
                    "rtscope daemon and rtscope dump, or --ram-dump",
                    link->name);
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

bool recorder_run(struct recorder_plan *plan, GError **error)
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
    bool is_fine = open_link(&recorder, true, error);
    while (is_fine && !recorder.is_done)
        is_fine = (recorder.link ? follow_link : wait_without_link)(&recorder, error) &&
                  (recorder.is_done || keep_time(&recorder, error));
    if (recorder.link)
        recorder.link->stop(recorder.link);
    is_fine &= recorder_finish_run(
        &recorder, is_fine && recorder.is_stopping ? RUN_STOPPED : RUN_CUT, is_fine ? error : NULL);
    is_fine = is_fine && check_raw(plan, error) &&
              (recorder.stored_runs > 0 || recorder_is_daemon(&recorder) ||
               explain_no_run(&recorder, error));
    recorder_drop_request(&recorder);
    g_clear_pointer(&recorder.link, link_close);
    target_forget(&recorder.target);
    framer_free(recorder.framers[CHANNEL_TRACE]);
    framer_free(recorder.framers[CHANNEL_TURNS]);
    g_byte_array_unref(recorder.held_text);
    g_free(recorder.last_run_name);
    g_free(recorder.notice);
    return is_fine;
}
