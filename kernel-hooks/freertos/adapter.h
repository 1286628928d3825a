/* What the adapter's files share. */
#ifndef RTS_FREERTOS_ADAPTER_H
#define RTS_FREERTOS_ADAPTER_H

#include "rtscope_freertos.h"

struct rts_task {
    struct rts_thread thread;
    struct rts_return returns[RTS_CALL_DEPTH + 2];
    const char *name;
    /* What it has begun to wait for, and has neither got nor given up. */
    struct rts_object *awaited;
    /* Its notifications count as a semaphore of its name, from their first use. */
    struct rts_object notices;
    bool has_notices, is_notified;
    bool is_alive, is_running, is_blocked, is_asleep, is_new;
};

/* By its number, or the address of its thread. NULL for an idle task and all that is no task. */
struct rts_task *rts_freertos_task(uintptr_t number);

#endif
