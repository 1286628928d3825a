/* Durations that the engine adds up besides calls: of jobs, locks and interrupts. */
#ifndef PROFILE_MEASURES_H
#define PROFILE_MEASURES_H

#include "host/profile/histogram.h"

/* M(NAME, "name in the store"). The subject is a thread, then an interrupt, then an object. */
/* clang-format off */
#define MEASURES(M) \
    M(RESPONSE, "response") M(RELEASE_LATENCY, "latency") M(PERIOD, "period") M(LATENESS, "lateness") \
    M(OPEN_JOB, "open job") M(COUNTED_JOB, "counted job") M(COUNTED_MISS, "counted miss") \
    M(IRQ_TIME, "irq time") M(IRQ_LATENCY, "irq latency") M(IRQ_DEPTH, "irq depth") \
    M(TAKE, "take") M(WAIT, "wait") M(HOLD, "hold") M(INVERSION, "inversion") \
    /* Of two mutexes, the one that is held and the one that is wanted; and of a call site. */ \
    M(ORDER, "order") M(SITE, "site")
/* clang-format on */

#define MEASURE_KIND(NAME, name) MEASURE_##NAME,
enum measure_kind {
    MEASURES(MEASURE_KIND) MEASURE_KINDS
};

enum {
    /* Of an object's id in the subject of MEASURE_ORDER. */
    ORDER_BITS = 28,
};

/* When it began, and who and where, if those apply. */
struct occasion {
    int64_t start_ns, context;
    uint32_t site;
};

struct measure {
    enum measure_kind kind;
    int64_t subject;
    int64_t count, total_ns, min_ns, max_ns;
    struct histogram histogram;
    struct occasion longest;
};

struct job {
    int64_t thread, release_ns, start_ns, end_ns;
    /* The firmware's own, or 0. */
    int64_t deadline_ns;
    bool has_ended;
};

struct mark {
    int64_t context, start_ns, end_ns;
    uint32_t core;
    /* RTS_MARK_END stands for a whole span. */
    unsigned kind;
    int32_t value;
    char name[33];
};

#endif
