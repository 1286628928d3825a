/* The recording loop, of `record` and of the daemon alike: from a link's bytes to runs in the
 * store. */
#ifndef DAEMON_RECORDER_H
#define DAEMON_RECORDER_H

#include <signal.h>
#include <stdio.h>

#include "host/daemon/recording.h"
#include "host/link/link.h"

struct recorder_listener {
    void (*console_text)(const void *text, size_t size);
    /* A few times a second. */
    void (*progress)(const struct recording *recording);
    void (*run_stored)(const struct recording *recording);
    /* Something that the daemon carries on after. */
    void (*notice)(const char *message);
};

struct recorder_plan {
    struct recording_plan recording;
    struct link *(*open_link)(const void *argument, const struct image *image, GError **error);
    const void *link_argument;
    /* The daemon's listening socket, or -1. */
    int control;
    /* Gets every byte of the link, or is NULL. */
    FILE *raw;
    const char *raw_path;
    /* Set it to stop and keep what was recorded. */
    const volatile sig_atomic_t *should_stop;
    struct recorder_listener listener;
    /* Of the host's time; 0 for no limit. */
    int64_t duration_us;
};

/* A target that boots again, or changes its mode, starts a new run. After any error, all that could
 * be stored is. It may replace the plan's image by a later build.
 *
 * Without a control socket it ends with the firmware, the link or the duration, and it is an error
 * to have no run. With one it opens a lost link again, and ends only when it is told to. */
bool recorder_run(struct recorder_plan *plan, GError **error);

#endif
