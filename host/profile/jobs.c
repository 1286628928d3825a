/* Finds each thread's jobs in its sleeps, waits and wake-ups (docs/jobs.md). */
#include "host/profile/state.h"

static void keep_job(struct profile *profile, const struct context *thread, int64_t now_ns,
                     bool has_ended)
{
    struct sums *sums = &profile->results.sums;
    struct job job = {thread->info.id, thread->job.release_ns,   thread->job.start_ns,
                      now_ns,          thread->info.deadline_ns, has_ended};
    struct occasion occasion = {job.release_ns, job.thread, 0};
    int64_t response_ns = now_ns - job.release_ns;
    g_array_append_val(sums->jobs, job);
    sums->bytes += sizeof job;
    sums_add_measure(sums, has_ended ? MEASURE_RESPONSE : MEASURE_OPEN_JOB, job.thread, response_ns,
                     occasion);
    if (job.deadline_ns > 0 && response_ns > job.deadline_ns)
        sums_add_measure(sums, MEASURE_LATENESS, job.thread, response_ns - job.deadline_ns,
                         occasion);
    if (job.start_ns >= 0)
        sums_add_measure(sums, MEASURE_RELEASE_LATENCY, job.thread, job.start_ns - job.release_ns,
                         occasion);
    if (job.start_ns >= 0 && thread->job.earlier_start_ns >= 0)
        sums_add_measure(sums, MEASURE_PERIOD, job.thread,
                         job.start_ns - thread->job.earlier_start_ns, occasion);
}

static bool is_seen_whole(const struct profile *profile, const struct context *thread,
                          int64_t now_ns)
{
    const struct job_state *job = &thread->job;
    return job->release_ns >= 0 && job->release_ns <= now_ns && !job->is_setting_up &&
           !contexts_was_unseen(profile, thread, MIN(job->release_ns, job->armed_ns));
}

static void end_job(struct profile *profile, struct context *thread, int64_t now_ns)
{
    struct job_state *job = &thread->job;
    if (job->release_ns < 0)
        return;
    bool is_kept = is_seen_whole(profile, thread, now_ns);
    if (is_kept)
        keep_job(profile, thread, now_ns, true);
    job->earlier_start_ns = is_kept ? job->start_ns : -1;
    job->floor_ns = MIN(job->release_ns, now_ns);
    job->release_ns = job->start_ns = -1;
    job->is_setting_up = job->is_asleep = false;
}

static void release_job(struct context *thread, int64_t release_ns, int64_t now_ns)
{
    thread->job.release_ns = release_ns;
    thread->job.armed_ns = now_ns;
    thread->job.start_ns = thread->running_on != NO_CORE && release_ns <= now_ns ? now_ns : -1;
}

static void note_wake(struct profile *profile, const struct event *event)
{
    if ((uint32_t)event->wake.thread == RTS_IDLE_THREAD)
        return;
    struct context *thread = contexts_find(profile, (uint32_t)event->wake.thread);
    struct job_state *job = &thread->job;
    thread->is_blocked = job->is_asleep = false;
    if (job->is_marked || locks_awaited_mutex(profile, thread))
        return;
    /* A kernel may also wake a sleeper early. */
    if (job->release_ns < 0 || job->release_ns > event->time_ns ||
        contexts_was_unseen(profile, thread, job->armed_ns))
        release_job(thread, event->time_ns, event->time_ns);
    job->is_setting_up = event->wake.cause == RTS_CAUSE_STARTED;
}

static void note_switch(struct profile *profile, struct core *core, const struct event *event)
{
    struct context *old =
        core->thread && core->thread != &core->idle ? context_of(core->thread) : NULL;
    uint64_t reason = event->context_switch.reason;
    if (old && (reason == RTS_REASON_SLEEPS || reason == RTS_REASON_WAITS)) {
        old->is_blocked = true;
        /* A wait of which no hook has told, such as for another thread's end. */
        if (!old->job.is_marked && !old->job.is_asleep && !old->wait.object)
            end_job(profile, old, event->time_ns);
    }
    if ((uint32_t)event->context_switch.thread == RTS_IDLE_THREAD)
        return;
    struct context *next = contexts_find(profile, (uint32_t)event->context_switch.thread);
    next->is_blocked = false;
    if (next->job.release_ns >= 0 && next->job.release_ns <= event->time_ns &&
        next->job.start_ns < 0)
        next->job.start_ns = event->time_ns;
}

static void note_own_record(struct profile *profile, struct context *thread,
                            const struct event *event)
{
    struct job_state *job = &thread->job;
    int64_t now_ns = event->time_ns;
    if (event->type == RTS_JOB) {
        job->release_ns = job->is_marked && event->job.is_end ? job->release_ns : -1;
        job->is_marked = true;
        job->is_setting_up = false;
        end_job(profile, thread, now_ns);
        if (!event->job.is_end)
            release_job(thread, now_ns, now_ns);
    } else if (job->is_marked) {
        return;
    } else if (event->type == RTS_SLEEP) {
        end_job(profile, thread, now_ns);
        int64_t due_ns = profile_ns(profile, event->sleep.due_low, event->sleep.due_high);
        release_job(thread, due_ns > job->floor_ns ? due_ns : now_ns, now_ns);
        job->is_asleep = job->release_ns > now_ns;
        job->source = 0;
    } else if (event->type == RTS_WAIT && !is_mutex_kind((int)event->wait.kind)) {
        end_job(profile, thread, now_ns);
        job->source = (uint32_t)event->wait.object;
    } else if (event->type == RTS_TAKE && !event->take.thread && job->source &&
               (uint32_t)event->take.object == job->source) {
        /* Its next piece of work was there already. */
        end_job(profile, thread, now_ns);
        int64_t post_ns = locks_oldest_post_ns(profile, job->source);
        release_job(thread, post_ns >= 0 ? post_ns : now_ns, now_ns);
    } else if (event->type == RTS_THREAD_EXIT &&
               (uint32_t)event->thread_exit.thread == thread->info.id) {
        job->is_setting_up = false;
        end_job(profile, thread, now_ns);
    }
}

void jobs_apply(struct profile *profile, struct core *core, const struct event *event)
{
    if (event->type == RTS_WAKE)
        note_wake(profile, event);
    else if (event->type == RTS_SWITCH)
        note_switch(profile, core, event);
    else if (acting_thread(core))
        note_own_record(profile, acting_thread(core), event);
}

/* Each counts as far as its thread's cores were seen. */
void profile_close_jobs(struct profile *profile, int64_t now_ns)
{
    GHashTableIter contexts;
    g_hash_table_iter_init(&contexts, profile->results.contexts);
    for (void *item; g_hash_table_iter_next(&contexts, NULL, &item);) {
        const struct context *thread = item;
        int64_t until_ns = now_ns;
        for (const struct core *core = profile->cores; core < profile->cores + profile->core_count;
             core++) {
            if (thread->core_mask != 0 && !(thread->core_mask >> core->number & 1))
                continue;
            until_ns = core->is_in_gap ? MIN(until_ns, core->gap_began_ns) : until_ns;
            until_ns = core->has_stopped ? MIN(until_ns, core->stopped_ns) : until_ns;
            until_ns = core->gap_ended_ns > thread->job.armed_ns ? -1 : until_ns;
        }
        if (thread->info.id > 0 && thread->job.release_ns >= 0 &&
            thread->job.release_ns < until_ns && !thread->job.is_setting_up)
            keep_job(profile, thread, until_ns, false);
    }
}

void jobs_archive(struct job_state *job, struct archive *archive)
{
    ARCHIVE_SIGNED(archive, job->release_ns);
    ARCHIVE_SIGNED(archive, job->start_ns);
    ARCHIVE_SIGNED(archive, job->earlier_start_ns);
    ARCHIVE_SIGNED(archive, job->floor_ns);
    ARCHIVE_SIGNED(archive, job->armed_ns);
    ARCHIVE(archive, job->source);
    ARCHIVE(archive, job->is_asleep);
    ARCHIVE(archive, job->is_marked);
    ARCHIVE(archive, job->is_setting_up);
}
