/* A place in a thread's ring. The program may have written anything there. */
#ifndef PROCESS_RING_READER_H
#define PROCESS_RING_READER_H

#include <glib.h>

#include "protocol/process.h"

enum {
    /* Those of a record, and of others that signals have interrupted. */
    KEPT_FIELDS = 128,
    MAX_PAYLOAD_WORDS = RTS_WORD_PAYLOAD(~0U),
};

struct ring_reader {
    struct rts_thread_ring *ring;
    uint32_t position, field_count;
    /* Of the last record. */
    uint64_t ticks;
    uint32_t fields[KEPT_FIELDS];
};

struct ring_record {
    uint32_t word;
    uint64_t ticks;
};

/* Of the record that was just peeked at. */
static inline uint32_t ring_field(const struct ring_reader *reader, uint32_t word, unsigned index)
{
    return reader->fields[(reader->field_count - RTS_WORD_PAYLOAD(word) + index) % KEPT_FIELDS];
}

/* The next record, which stays there until it is taken. */
static inline bool ring_peek(struct ring_reader *reader, struct ring_record *record)
{
    for (;; reader->position++) {
        uint64_t slot = __atomic_load_n(
            (const uint64_t *)&reader->ring->slots[reader->position % RTS_THREAD_SLOTS],
            __ATOMIC_ACQUIRE);
        uint32_t word = (uint32_t)slot ^ rts_lap_of(reader->position);
        uint32_t stamp = (uint32_t)(slot >> 32);
        if (word & RTS_LAP_BIT)
            return false;
        if (G_UNLIKELY(word == RTS_FIELD_WORD)) {
            reader->fields[reader->field_count++ % KEPT_FIELDS] = stamp;
            continue;
        }
        record->word = word;
        record->ticks = G_UNLIKELY(word == RTS_CLOCK_WORD)
                            ? (uint64_t)ring_field(reader, word, RTS_CLOCK_HIGH) << 32 | stamp
                            : reader->ticks + (uint64_t)(int32_t)(stamp - (uint32_t)reader->ticks);
        return true;
    }
}

/* `payload` may be NULL for an entry or a return. */
static inline void ring_take(struct ring_reader *reader, const struct ring_record *record,
                             uint32_t payload[MAX_PAYLOAD_WORDS])
{
    reader->position++;
    reader->ticks = record->ticks;
    if (!payload || rts_is_call(record->word))
        return;
    for (unsigned i = 0; i < RTS_WORD_PAYLOAD(record->word); i++)
        payload[i] = ring_field(reader, record->word, i);
    reader->field_count -= RTS_WORD_PAYLOAD(record->word);
}

#endif
