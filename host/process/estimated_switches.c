/* Switches without the kernel's word for them. No thread leaves its core and comes back within a
 * few microseconds, so records that follow each other that closely are a stretch on a core. After
 * any longer gap the agent reads the thread's CPU time, which says how much of the gap it ran.
 * /proc tells of threads that make no records. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "host/process/switches.h"

enum {
    /* Looking at /proc takes at most about a twentieth of a core. */
    LEAST_POLLING_SPACING_NS = 10000000,
    POLLING_SPACING_PER_THREAD_NS = 200000,
    /* Of /proc's stat, counted from the one after the name. */
    PROCESSOR_FIELD = 36,
};

struct watched {
    int tid;
    unsigned core;
    bool is_in_stretch, is_listed, has_run;
    uint64_t cpu_ns;
    char name[RTS_COMM_BYTES], ring_name[RTS_COMM_BYTES];
};

struct estimated_switches {
    struct switch_source source;
    struct shared *shared;
    struct process_clock *clock;
    struct processors processors;
    /* Of struct watched, by thread id. */
    GHashTable *threads;
    uint64_t polled_ns;
    GArray *changes;
};

static void add(struct estimated_switches *self, const struct watched *thread, uint64_t time_ns,
                enum change_kind kind, uint64_t cpu_ns)
{
    struct change change = {time_ns, kind, thread->core, thread->tid, {cpu_ns}};
    if (kind == THREAD_IS_NAMED)
        memcpy(change.name, thread->name, sizeof change.name);
    g_array_append_val(self->changes, change);
}

static struct watched *watch(struct estimated_switches *self, int tid)
{
    struct watched *thread = g_hash_table_lookup(self->threads, GINT_TO_POINTER(tid));
    if (!thread) {
        thread = g_new(struct watched, 1);
        *thread = (struct watched){.tid = tid, .is_listed = true};
        g_hash_table_insert(self->threads, GINT_TO_POINTER(tid), thread);
    }
    return thread;
}

static void move_to(const struct estimated_switches *self, struct watched *thread,
                    uint64_t processor)
{
    for (unsigned core = 0; core < self->processors.count; core++)
        thread->core = self->processors.numbers[core] == processor ? core : thread->core;
}

/* Empty if the thread has gone. */
static void read_thread_file(const char *folder, int tid, const char *name, char *text, size_t size)
{
    g_autofree char *path = g_strdup_printf("%s/%d/%s", folder, tid, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t count = file < 0 ? 0 : read(file, text, size - 1);
    text[MAX(count, 0)] = '\0';
    if (file >= 0)
        close(file);
}

static void poll_thread(struct estimated_switches *self, const char *folder, struct watched *thread)
{
    char text[1024];
    read_thread_file(folder, thread->tid, "schedstat", text, sizeof text);
    uint64_t cpu_ns = g_ascii_strtoull(text, NULL, 10);
    thread->is_listed = true;
    thread->has_run = cpu_ns > thread->cpu_ns;
    thread->cpu_ns = MAX(thread->cpu_ns, cpu_ns);

    read_thread_file(folder, thread->tid, "stat", text, sizeof text);
    const char *name = strchr(text, '(');
    const char *field = strrchr(text, ')');
    if (!name || !field)
        return;
    g_strlcpy(thread->name, name + 1, MIN((size_t)(field - name), sizeof thread->name));
    for (unsigned i = 0; field && i <= PROCESSOR_FIELD; i++)
        field = strchr(field + 1, ' ');
    if (field && !thread->is_in_stretch)
        move_to(self, thread, g_ascii_strtoull(field, NULL, 10));
}

static void poll_threads(struct estimated_switches *self)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", self->shared->process->pid);
    g_autoptr(GDir) tasks = g_dir_open(folder, 0, NULL);
    for (const char *tid; tasks && (tid = g_dir_read_name(tasks));)
        poll_thread(self, folder, watch(self, (int)g_ascii_strtoll(tid, NULL, 10)));
}

static void end_stretch(struct estimated_switches *self, struct watched *thread, uint64_t ticks)
{
    if (thread->is_in_stretch)
        add(self, thread, process_clock_ns(self->clock, ticks), THREAD_IS_PREEMPTED, 0);
    thread->is_in_stretch = false;
}

static void begin_stretch(struct estimated_switches *self, struct watched *thread, uint64_t time_ns,
                          const uint32_t *clock)
{
    uint64_t cpu_ns = UNKNOWN_CPU_NS;
    if (clock) {
        struct cpu_reading reading = process_clock_cpu(self->clock, clock);
        cpu_ns = reading.cpu_ns;
        time_ns -= reading.took_ns;
        move_to(self, thread, clock[RTS_CLOCK_PROCESSOR]);
    }
    add(self, thread, time_ns, THREAD_ARRIVES, cpu_ns);
    thread->is_in_stretch = true;
}

static void scan_ring(struct estimated_switches *self, struct ring *ring, uint64_t now_ns)
{
    struct watched *thread = watch(self, ring->tid);
    struct ring_reader *reader = &ring->scanned;
    const uint64_t now_ticks = self->clock->latest.ticks;
    struct ring_record record;
    while (ring_peek(reader, &record) && (int64_t)(record.ticks - now_ticks) <= 0) {
        uint32_t payload[MAX_PAYLOAD_WORDS];
        if (G_UNLIKELY(record.word == RTS_CLOCK_WORD))
            end_stretch(self, thread, reader->ticks);
        ring_take(reader, &record, payload);
        if (G_UNLIKELY(!thread->is_in_stretch))
            begin_stretch(self, thread, process_clock_ns(self->clock, record.ticks),
                          record.word == RTS_CLOCK_WORD ? payload : NULL);
    }
    if (now_ns - process_clock_ns(self->clock, reader->ticks) > SHORTEST_ABSENCE_NS)
        end_stretch(self, thread, reader->ticks);
    if (memcmp(thread->ring_name, reader->ring->name, sizeof thread->ring_name) != 0) {
        memcpy(thread->ring_name, reader->ring->name, sizeof thread->ring_name);
        memcpy(thread->name, thread->ring_name, sizeof thread->name);
    }
}

/* True if it has ended. */
static bool report_poll(struct estimated_switches *self, struct watched *thread, uint64_t now_ns)
{
    if (thread->has_run && !thread->is_in_stretch) {
        add(self, thread, now_ns, THREAD_ARRIVES, thread->cpu_ns);
        add(self, thread, now_ns, THREAD_IS_PREEMPTED, 0);
    }
    add(self, thread, now_ns, THREAD_IS_NAMED, 0);
    if (!thread->is_listed)
        add(self, thread, now_ns, THREAD_EXITS, 0);
    bool has_ended = !thread->is_listed;
    thread->is_listed = thread->has_run = false;
    return has_ended;
}

/* /proc's list can skip a thread while others end. */
static void confirm_ends(struct estimated_switches *self)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, self->threads);
    for (void *item; g_hash_table_iter_next(&all, NULL, &item);) {
        struct watched *thread = item;
        thread->is_listed =
            thread->is_listed || tgkill(self->shared->process->pid, thread->tid, 0) == 0;
    }
}

static uint64_t collect(struct switch_source *source, bool has_ended, GArray *changes)
{
    struct estimated_switches *self = (struct estimated_switches *)source;
    self->changes = changes;
    bool polls =
        has_ended || self->clock->latest.ns - self->polled_ns >
                         MAX(LEAST_POLLING_SPACING_NS, (uint64_t)POLLING_SPACING_PER_THREAD_NS *
                                                           g_hash_table_size(self->threads));
    if (polls) {
        poll_threads(self);
        confirm_ends(self);
    }
    uint64_t now_ns = process_clock_read(self->clock);
    self->polled_ns = polls ? now_ns : self->polled_ns;
    shared_adopt_rings(self->shared);
    GHashTableIter all;
    g_hash_table_iter_init(&all, self->shared->rings);
    for (void *ring; g_hash_table_iter_next(&all, NULL, &ring);)
        scan_ring(self, ring, now_ns);
    g_hash_table_iter_init(&all, self->threads);
    for (void *thread; polls && g_hash_table_iter_next(&all, NULL, &thread);)
        if (report_poll(self, thread, now_ns))
            g_hash_table_iter_remove(&all);
    return now_ns;
}

static void destroy(struct switch_source *source)
{
    g_hash_table_unref(((struct estimated_switches *)source)->threads);
    g_free(source);
}

struct switch_source *estimated_switches_new(struct shared *shared, struct process_clock *clock,
                                             const struct processors *processors)
{
    struct estimated_switches *self = g_new(struct estimated_switches, 1);
    *self = (struct estimated_switches){{collect, destroy},
                                        shared,
                                        clock,
                                        *processors,
                                        g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                        0,
                                        NULL};
    shared->process->lacks_switches = true;
    shared->process->calm_gap_ticks = process_clock_ticks(clock, SHORTEST_ABSENCE_NS);
    return &self->source;
}
