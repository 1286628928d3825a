/* The recorder's state, for the files of this folder. */
#ifndef DAEMON_RECORDER_STATE_H
#define DAEMON_RECORDER_STATE_H

#include "host/daemon/recorder.h"
#include "host/decode/framer.h"

struct recorder {
    struct recorder_plan *plan;
    /* NULL while the daemon has none. */
    struct link *link;
    bool should_reopen;
    struct framer *framers[CHANNEL_CONSOLE];
    struct target target;
    /* The run that frames go to; NULL between runs. */
    struct recording *recording;
    /* Noise that came before it. */
    int64_t early_damaged_bytes;
    unsigned stored_runs;
    char *last_run_name;
    bool has_seen_frame, has_turns, is_paused, is_stopping, is_done;
    /* The duration has passed in flight mode, and the next recording is the last. */
    bool is_dump_due;
    /* Text before the first frame: a file that is no capture must not be poured out. */
    GByteArray *held_text;
    int64_t undescribed_bytes;
    int64_t heard_us, committed_us, shown_us, served_us, opened_us, dump_asked_us;
    /* The last notice, which is not repeated. */
    char *notice;

    uint32_t last_command;
    /* The last command had no answer. */
    bool is_target_deaf;
    /* The one that is being carried out, or NULL. */
    struct request *request;
};

static inline bool recorder_is_daemon(const struct recorder *recorder)
{
    return recorder->plan->control >= 0;
}

/* intake.c */
bool recorder_read_link(struct recorder *recorder, GError **error);
bool recorder_take_rest(struct recorder *recorder, GError **error);
bool recorder_finish_run(struct recorder *recorder, enum run_end end, GError **error);
/* False if the link cannot carry it. It gets a new id unless it is a repeat. */
bool recorder_command(struct recorder *recorder, enum rts_verb verb, uint32_t value,
                      uint32_t address, bool is_repeat);

/* requests.c: takes a request from the control socket, or carries the current one on. */
void recorder_serve(struct recorder *recorder);
void recorder_drop_request(struct recorder *recorder);

/* status.c */
void recorder_write_status(const struct recorder *recorder, const char *format, FILE *out);

#endif
