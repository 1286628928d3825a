/* A window of a run as a stream of moments, for all that draws or exports a timeline. */
#ifndef ANALYSIS_TIMELINE_H
#define ANALYSIS_TIMELINE_H

#include "host/profile/profile.h"
#include "host/store/names.h"

enum moment_kind {
    /* `subject` is the function, `value` the depth. */
    MOMENT_ENTER,
    MOMENT_RETURN,
    /* The end of a core's stretch with one owner, which is `value`. */
    MOMENT_SLICE,
    /* From `context` to `subject`; `value` is the reason. */
    MOMENT_SWITCH,
    MOMENT_WAKE,
    MOMENT_IRQ_ENTER,
    MOMENT_IRQ_EXIT,
    /* `subject` is the object. A mutex that is handed over is taken by its receiver. */
    MOMENT_WAIT,
    MOMENT_TAKE,
    MOMENT_RELEASE,
    MOMENT_TIMEOUT,
    /* The firmware's marks, with `text`. */
    MOMENT_SPAN_BEGIN,
    MOMENT_SPAN_END,
    MOMENT_VALUE,
    MOMENT_MESSAGE,
    /* Nothing is known of the core until its next switch. */
    MOMENT_GAP,
    MOMENT_KINDS,
};

struct moment {
    enum moment_kind kind;
    unsigned core;
    int64_t time_ns;
    /* Of a return or a slice. A call may have begun before the window. */
    int64_t since_ns;
    /* The thread or interrupt. */
    const struct name *context, *subject;
    int64_t value;
    const char *text;
    /* Of a return: the call's CPU time. */
    int64_t total_ns;
};

/* Of the thread that a switch leaves, as Linux has it: runnable, sleeping or dead. */
static inline int moment_task_state(const struct moment *moment)
{
    if (moment->value == RTS_REASON_EXITED)
        return 16;
    return moment->value == RTS_REASON_SLEEPS || moment->value == RTS_REASON_WAITS;
}

/* False ends the window here. */
typedef bool moment_visitor(void *self, const struct moment *moment);

/* In order of time, and as the names' filter chooses. Each core's first and last moment of
 * scheduling is a switch from and to idle, and every call that enters also returns. Gives the time
 * at which it has ended. */
int64_t walk_timeline(struct names *names, int64_t from_ns, int64_t to_ns, moment_visitor *visit,
                      void *self);

#endif
