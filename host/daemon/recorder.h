/* The recording loop: from a link's bytes to runs in the store. */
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
};

struct recorder_plan {
    struct recording_plan recording;
    struct link *link;
    /* Gets every byte of the link, or is NULL. */
    FILE *raw;
    const char *raw_path;
    /* Set it to stop and keep what was recorded. */
    const volatile sig_atomic_t *should_stop;
    struct recorder_listener listener;
};

/* Records until the firmware, the link or the duration ends; a target that boots again starts a new
 * run. It is an error to end without a run. After any error, all that could be stored is. */
bool recorder_run(const struct recorder_plan *plan, GError **error);

#endif
