/* The program as a child of rtscope, with rtscope's own input and output. */
#ifndef PROCESS_CHILD_H
#define PROCESS_CHILD_H

#include "host/process/switches.h"

struct child {
    GPid pid;
    bool has_ended;
    /* Its exit status, or the signal that has ended it. */
    int status;
    bool was_signalled;
    int64_t asked_to_end_us;
};

/* Refuses more than a run can have cores. */
bool child_find_processors(struct processors *processors, GError **error);
/* `arguments` may be NULL. */
bool child_start(struct child *child, const char *path, char *const *arguments,
                 struct shared *shared, GError **error);
/* Until child_reap, /proc still has its first thread. */
bool child_has_ended(struct child *child);
/* Asks it to end; and when that has not helped for a while, makes it. */
void child_stop(struct child *child);
void child_reap(struct child *child);

#endif
