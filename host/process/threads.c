#include "host/process/threads.h"

enum {
    ID_FIELD = 0,
    PRIORITY_FIELD = 1,
    IS_NEW_FIELD = 5,
    TAKER_FIELD = 2,
    HOLDER_FIELD = 3,
    REASON_YIELDED = 1,
    /* The kernel's count and the switches' agree no better. */
    CPU_NOISE_NS = 2000,
};

static void free_thread(void *thread)
{
    g_array_unref(((struct process_thread *)thread)->handler);
    g_free(thread);
}

void threads_init(struct process_threads *threads, struct shared *shared,
                  const struct process_clock *clock)
{
    *threads = (struct process_threads){shared, clock,
                                        g_hash_table_new_full(NULL, NULL, NULL, free_thread),
                                        g_hash_table_new(NULL, NULL), 0};
}

void threads_clear(struct process_threads *threads)
{
    g_hash_table_unref(threads->living);
    g_hash_table_unref(threads->ids);
}

static void describe(struct process_thread *thread, struct frame_writer *stream, uint64_t time_ns)
{
    frame_writer_typed(stream, time_ns, RTS_WORD(THREAD), thread->description);
    thread->description[IS_NEW_FIELD] = false;
}

struct process_thread *threads_find(struct process_threads *threads, int tid,
                                    struct frame_writer *stream, uint64_t time_ns)
{
    struct process_thread *thread = threads_look_up(threads, tid);
    if (thread)
        return thread;
    thread = g_new(struct process_thread, 1);
    *thread = (struct process_thread){tid,
                                      {[ID_FIELD] = ++threads->last_id,
                                       [PRIORITY_FIELD] = RTS_NO_PRIORITY,
                                       [IS_NEW_FIELD] = true},
                                      .switch_reason = RTS_REASON_WAITS,
                                      .handler = g_array_new(false, false, sizeof(uint32_t)),
                                      .core = -1};
    g_hash_table_insert(threads->living, GINT_TO_POINTER(tid), thread);
    g_hash_table_insert(threads->ids, GINT_TO_POINTER(tid), GUINT_TO_POINTER(threads->last_id));
    describe(thread, stream, time_ns);
    return thread;
}

void threads_forget(struct process_threads *threads, struct process_thread *thread)
{
    struct ring *ring = shared_ring_of(threads->shared, thread->tid);
    if (ring)
        shared_recycle(threads->shared, ring);
    g_hash_table_remove(threads->living, GINT_TO_POINTER(thread->tid));
}

void thread_rename(struct process_thread *thread, const char name[RTS_COMM_BYTES],
                   struct frame_writer *stream, uint64_t time_ns)
{
    if (thread->has_hooks || strncmp(thread_name(thread), name, RTS_COMM_BYTES - 1) == 0)
        return;
    memset(thread_name(thread), 0, RTS_MAX_TEXT_BYTES);
    memcpy(thread_name(thread), name, strnlen(name, RTS_COMM_BYTES - 1));
    describe(thread, stream, time_ns);
}

/* A hook names a thread by the kernel's id. */
static void translate(const struct process_threads *threads, uint32_t *field)
{
    *field = GPOINTER_TO_UINT(g_hash_table_lookup(threads->ids, GUINT_TO_POINTER(*field)));
}

/* False if it is not for the stream as it is. */
static bool follow_hook(struct process_threads *threads, struct process_thread *thread,
                        uint32_t word, uint32_t *payload)
{
    switch (word) {
    case RTS_WORD(THREAD):
        payload[ID_FIELD] = thread->description[ID_FIELD];
        memcpy(thread->description, payload, sizeof thread->description);
        thread->has_hooks = true;
        thread->switch_reason = REASON_YIELDED;
        return true;
    case RTS_WORD(WAKE):
        translate(threads, &payload[ID_FIELD]);
        return true;
    case RTS_WORD(TAKE):
        translate(threads, &payload[TAKER_FIELD]);
        return true;
    case RTS_WORD(WAIT):
        translate(threads, &payload[HOLDER_FIELD]);
        return true;
    case RTS_WORD(SWITCH):
        thread->switch_reason = payload[1];
        return false;
    case RTS_WORD(IRQ_ENTER):
        g_array_append_val(g_array_set_size(thread->handler, 0), payload[0]);
        return true;
    case RTS_WORD(IRQ_EXIT):
        g_array_set_size(thread->handler, 0);
        return true;
    default:
        return RTS_WORD_TYPE(word) < RTS_RECORD_TYPES && word != RTS_WORD(CORE_STOP) &&
               word != RTS_WORD(THREAD_EXIT);
    }
}

static void note_recorded(struct process_thread *thread, uint64_t time_ns)
{
    if (time_ns >= thread->arrived_ns)
        thread->recorded_cpu_ns = thread->cpu_ns + (time_ns - thread->arrived_ns);
}

/* The kernel also counts a thread's way onto an idle core, and not what a hypervisor takes. */
static void reconcile(struct process_thread *thread, struct frame_writer *stream, uint64_t time_ns,
                      struct cpu_reading reading)
{
    time_ns -= reading.took_ns;
    if (reading.took_ns == 0 || time_ns < thread->arrived_ns)
        return;
    uint64_t shown_ns = thread->cpu_ns + (time_ns - thread->arrived_ns);
    int64_t more_ns =
        (int64_t)(MAX(reading.cpu_ns, MIN(thread->recorded_cpu_ns, shown_ns)) - shown_ns);
    uint32_t ns = (uint32_t)MIN(ABS(more_ns), UINT32_MAX);
    if (ns < CPU_NOISE_NS)
        return;
    WRITE_RECORD(stream, time_ns, RAN, ns, stream->stream, more_ns < 0);
    thread->cpu_ns += more_ns < 0 ? -(uint64_t)ns : ns;
}

static void copy_typed(struct process_threads *threads, struct process_thread *thread,
                       struct frame_writer *stream, uint64_t time_ns, uint32_t word,
                       uint32_t *payload)
{
    if (word == RTS_CLOCK_WORD) {
        int64_t own_ns = process_clock_span(threads->clock, payload[RTS_CLOCK_OWN_TICKS]);
        if (!threads->shared->process->lacks_switches)
            reconcile(thread, stream, time_ns, process_clock_cpu(threads->clock, payload));
        WRITE_RECORD(stream, time_ns - (uint64_t)own_ns, OWN_WORK, false);
        WRITE_RECORD(stream, time_ns, OWN_WORK, true);
    } else if (follow_hook(threads, thread, word, payload)) {
        frame_writer_typed(stream, time_ns, word, payload);
    }
}

static void follow_handler(GArray *handler, uint32_t word)
{
    if (word != RTS_RETURN_WORD)
        g_array_append_val(handler, word);
    else if (handler->len > 1)
        g_array_set_size(handler, handler->len - 1);
}

void thread_copy(struct process_threads *threads, struct process_thread *thread,
                 struct frame_writer *stream, uint64_t until_ns, bool is_last)
{
    struct ring *ring = shared_ring_of(threads->shared, thread->tid);
    if (!ring)
        return;
    const struct process_clock clock = *threads->clock;
    for (struct ring_record record; ring_peek(&ring->copied, &record);) {
        uint64_t time_ns = process_clock_ns(&clock, record.ticks);
        if (G_UNLIKELY(time_ns > until_ns)) {
            if (!is_last)
                break;
            time_ns = until_ns;
        }
        if (G_LIKELY(rts_is_call(record.word))) {
            ring_take(&ring->copied, &record, NULL);
            frame_writer_call(stream, time_ns, record.word, 0);
            if (G_UNLIKELY(thread->handler->len > 0))
                follow_handler(thread->handler, record.word);
        } else {
            uint32_t payload[MAX_PAYLOAD_WORDS] = {0};
            note_recorded(thread, process_clock_ns(&clock, ring->copied.ticks));
            ring_take(&ring->copied, &record, payload);
            copy_typed(threads, thread, stream, time_ns, record.word, payload);
        }
    }
    note_recorded(thread, process_clock_ns(&clock, ring->copied.ticks));
    shared_release_slots(ring);
}

void thread_suspend_handler(const struct process_thread *thread, struct frame_writer *stream,
                            uint64_t time_ns)
{
    if (thread->handler->len > 0)
        WRITE_RECORD(stream, time_ns, IRQ_EXIT, 0);
}

void thread_resume_handler(const struct process_thread *thread, struct frame_writer *stream,
                           uint64_t time_ns)
{
    const uint32_t *words = (const void *)thread->handler->data;
    if (thread->handler->len > 0)
        WRITE_RECORD(stream, time_ns, IRQ_GOES_ON, words[0]);
    for (guint i = 1; i < thread->handler->len; i++)
        WRITE_RECORD(stream, time_ns, CALL_GOES_ON, rts_function_number(words[i], 0));
}
