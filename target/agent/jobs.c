#include "jobs.h"

#include "encode.h"
#include "names.h"
#include "table.h"

enum {
    /* A record must beat the last by this part, or the link would never rest while a thread warms
     * up. */
    RECORD_MARGIN = 8,
    /* Before the release, so many times its response are kept: a lock's holder got there earlier.
     */
    LEAD_RESPONSES = 1,
    SKIPPED_SLOTS = RTS_RING_SLOTS / 8 < 32 ? RTS_RING_SLOTS / 8 : 32,
};

enum phase {
    /* From its start to its first wait, a thread is setting up. */
    SETTING_UP,
    WAITING,
    RELEASED,
};

/* Times on the clock. */
static struct {
    struct rts_lock lock;
    uint64_t from, until;
} kept;

static bool is_all_kept_sent(void)
{
    for (unsigned i = 0; i < RTS_CORES; i++)
        if (rts_cores[i].state != RTS_CORE_OFF && rts_cores[i].sent.time < kept.until &&
            rts_ring_used(&rts_cores[i]) > 0)
            return false;
    return true;
}

static void keep_between(uint64_t release, uint64_t now)
{
    rts_port_mask_t unmasked = rts_lock(&kept.lock);
    uint64_t lead = (now - release) * LEAD_RESPONSES;
    if (is_all_kept_sent())
        kept.from = release > lead ? release - lead : 0;
    kept.until = now;
    rts_unlock(&kept.lock, unmasked);
}

static void end_job(struct rts_thread *thread, uint64_t now)
{
    struct rts_job *job = &thread->job;
    struct rts_row *context = thread->shadow.context;
    struct rts_row *row =
        job->phase == RELEASED && context ? rts_table_find(context, 2, RTS_ROW_JOBS, NULL) : NULL;
    job->phase = WAITING;
    if (!row || now < job->release)
        return;
    int64_t response = (int64_t)(now - job->release);
    uint64_t deadline_us = rts_thread_deadline_us(thread);
    /* In millionths of a tick, which saves a division. */
    bool is_late = deadline_us > 0 && (response >> 43 || (uint64_t)response * 1000000 >
                                                             deadline_us * rts_port_clock_hz());
    bool is_record = response > row->total + row->total / RECORD_MARGIN;
    row->calls++;
    row->min += is_late;
    row->max = response > row->max ? response : row->max;
    row->total = is_record ? response : row->total;
    /* A job that waited behind the one before has nothing new to tell, unless it is worse. */
    if (is_record || (is_late && job->release > kept.until))
        keep_between(job->release, now);
}

static void release_job(struct rts_job *job, uint64_t release)
{
    job->phase = RELEASED;
    job->release = release;
}

void rts_jobs_note(struct rts_core *core, uint32_t word, const uint32_t *payload)
{
    struct rts_thread *thread = rts_current_thread(core);
    if (!thread)
        return;
    struct rts_job *job = &thread->job;
    uint64_t now = rts_port_clock();
    if (word == RTS_WORD(JOB)) {
        job->phase = job->is_marked && payload[0] ? job->phase : WAITING;
        job->is_marked = true;
        end_job(thread, now);
        if (!payload[0])
            release_job(job, now);
    } else if (job->is_marked) {
        return;
    } else if (word == RTS_WORD(SLEEP)) {
        uint64_t due = payload[0] | (uint64_t)payload[1] << 32;
        end_job(thread, now);
        job->source = 0;
        release_job(job, due > job->release ? due : now);
    } else if (word == RTS_WORD(WAIT) && payload[2] > RTS_INHERITING_MUTEX) {
        end_job(thread, now);
        job->source = payload[0];
    } else if (word == RTS_WORD(TAKE) && payload[0] == job->source && payload[2] == 0) {
        end_job(thread, now);
        release_job(job, now);
    } else if (word == RTS_WORD(THREAD_EXIT) ||
               (word == RTS_WORD(SWITCH) && payload[1] == RTS_WAITS && !job->has_waited)) {
        end_job(thread, now);
    }
    if (word == RTS_WORD(WAIT) || word == RTS_WORD(SWITCH))
        job->has_waited = word == RTS_WORD(WAIT);
}

void rts_jobs_note_wake(struct rts_thread *thread, enum rts_wake_cause cause)
{
    if (cause == RTS_WAKE_STARTED)
        thread->job.release = rts_port_clock();
    else if (thread->job.phase == WAITING && !thread->job.is_marked)
        release_job(&thread->job, rts_port_clock());
}

/* It stops at what is being kept. */
static bool skip_oldest(struct rts_core *core, bool may_pass_kept)
{
    rts_port_mask_t unmasked = rts_lock(&kept.lock);
    uint64_t oldest = rts_slot_time(core->tail, core->sent.time);
    uint64_t limit = oldest <= kept.until ? kept.from : may_pass_kept ? UINT64_MAX : 0;
    rts_unlock(&kept.lock, unmasked);
    if (oldest >= limit)
        return false;
    struct rts_cursor cursor = {core->tail, core->sent};
    rts_skip(core, &cursor, SKIPPED_SLOTS, limit);
    core->tail = cursor.slot;
    core->sent = cursor.position;
    return true;
}

bool rts_jobs_overwrite_oldest(struct rts_core *core)
{
    return skip_oldest(core, true);
}

bool rts_jobs_skip_ahead(struct rts_core *core)
{
    return core->is_behind && rts_ring_used(core) > 2 * SKIPPED_SLOTS && skip_oldest(core, false);
}
