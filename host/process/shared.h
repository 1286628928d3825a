/* The host's side of the memory that it shares with a program. */
#ifndef PROCESS_SHARED_H
#define PROCESS_SHARED_H

#include "host/error.h"
#include "host/process/ring_reader.h"

struct ring {
    uint32_t index;
    int tid;
    /* How far it has gone into frames; and ahead of that, into estimates of switches. */
    struct ring_reader copied, scanned;
};

struct shared {
    int file;
    struct rts_process *process;
    /* Of struct ring, by thread id; and which indexes those have. */
    GHashTable *rings;
    bool is_adopted[RTS_MAX_THREAD_RINGS];
    uint32_t seen_openings;
};

struct shared *shared_new(GError **error);
/* The program then runs on without recording. */
void shared_close(struct shared *shared);
void shared_free(struct shared *shared);

/* Sleeps until a ring is half full, a file asks for numbers, or a signal comes. */
void shared_wait(struct shared *shared, long most_ns);
void shared_wake(uint32_t *word);
void shared_adopt_rings(struct shared *shared);
/* Gives back the slots that have been copied. */
void shared_release_slots(struct ring *ring);
/* Caller: its thread has ended. */
void shared_recycle(struct shared *shared, struct ring *ring);

static inline struct ring *shared_ring_of(const struct shared *shared, int tid)
{
    return g_hash_table_lookup(shared->rings, GINT_TO_POINTER(tid));
}

#endif
