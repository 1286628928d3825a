/* What happened on a stream, in the run's time. */
#ifndef DECODE_EVENT_H
#define DECODE_EVENT_H

#include <stdint.h>

#include "protocol/wire.h"

enum {
    MAX_STREAMS = 64,
    /* With this, no frame can span more nanoseconds than 64 bits hold. */
    MIN_CLOCK_HZ = 10000,
};

/* An event's type is one of these, or a record type of the message table. */
enum event_type {
    EVENT_ENTER = 256,
    EVENT_RETURN,
    /* The emulator runs other cores from the one to the other. */
    EVENT_AWAY,
    EVENT_BACK,
    /* Nothing is known of the stream until an RTS_LOST, which also follows lost frames. */
    EVENT_GAP,
};

#define EVENT_FIELD(name, meaning) uint64_t name;
#define EVENT_FIELDS(NAME, name, type, text, meaning, fields) \
    struct {                                                  \
        fields uint64_t end_of_fields;                        \
    } name;

struct event {
    int64_t time_ns;
    uint32_t type;
    uint32_t stream;
    /* For EVENT_ENTER. */
    uint32_t function;
    uint32_t text_bytes;
    union {
        uint64_t fields[RTS_MAX_FIELDS];
        RTS_RECORDS(EVENT_FIELDS, EVENT_FIELD)
    };
    char text[RTS_MAX_TEXT_BYTES + 1];
};

/* How a stream's clock maps to the run's nanoseconds. */
struct timebase {
    uint64_t origin_ticks;
    uint64_t whole_ns_per_tick;
    /* In units of 2^-64. */
    uint64_t fraction_ns_per_tick;
};

static inline struct timebase timebase_of(uint64_t clock_hz, uint64_t origin_ticks)
{
    const uint64_t second = 1000000000;
    unsigned __int128 rest = (unsigned __int128)(second % clock_hz) << 64;
    return (struct timebase){origin_ticks, second / clock_hz,
                             (uint64_t)((rest + clock_hz - 1) / clock_hz)};
}

static inline int64_t timebase_ns(const struct timebase *timebase, uint64_t ticks)
{
    ticks -= timebase->origin_ticks;
    return (int64_t)(ticks * timebase->whole_ns_per_tick +
                     (uint64_t)((unsigned __int128)ticks * timebase->fraction_ns_per_tick >> 64));
}

#endif
