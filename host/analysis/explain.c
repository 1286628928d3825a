/* It plays the job twice. The first time finds what is known only afterwards: the core that a
 * thread was waiting for, and where masked sections began. The second gives each stretch between
 * two events to whatever kept the job from ending then. */
#include "host/analysis/explain.h"

#include "host/profile/view.h"
#include "host/store/replay.h"

const char *const cause_names[CAUSES] = {"running", "preempted", "interrupt", "masked", "lock",
                                         "waiting", "agent",     "away",      "unknown"};

/* Both kinds are listed in order of their ends. */
struct stretch {
    int64_t start_ns, end_ns;
    unsigned core;
};

struct schedule {
    GArray *stretches;
    guint next;
};

struct sweep {
    const struct run *run;
    const struct job *job;
    struct profile *profile;
    /* From a thread to when it is switched in; when the job's thread is woken; each core's masked
     * sections. */
    GHashTable *switches;
    struct schedule wakes, masked[MAX_STREAMS];
    GHashTable *parts;
    int64_t now_ns;
    /* Whose time it is now; on which core, or -1; and until when at the latest. */
    struct part *part;
    int core;
    int64_t valid_until_ns;
};

static void add_stretch(struct schedule *schedule, struct stretch stretch)
{
    schedule->stretches =
        schedule->stretches ? schedule->stretches : g_array_new(false, false, sizeof stretch);
    g_array_append_val(schedule->stretches, stretch);
}

static const struct stretch *next_stretch(struct schedule *schedule, int64_t now_ns)
{
    for (; schedule && schedule->stretches && schedule->next < schedule->stretches->len;
         schedule->next++)
        if (g_array_index(schedule->stretches, struct stretch, schedule->next).end_ns > now_ns)
            return &g_array_index(schedule->stretches, struct stretch, schedule->next);
    return NULL;
}

static void free_schedule(void *schedule)
{
    g_array_unref(((struct schedule *)schedule)->stretches);
    g_free(schedule);
}

static void look_ahead(struct sweep *sweep, struct store *store)
{
    struct replay replay;
    struct timebase lengths = timebase_of(sweep->run->clock_hz, 0);
    replay_open(&replay, store, sweep->run, sweep->job->release_ns);
    for (const struct event *event; (event = replay_next(&replay, sweep->job->end_ns + 1));) {
        struct stretch stretch = {event->time_ns, event->time_ns, event->stream};
        if (event->time_ns < sweep->job->release_ns)
            continue;
        if (event->type == RTS_SWITCH) {
            void *thread = GUINT_TO_POINTER(event->context_switch.thread);
            if (!g_hash_table_contains(sweep->switches, thread))
                g_hash_table_insert(sweep->switches, thread, g_new0(struct schedule, 1));
            add_stretch(g_hash_table_lookup(sweep->switches, thread), stretch);
        } else if (event->type == RTS_WAKE && (uint32_t)event->wake.thread == sweep->job->thread) {
            add_stretch(&sweep->wakes, stretch);
        } else if (event->type == RTS_MASKED) {
            stretch.start_ns -= timebase_ns(&lengths, (uint32_t)event->masked.ticks);
            add_stretch(&sweep->masked[event->stream], stretch);
        }
    }
    replay_close(&replay);
}

static guint hash_part(const void *pointer)
{
    const struct part *part = pointer;
    return hash_of_pair(((uint64_t)part->by * CAUSES + part->cause) << 32 ^ part->function);
}

static gboolean is_same_part(const void *first, const void *second)
{
    const struct part *a = first;
    const struct part *b = second;
    return a->cause == b->cause && a->by == b->by && a->function == b->function;
}

static struct part *part_for(struct sweep *sweep, enum cause cause, int64_t by, uint32_t function)
{
    struct part key = {cause, by, function, .ns = 0};
    struct part *part = g_hash_table_lookup(sweep->parts, &key);
    if (!part)
        g_hash_table_add(sweep->parts, part = g_memdup2(&key, sizeof key));
    return part;
}

static struct part *plain_part(struct sweep *sweep, enum cause cause)
{
    return part_for(sweep, cause, CONTEXT_IDLE, FUNCTION_ROOT);
}

static bool is_masked(struct sweep *sweep, unsigned core)
{
    const struct stretch *section = next_stretch(&sweep->masked[core], sweep->now_ns);
    if (section && section->start_ns > sweep->now_ns)
        sweep->valid_until_ns = section->start_ns;
    return section && section->start_ns <= sweep->now_ns;
}

/* A core that sleeps gets its turn only when the emulator is done with another. */
static bool awaits_its_turn(const struct sweep *sweep)
{
    for (unsigned core = 0; sweep->run->is_emulated && core < sweep->run->cores; core++) {
        enum owner owner = profile_view_core(sweep->profile, core).owner;
        if (owner == OWNER_THREAD || owner == OWNER_IRQ || owner == OWNER_AGENT)
            return true;
    }
    return false;
}

/* `thread` runs on that core, or wants to. */
static struct part *blame_core(struct sweep *sweep, const struct thread_view *thread,
                               unsigned number, bool is_for_lock)
{
    struct core_view core = profile_view_core(sweep->profile, number);
    sweep->core = (int)number;
    switch (core.owner) {
    case OWNER_AGENT:
        return plain_part(sweep, CAUSE_AGENT);
    case OWNER_AWAY:
        return plain_part(sweep, CAUSE_AWAY);
    case OWNER_UNKNOWN:
        return plain_part(sweep, CAUSE_UNKNOWN);
    case OWNER_IDLE:
        return plain_part(sweep, awaits_its_turn(sweep) ? CAUSE_AWAY
                                 : is_for_lock          ? CAUSE_LOCK
                                                        : CAUSE_WAITING);
    default:
        break;
    }
    if (core.context == sweep->job->thread)
        return part_for(sweep, CAUSE_RUNNING, CONTEXT_IDLE, core.function);
    if (is_for_lock || core.owner == OWNER_IRQ)
        return part_for(sweep, is_for_lock ? CAUSE_LOCK : CAUSE_INTERRUPT, core.context,
                        core.function);
    int64_t priority = profile_view_thread(sweep->profile, core.context).priority;
    if (priority >= thread->priority && (thread->priority > 0 || !is_masked(sweep, number)))
        return part_for(sweep, CAUSE_PREEMPTED, core.context, core.function);
    /* A less urgent thread keeps the core only while it masks interrupts, or the kernel is on its
     * way. */
    return is_masked(sweep, number)
               ? part_for(sweep, CAUSE_MASKED, core.context, core.function)
               : part_for(sweep, priority > 0 ? CAUSE_WAITING : CAUSE_PREEMPTED, core.context,
                          core.function);
}

/* Returns the last thread of the chain, or 0 if there is none to blame. */
static int64_t follow_locks(const struct sweep *sweep, struct thread_view *thread,
                            struct lock_chain *chain)
{
    int64_t id = sweep->job->thread;
    while (thread->mutex && thread->core < 0 && thread->is_blocked) {
        for (unsigned i = 0; i < chain->length; i++)
            chain->is_cycle |= chain->mutexes[i] == thread->mutex;
        if (chain->is_cycle || chain->length == MAX_LOCK_CHAIN)
            return 0;
        id = thread->holder;
        chain->mutexes[chain->length] = thread->mutex;
        chain->holders[chain->length++] = MAX(id, 0);
        if (id <= 0)
            return id;
        *thread = profile_view_thread(sweep->profile, id);
    }
    return id;
}

static struct part *blame(struct sweep *sweep, struct lock_chain *chain)
{
    struct thread_view thread = profile_view_thread(sweep->profile, sweep->job->thread);
    int64_t id = follow_locks(sweep, &thread, chain);
    sweep->core = -1;
    sweep->valid_until_ns = INT64_MAX;
    if (id <= 0)
        return id < 0 ? plain_part(sweep, CAUSE_UNKNOWN)
                      : part_for(sweep, CAUSE_LOCK, chain->holders[0], FUNCTION_ROOT);
    if (thread.core >= 0)
        return blame_core(sweep, &thread, (unsigned)thread.core, chain->length > 0);
    chain->is_holder_blocked = thread.is_blocked;
    if (thread.is_blocked && chain->length > 0)
        return part_for(sweep, CAUSE_LOCK, id, thread.function);
    if (thread.is_blocked && !thread.is_asleep)
        return part_for(sweep, CAUSE_WAITING, CONTEXT_IDLE, thread.function);
    const struct stretch *next =
        next_stretch(thread.is_asleep ? &sweep->wakes
                                      : g_hash_table_lookup(sweep->switches, GUINT_TO_POINTER(id)),
                     sweep->now_ns);
    return blame_core(sweep, &thread, next ? next->core : thread.last_core, chain->length > 0);
}

static void pass_time(struct sweep *sweep, int64_t until_ns)
{
    while (sweep->now_ns < until_ns) {
        struct lock_chain chain = {0};
        struct part *part = sweep->part = blame(sweep, &chain);
        int64_t ns = MIN(until_ns, sweep->valid_until_ns) - sweep->now_ns;
        part->ns += ns;
        if (ns > part->longest_ns) {
            part->longest_ns = ns;
            part->chain = chain;
        }
        sweep->now_ns += ns;
    }
}

static void move_cost(struct sweep *sweep, int64_t cost, struct part *to)
{
    if (sweep->part->cause < CAUSE_AGENT && cost > 0) {
        sweep->part->fraction -= cost;
        to->fraction += cost;
    }
}

static void take_event(struct sweep *sweep, const struct event *event, GHashTable *calls)
{
    pass_time(sweep, event->time_ns);
    int64_t exception;
    struct cost cost = profile_cost_of(sweep->profile, event, &exception);
    if (sweep->part && sweep->core == (int)event->stream) {
        move_cost(sweep, cost.before, plain_part(sweep, CAUSE_AGENT));
        if (exception > 0)
            move_cost(sweep, exception,
                      part_for(sweep,
                               sweep->part->cause == CAUSE_LOCK ? CAUSE_LOCK : CAUSE_INTERRUPT,
                               CONTEXT_OF_IRQ(event->irq_enter.number), FUNCTION_ROOT));
    }
    if (event->type == EVENT_ENTER &&
        profile_view_core(sweep->profile, event->stream).context == sweep->job->thread) {
        void *function = GUINT_TO_POINTER(event->function);
        g_hash_table_insert(calls, function, (char *)g_hash_table_lookup(calls, function) + 1);
    }
    profile_apply(sweep->profile, event);
    sweep->part = blame(sweep, &(struct lock_chain){0});
    if (sweep->core == (int)event->stream)
        move_cost(sweep, cost.after, plain_part(sweep, CAUSE_AGENT));
}

static int compare_parts(const void *first, const void *second)
{
    const struct part *a = *(struct part *const *)first;
    const struct part *b = *(struct part *const *)second;
    if (a->ns != b->ns)
        return a->ns > b->ns ? -1 : 1;
    if (a->cause != b->cause)
        return a->cause < b->cause ? -1 : 1;
    return a->by != b->by ? (a->by < b->by ? -1 : 1)
                          : (a->function > b->function) - (a->function < b->function);
}

/* Costs are means, so a very short part can come out below nothing. The agent's takes up what is
 * left over, and where it cannot, the largest. */
static GPtrArray *settle_parts(struct sweep *sweep)
{
    struct part *agent = plain_part(sweep, CAUSE_AGENT);
    GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);
    int64_t left_ns = sweep->job->end_ns - sweep->job->release_ns;
    GHashTableIter all;
    g_hash_table_iter_init(&all, sweep->parts);
    for (void *item; g_hash_table_iter_next(&all, &item, NULL);) {
        struct part *part = item;
        part->ns = part == agent ? 0 : MAX(part->ns + (part->fraction >> COST_FRACTION_BITS), 0);
        left_ns -= part->ns;
        g_ptr_array_add(parts, part);
    }
    agent->ns = MAX(left_ns, 0);
    g_ptr_array_sort(parts, compare_parts);
    for (guint i = 0; left_ns < 0; i++) {
        struct part *part = parts->pdata[i];
        int64_t taken_ns = MIN(part->ns, -left_ns);
        part->ns -= taken_ns;
        left_ns += taken_ns;
    }
    g_ptr_array_sort(parts, compare_parts);
    while (parts->len > 0 && ((const struct part *)parts->pdata[parts->len - 1])->ns == 0)
        g_ptr_array_set_size(parts, (int)parts->len - 1);
    return parts;
}

struct explanation *explain_job(struct store *store, const struct run *run, const struct job *job)
{
    struct explanation *explanation = g_new(struct explanation, 1);
    *explanation = (struct explanation){*job, NULL, g_hash_table_new(NULL, NULL)};
    g_autoptr(GHashTable) switches = g_hash_table_new_full(NULL, NULL, NULL, free_schedule);
    g_autoptr(GHashTable) parts = g_hash_table_new(hash_part, is_same_part);
    struct sweep sweep = {run, job, .switches = switches, .parts = parts,
                          .now_ns = job->release_ns};
    look_ahead(&sweep, store);

    struct replay replay;
    replay_seek(&replay, store, run, job->release_ns);
    sweep.profile = replay.player->profile;
    for (const struct event *event;
         sweep.now_ns < job->end_ns && (event = replay_next(&replay, job->end_ns + 1));)
        take_event(&sweep, event, explanation->calls);
    pass_time(&sweep, job->end_ns);
    replay_close(&replay);

    explanation->parts = settle_parts(&sweep);
    g_clear_pointer(&sweep.wakes.stretches, g_array_unref);
    for (unsigned core = 0; core < run->cores; core++)
        g_clear_pointer(&sweep.masked[core].stretches, g_array_unref);
    return explanation;
}

void explanation_free(struct explanation *explanation)
{
    g_ptr_array_unref(explanation->parts);
    g_hash_table_unref(explanation->calls);
    g_free(explanation);
}

int64_t explanation_total_ns(const struct explanation *explanation, enum cause cause)
{
    int64_t ns = 0;
    for (guint i = 0; i < explanation->parts->len; i++) {
        const struct part *part = explanation->parts->pdata[i];
        ns += part->cause == cause ? part->ns : 0;
    }
    return ns;
}
