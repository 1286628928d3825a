/* A program's threads, and what their rings' records become in a core's stream. */
#ifndef PROCESS_THREADS_H
#define PROCESS_THREADS_H

#include "host/decode/frame_writer.h"
#include "host/process/clock.h"
#include "host/process/shared.h"

struct process_thread {
    int tid;
    /* As a THREAD record's; the id comes first. */
    uint32_t description[RTS_WORD_PAYLOAD(RTS_WORD(THREAD))];
    /* It describes itself, and tells of its sleeps and waits; and the last of those, if nothing
     * has come since. */
    bool has_hooks;
    uint32_t switch_reason;
    /* Of uint32_t, while it runs a timer's handler: that interrupt, and then its open calls. */
    GArray *handler;

    /* The core that has it, or -1. */
    int core;
    uint64_t arrived_ns, left_ns;
    /* Its CPU time as the streams have it: when it arrived or left, and at its last record. */
    uint64_t cpu_ns, recorded_cpu_ns;
};

struct process_threads {
    struct shared *shared;
    const struct process_clock *clock;
    /* By the kernel's id: struct process_thread, and the last id in the run that it has had. */
    GHashTable *living, *ids;
    uint32_t last_id;
};

void threads_init(struct process_threads *threads, struct shared *shared,
                  const struct process_clock *clock);
void threads_clear(struct process_threads *threads);

static inline struct process_thread *threads_look_up(const struct process_threads *threads, int tid)
{
    return g_hash_table_lookup(threads->living, GINT_TO_POINTER(tid));
}

/* Describes it in the stream if it is new. */
struct process_thread *threads_find(struct process_threads *threads, int tid,
                                    struct frame_writer *stream, uint64_t time_ns);
void threads_forget(struct process_threads *threads, struct process_thread *thread);

static inline char *thread_name(struct process_thread *thread)
{
    return (char *)(thread->description + RTS_THREAD_FIELDS);
}

void thread_rename(struct process_thread *thread, const char name[RTS_COMM_BYTES],
                   struct frame_writer *stream, uint64_t time_ns);
/* Copies its records up to that time. With `is_last` the later ones too, as of then. */
void thread_copy(struct process_threads *threads, struct process_thread *thread,
                 struct frame_writer *stream, uint64_t until_ns, bool is_last);
/* A handler belongs to a core, so it ends when its thread leaves and goes on when that is back. */
void thread_suspend_handler(const struct process_thread *thread, struct frame_writer *stream,
                            uint64_t time_ns);
void thread_resume_handler(const struct process_thread *thread, struct frame_writer *stream,
                           uint64_t time_ns);

#endif
