#include "host/process/weaver.h"

#include "host/process/threads.h"

enum {
    /* The kernel reports a switch as two records, and charges the time between to the new thread.
     */
    LONGEST_SWITCH_NS = 3000,
    HEARTBEAT_SPACING_NS = 20000000,
};

struct core {
    struct frame_writer stream;
    struct process_thread *thread;
    /* A thread has left then, and the stream does not say so yet. */
    bool is_being_left;
    uint64_t left_ns;
    uint32_t reason;
    /* Idle time that no RAN record has claimed, up to `left_ns`. */
    int64_t spare_ns;
};

struct weaver {
    struct process_threads threads;
    uint64_t skipped_calls;
    unsigned core_count;
    struct core cores[];
};

struct weaver *weaver_new(struct shared *shared, const struct process_clock *clock, unsigned cores,
                          GByteArray *frames)
{
    struct weaver *weaver = g_malloc0(sizeof *weaver + cores * sizeof(struct core));
    threads_init(&weaver->threads, shared, clock);
    weaver->core_count = cores;
    for (unsigned i = 0; i < cores; i++) {
        struct core *core = &weaver->cores[i];
        core->stream.frames = frames;
        core->stream.stream = i;
        core->left_ns = clock->latest.ns;
        WRITE_RECORD(&core->stream, clock->latest.ns, CORE_START, 0);
    }
    return weaver;
}

void weaver_free(struct weaver *weaver)
{
    threads_clear(&weaver->threads);
    g_free(weaver);
}

/* Brings the core's stream up to that time, for any other record. */
static struct frame_writer *stream_at(struct weaver *weaver, struct core *core, uint64_t time_ns)
{
    if (core->thread)
        thread_copy(&weaver->threads, core->thread, &core->stream, time_ns, false);
    else if (core->is_being_left)
        WRITE_RECORD(&core->stream, core->left_ns, SWITCH, RTS_IDLE_THREAD, core->reason);
    core->is_being_left = false;
    return &core->stream;
}

static void leave(struct weaver *weaver, struct core *core, uint64_t time_ns, bool is_preempted)
{
    struct process_thread *thread = core->thread;
    if (!thread)
        return;
    thread_suspend_handler(thread, stream_at(weaver, core, time_ns), time_ns);
    thread->left_ns = core->left_ns = MAX(time_ns, core->stream.position.time);
    thread->cpu_ns += thread->left_ns - thread->arrived_ns;
    thread->core = -1;
    core->thread = NULL;
    core->is_being_left = true;
    /* An estimate cannot tell a wait from that, but a thread with hooks says so itself. */
    bool has_told = thread->has_hooks && (thread->switch_reason == RTS_REASON_WAITS ||
                                          thread->switch_reason == RTS_REASON_SLEEPS);
    core->reason = is_preempted && !has_told ? 0 : thread->switch_reason;
}

/* What did not fit into the core's last idle stretch is taken from earlier ones, or another's. */
static void credit(struct weaver *weaver, struct core *core, uint64_t now_ns, uint64_t due_ns)
{
    for (unsigned i = 0; due_ns > 0; i++) {
        struct core *payer = &weaver->cores[(core->stream.stream + i) % weaver->core_count];
        int64_t idle_ns =
            payer->spare_ns + (int64_t)(payer->thread ? 0 : now_ns - MIN(payer->left_ns, now_ns));
        uint32_t ns = (uint32_t)MIN(
            i < weaver->core_count ? MIN(due_ns, (uint64_t)MAX(idle_ns, 0)) : due_ns, UINT32_MAX);
        if (ns > 0)
            WRITE_RECORD(&core->stream, core->thread->arrived_ns, RAN, ns, payer->stream.stream);
        payer->spare_ns -= ns;
        core->thread->cpu_ns += ns;
        due_ns -= ns;
    }
}

static void arrive(struct weaver *weaver, const struct change *change)
{
    struct core *core = &weaver->cores[change->core];
    struct process_thread *thread = threads_look_up(&weaver->threads, change->tid);
    if (thread && thread->core >= 0)
        leave(weaver, &weaver->cores[thread->core], change->time_ns, true);
    leave(weaver, core, change->time_ns, true);
    uint64_t earliest_ns = MAX(core->left_ns, core->stream.position.time);
    if (!thread)
        thread =
            threads_find(&weaver->threads, change->tid, stream_at(weaver, core, 0), earliest_ns);
    earliest_ns = MAX(earliest_ns, thread->left_ns);

    uint64_t gap_ns = change->time_ns - MIN(earliest_ns, change->time_ns);
    uint64_t due_ns = change->cpu_ns - MIN(thread->cpu_ns, change->cpu_ns);
    if (change->cpu_ns == UNKNOWN_CPU_NS)
        due_ns =
            core->is_being_left && thread->left_ns < core->left_ns && gap_ns < LONGEST_SWITCH_NS
                ? gap_ns
                : 0;
    thread->arrived_ns = earliest_ns + gap_ns - MIN(due_ns, gap_ns);
    if (thread->arrived_ns > core->left_ns)
        stream_at(weaver, core, 0);
    WRITE_RECORD(&core->stream, thread->arrived_ns, SWITCH, thread->description[0],
                 core->is_being_left ? core->reason : 0);
    core->spare_ns += (int64_t)(thread->arrived_ns - core->left_ns);
    core->is_being_left = false;
    core->thread = thread;
    thread->core = (int)change->core;
    thread_resume_handler(thread, &core->stream, thread->arrived_ns);
    credit(weaver, core, change->time_ns, due_ns - MIN(due_ns, gap_ns));
}

static void end_thread(struct weaver *weaver, const struct change *change)
{
    struct process_thread *thread = threads_look_up(&weaver->threads, change->tid);
    struct ring *ring = shared_ring_of(weaver->threads.shared, change->tid);
    if ((!thread || thread->core < 0) && ring && ring_peek(&ring->copied, &(struct ring_record){0}))
        arrive(weaver,
               &(struct change){
                   change->time_ns, THREAD_ARRIVES, change->core, change->tid, {UNKNOWN_CPU_NS}});
    if (!(thread = threads_look_up(&weaver->threads, change->tid)))
        return;
    struct core *core = &weaver->cores[thread->core >= 0 ? (unsigned)thread->core : change->core];
    struct frame_writer *stream = stream_at(weaver, core, change->time_ns);
    if (thread->core >= 0)
        thread_copy(&weaver->threads, thread, stream, change->time_ns, true);
    WRITE_RECORD(stream, MAX(change->time_ns, thread->left_ns), THREAD_EXIT,
                 thread->description[0]);
    if (thread->core >= 0) {
        leave(weaver, core, change->time_ns, false);
        core->reason = RTS_REASON_EXITED;
    }
    threads_forget(&weaver->threads, thread);
}

static void name_thread(struct weaver *weaver, const struct change *change)
{
    struct process_threads *threads = &weaver->threads;
    struct frame_writer *stream = stream_at(weaver, &weaver->cores[change->core], change->time_ns);
    struct process_thread *thread = threads_find(threads, change->tid, stream, change->time_ns);
    struct process_thread *parent =
        change->kind == THREAD_IS_BORN ? threads_look_up(threads, change->parent_tid) : NULL;
    if (parent || change->kind == THREAD_IS_NAMED)
        thread_rename(thread, parent ? thread_name(parent) : change->name, stream, change->time_ns);
}

static void apply(struct weaver *weaver, const struct change *change)
{
    struct core *core = &weaver->cores[change->core];
    const struct process_thread *thread;
    switch (change->kind) {
    case THREAD_ARRIVES:
        arrive(weaver, change);
        break;
    case THREAD_WAITS:
    case THREAD_IS_PREEMPTED:
        thread = threads_look_up(&weaver->threads, change->tid);
        if (thread && thread->core >= 0)
            leave(weaver, &weaver->cores[thread->core], change->time_ns,
                  change->kind == THREAD_IS_PREEMPTED);
        break;
    case THREAD_IS_BORN:
    case THREAD_IS_NAMED:
        name_thread(weaver, change);
        break;
    case THREAD_EXITS:
        end_thread(weaver, change);
        break;
    case CHANGES_ARE_LOST:
        leave(weaver, core, core->stream.position.time, true);
        WRITE_RECORD(stream_at(weaver, core, 0), change->time_ns, LOST, 0,
                     (uint32_t)MIN(change->lost, UINT32_MAX), RTS_IDLE_THREAD, 0);
        break;
    }
}

static int compare_times(const void *first, const void *second)
{
    uint64_t a = ((const struct change *)first)->time_ns;
    uint64_t b = ((const struct change *)second)->time_ns;
    return (a > b) - (a < b);
}

void weaver_advance(struct weaver *weaver, GArray *changes, uint64_t now_ns)
{
    g_array_sort(changes, compare_times);
    for (guint i = 0; i < changes->len; i++)
        apply(weaver, &g_array_index(changes, struct change, i));
    uint64_t skipped = weaver->threads.shared->process->skipped_calls;
    for (struct core *core = weaver->cores; core < weaver->cores + weaver->core_count; core++) {
        struct frame_writer *stream = stream_at(weaver, core, now_ns);
        if (skipped != weaver->skipped_calls)
            WRITE_RECORD(stream, now_ns, SKIPPED, (uint32_t)(skipped - weaver->skipped_calls));
        weaver->skipped_calls = skipped;
        /* It stays behind, so that a thread's time can still be put before now. */
        if (now_ns > stream->position.time + HEARTBEAT_SPACING_NS)
            WRITE_RECORD(stream, now_ns - HEARTBEAT_SPACING_NS / 2, HEARTBEAT, 0);
        frame_writer_finish(stream);
    }
}

void weaver_finish(struct weaver *weaver, uint64_t now_ns)
{
    /* The run ends with its last thread, if that end was seen. */
    if (g_hash_table_size(weaver->threads.living) == 0) {
        now_ns = 0;
        for (unsigned i = 0; i < weaver->core_count; i++)
            now_ns = MAX(now_ns, weaver->cores[i].stream.position.time);
    }
    g_autoptr(GList) tids = g_list_concat(g_hash_table_get_keys(weaver->threads.living),
                                          g_hash_table_get_keys(weaver->threads.shared->rings));
    for (const GList *tid = tids; tid; tid = tid->next)
        end_thread(weaver,
                   &(struct change){now_ns, THREAD_EXITS, .tid = GPOINTER_TO_INT(tid->data)});
    for (struct core *core = weaver->cores; core < weaver->cores + weaver->core_count; core++) {
        WRITE_RECORD(stream_at(weaver, core, now_ns), now_ns, CORE_STOP, 0);
        frame_writer_finish(&core->stream);
    }
}
