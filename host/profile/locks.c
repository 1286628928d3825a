/* Who holds and who waits for each mutex, semaphore and queue. */
#include "host/profile/state.h"

enum {
    /* Objects go without notice. Past this, those that are not held are forgotten until they are
     * described again. */
    MAX_OBJECTS = 65536,
    MAX_POSTS = 1024,
    /* Inversions are looked for among the latest waiters, and through so many holders. */
    EXAMINED_WAITERS = 16,
    MAX_CHAIN = 16,
};

static void free_object(void *pointer)
{
    struct object *object = pointer;
    g_clear_pointer(&object->posts, g_array_unref);
    g_free(object);
}

static void clear_info(void *info)
{
    g_free(((struct object_info *)info)->name);
}

void locks_init(struct profile *profile)
{
    profile->objects = g_hash_table_new_full(NULL, NULL, NULL, free_object);
    profile->lock_waiters = g_array_new(false, false, sizeof(int64_t));
    profile->results.objects = g_array_new(false, false, sizeof(struct object_info));
    g_array_set_clear_func(profile->results.objects, clear_info);
}

void locks_clear(struct profile *profile)
{
    g_hash_table_unref(profile->objects);
    g_array_unref(profile->lock_waiters);
    g_array_unref(profile->results.objects);
}

static gboolean is_free(void *id, void *object, void *unused)
{
    (void)id;
    (void)unused;
    return ((const struct object *)object)->holder == 0;
}

static struct object *look_up(const struct profile *profile, uint32_t id)
{
    return g_hash_table_lookup(profile->objects, GUINT_TO_POINTER(id));
}

static struct object *find(struct profile *profile, uint32_t id)
{
    struct object *object = look_up(profile, id);
    if (object)
        return object;
    if (g_hash_table_size(profile->objects) >= MAX_OBJECTS &&
        g_hash_table_foreach_remove(profile->objects, is_free, NULL) < MAX_OBJECTS / 2)
        g_hash_table_remove_all(profile->objects);
    object = g_new(struct object, 1);
    *object = (struct object){{id, -1, NULL}, .held_since_ns = -1};
    g_hash_table_insert(profile->objects, GUINT_TO_POINTER(id), object);
    return object;
}

const struct object *locks_awaited_mutex(const struct profile *profile,
                                         const struct context *thread)
{
    const struct object *object =
        thread->wait.object ? look_up(profile, thread->wait.object) : NULL;
    return object && is_mutex_kind(object->info.kind) ? object : NULL;
}

int64_t locks_oldest_post_ns(const struct profile *profile, uint32_t id)
{
    const struct object *object = look_up(profile, id);
    return object && object->posts && object->posts->len > 0
               ? g_array_index(object->posts, int64_t, 0)
               : -1;
}

static void add(struct profile *profile, enum measure_kind kind, int64_t subject, int64_t ns,
                struct occasion occasion)
{
    sums_add_measure(&profile->results.sums, kind, subject, ns, occasion);
}

static void stop_waiting(struct profile *profile, struct context *thread, int64_t now_ns)
{
    struct wait_state wait = thread->wait;
    thread->wait = (struct wait_state){0};
    for (guint i = profile->lock_waiters->len; wait.object && i-- > 0;)
        if (g_array_index(profile->lock_waiters, int64_t, i) == thread->info.id) {
            g_array_remove_index(profile->lock_waiters, i);
            break;
        }
    if (!wait.object || now_ns < 0 || contexts_was_unseen(profile, thread, wait.since_ns))
        return;
    add(profile, MEASURE_WAIT, wait.object, now_ns - wait.since_ns,
        (struct occasion){wait.since_ns, thread->info.id, wait.site});
    if (wait.inverted_by)
        add(profile, MEASURE_INVERSION, wait.object, now_ns - wait.since_ns,
            (struct occasion){wait.since_ns, wait.inverted_by, wait.site});
}

static void note_order(struct profile *profile, const struct context *thread, uint32_t wanted,
                       struct occasion occasion)
{
    const uint32_t mask = (1U << ORDER_BITS) - 1;
    for (uint32_t i = 0; i < thread->held_count; i++) {
        const struct object *held = look_up(profile, thread->held[i]);
        if (held && held->holder == thread->info.id && thread->held[i] != wanted &&
            !contexts_was_unseen(profile, thread, held->confirmed_ns))
            add(profile, MEASURE_ORDER,
                (int64_t)(thread->held[i] & mask) << ORDER_BITS | (wanted & mask), 0, occasion);
    }
}

static void note_wait(struct profile *profile, struct context *thread, const struct event *event)
{
    struct object *object = find(profile, (uint32_t)event->wait.object);
    struct occasion occasion = {event->time_ns, thread->info.id, (uint32_t)event->wait.caller};
    object->info.kind = (int)MIN(event->wait.kind, INT32_MAX);
    stop_waiting(profile, thread, -1);
    thread->wait = (struct wait_state){object->info.id, occasion.site, event->time_ns, 0};
    add(profile, MEASURE_SITE, occasion.site, 0, occasion);
    if (!is_mutex_kind(object->info.kind)) {
        /* Nothing is left to take, unless it waits to put into a full queue. */
        if (!object->posts)
            object->posts = g_array_new(false, false, sizeof(int64_t));
        return;
    }
    g_array_append_val(profile->lock_waiters, thread->info.id);
    note_order(profile, thread, object->info.id, occasion);
    if (event->wait.holder) {
        object->held_since_ns =
            object->holder == (uint32_t)event->wait.holder ? object->held_since_ns : -1;
        object->holder = (uint32_t)event->wait.holder;
        object->confirmed_ns = event->time_ns;
    }
}

static void note_take(struct profile *profile, struct context *taker, const struct event *event)
{
    struct object *object = find(profile, (uint32_t)event->take.object);
    struct occasion occasion = {event->time_ns, taker ? taker->info.id : 0,
                                (uint32_t)event->take.caller};
    add(profile, MEASURE_TAKE, object->info.id, 0, occasion);
    if (object->posts && object->posts->len > 0)
        g_array_remove_index(object->posts, 0);
    if (!taker)
        return;
    stop_waiting(profile, taker, taker->wait.object == object->info.id ? event->time_ns : -1);
    if (!is_mutex_kind(object->info.kind))
        return;
    add(profile, MEASURE_SITE, occasion.site, 0, occasion);
    note_order(profile, taker, object->info.id, occasion);
    object->holder = taker->info.id;
    object->held_since_ns = object->confirmed_ns = event->time_ns;
    object->site = occasion.site;
    taker->held[MIN(taker->held_count, MAX_HELD_MUTEXES - 1)] = object->info.id;
    taker->held_count += taker->held_count < MAX_HELD_MUTEXES;
}

static void note_release(struct profile *profile, struct context *thread, const struct event *event)
{
    struct object *object = find(profile, (uint32_t)event->release.object);
    if (object->posts && object->posts->len == MAX_POSTS)
        g_clear_pointer(&object->posts, g_array_unref);
    else if (object->posts)
        g_array_append_val(object->posts, event->time_ns);
    if (thread && object->holder == thread->info.id && object->held_since_ns >= 0 &&
        !contexts_was_unseen(profile, thread, object->held_since_ns))
        add(profile, MEASURE_HOLD, object->info.id, event->time_ns - object->held_since_ns,
            (struct occasion){object->held_since_ns, object->holder, object->site});
    object->holder = 0;
    for (uint32_t i = thread ? thread->held_count : 0; i-- > 0;)
        if (thread->held[i] == object->info.id)
            thread->held[i] = thread->held[--thread->held_count];
}

static void forget_posts(void *id, void *object, void *unused)
{
    (void)id;
    (void)unused;
    g_clear_pointer(&((struct object *)object)->posts, g_array_unref);
}

void locks_apply(struct profile *profile, struct core *core, const struct event *event)
{
    struct context *thread = acting_thread(core);
    if (event->type == RTS_OBJECT) {
        struct object *object = find(profile, (uint32_t)event->object.id);
        object->info.kind = (int)MIN(event->object.kind, INT32_MAX);
        struct object_info info = {object->info.id, object->info.kind,
                                   g_utf8_make_valid(event->text, -1)};
        g_array_append_val(profile->results.objects, info);
        profile->results.sums.bytes += sizeof info + sizeof event->text;
    } else if (event->type == RTS_TAKE) {
        note_take(profile,
                  (uint32_t)event->take.thread
                      ? contexts_find(profile, (uint32_t)event->take.thread)
                      : thread,
                  event);
    } else if (event->type == RTS_RELEASE) {
        note_release(profile, thread, event);
    } else if (event->type == EVENT_GAP) {
        g_hash_table_foreach(profile->objects, forget_posts, NULL);
    } else if (thread && event->type == RTS_WAIT) {
        note_wait(profile, thread, event);
    } else if (thread && (event->type == RTS_TIMEOUT || event->type == RTS_SLEEP ||
                          event->type == RTS_THREAD_EXIT)) {
        stop_waiting(profile, thread, event->type == RTS_TIMEOUT ? event->time_ns : -1);
    } else if (event->type == RTS_WAKE &&
               (thread = contexts_look_up(profile, (uint32_t)event->wake.thread)) &&
               !locks_awaited_mutex(profile, thread)) {
        stop_waiting(profile, thread, event->time_ns);
    }
}

static const struct context *holder_for(const struct profile *profile, const struct context *waiter)
{
    const struct object *mutex = locks_awaited_mutex(profile, waiter);
    return mutex && mutex->holder ? contexts_look_up(profile, mutex->holder) : NULL;
}

/* The thread that runs in the place of the last holder, although the waiter outranks it; or 0. */
static int64_t find_intruder(const struct profile *profile, const struct context *waiter)
{
    const struct context *holder = holder_for(profile, waiter);
    for (unsigned links = 0; holder && locks_awaited_mutex(profile, holder); links++)
        holder = links < MAX_CHAIN ? holder_for(profile, holder) : NULL;
    if (!holder || holder->is_blocked || holder->running_on != NO_CORE ||
        waiter->running_on != NO_CORE)
        return 0;
    for (const struct core *core = profile->cores; core < profile->cores + profile->core_count;
         core++) {
        const struct context *running =
            core->thread && core->thread != &core->idle ? context_of(core->thread) : NULL;
        if (running && (holder->core_mask == 0 || holder->core_mask >> core->number & 1) &&
            running->effective_priority > holder->effective_priority &&
            running->effective_priority < waiter->effective_priority)
            return running->info.id;
    }
    return 0;
}

void locks_find_inversions(struct profile *profile)
{
    const GArray *waiters = profile->lock_waiters;
    for (guint i = waiters->len - MIN(waiters->len, EXAMINED_WAITERS); i < waiters->len; i++) {
        struct context *waiter = contexts_look_up(profile, g_array_index(waiters, int64_t, i));
        if (waiter && !waiter->wait.inverted_by)
            waiter->wait.inverted_by = find_intruder(profile, waiter);
    }
}

GArray *profile_find_deadlocks(const struct profile *profile)
{
    GArray *links = g_array_new(false, false, sizeof(struct deadlock_link));
    for (guint i = 0; i < profile->lock_waiters->len; i++) {
        const struct context *waiter =
            contexts_look_up(profile, g_array_index(profile->lock_waiters, int64_t, i));
        const struct context *holder = waiter ? holder_for(profile, waiter) : NULL;
        for (unsigned steps = 0; holder && holder != waiter && steps < MAX_CHAIN; steps++)
            holder = holder_for(profile, holder);
        if (holder && holder == waiter)
            g_array_append_val(links, ((struct deadlock_link){
                                          waiter->info.id, holder_for(profile, waiter)->info.id,
                                          waiter->wait.object, waiter->wait.site}));
    }
    return links;
}

void locks_archive_thread(struct context *thread, struct archive *archive)
{
    ARCHIVE(archive, thread->wait.object);
    ARCHIVE(archive, thread->wait.site);
    ARCHIVE_SIGNED(archive, thread->wait.since_ns);
    ARCHIVE_SIGNED(archive, thread->wait.inverted_by);
    ARCHIVE_UP_TO(archive, thread->held_count, MAX_HELD_MUTEXES);
    for (uint32_t i = 0; i < thread->held_count; i++)
        ARCHIVE(archive, thread->held[i]);
}

static void archive_times(GArray *times, struct archive *archive)
{
    g_array_set_size(times, (guint)archive_count(archive, times->len));
    for (guint i = 0; i < times->len; i++)
        ARCHIVE_SIGNED(archive, g_array_index(times, int64_t, i));
}

static void archive_object(struct profile *profile, struct object *object, struct archive *archive)
{
    object =
        find(profile, (uint32_t)archive_number(archive, object ? object->info.id : 0, UINT32_MAX));
    ARCHIVE_SIGNED(archive, object->info.kind);
    ARCHIVE_SIGNED(archive, object->holder);
    ARCHIVE_SIGNED(archive, object->held_since_ns);
    ARCHIVE_SIGNED(archive, object->confirmed_ns);
    ARCHIVE(archive, object->site);
    if (archive_number(archive, object->posts != NULL, 1)) {
        object->posts = object->posts ? object->posts : g_array_new(false, true, sizeof(int64_t));
        archive_times(object->posts, archive);
    }
}

void locks_archive(struct profile *profile, struct archive *archive)
{
    archive_times(profile->lock_waiters, archive);
    g_autoptr(GList) objects = g_hash_table_get_values(profile->objects);
    size_t count = archive_count(archive, g_hash_table_size(profile->objects));
    for (const GList *next = objects; count > 0 && !archive->is_damaged;
         count--, next = next ? next->next : NULL)
        archive_object(profile, next ? next->data : NULL, archive);
}
