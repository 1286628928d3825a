/* perf's records of switches, as perf_event_open(2) describes them. rtscope watches itself, and
 * the program inherits that from its first instant. */
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "host/process/switches.h"

enum {
    /* What any user may lock for each processor, and what will do if others have taken that. */
    MOST_PAGES = 128,
    LEAST_PAGES = 16,
    COLLECTING_SPACING_US = 10000,
    MAX_RECORD_BYTES = 64,
    /* Switches do not show what a hypervisor takes, so after this the agent reads the CPU time. */
    LONGEST_GAP_NS = 100000,
};

struct buffer {
    int file;
    struct perf_event_mmap_page *memory;
    size_t bytes;
};

/* A thread of its own empties the buffers, which would overflow while the store writes. */
struct kernel_switches {
    struct switch_source source;
    struct shared *shared;
    struct process_clock *clock;
    unsigned count;
    struct buffer buffers[MAX_STREAMS];
    GThread *collector;
    GMutex lock;
    GCond stopping;
    bool is_stopping;
    GArray *collected;
};

/* What ends every record, and what starts those of a thread's life. */
struct origin {
    int32_t pid, tid;
    uint64_t time_ns;
};

union record {
    struct perf_event_header header;
    struct {
        struct perf_event_header header;
        int32_t pid, parent_pid, tid, parent_tid;
    } task;
    struct {
        struct perf_event_header header;
        int32_t pid, tid;
        char text[RTS_COMM_BYTES];
    } name;
    struct {
        struct perf_event_header header;
        uint64_t id, count;
    } loss;
    uint8_t bytes[MAX_RECORD_BYTES];
};

static void add_record(struct kernel_switches *self, unsigned core, const union record *record)
{
    struct origin origin;
    memcpy(&origin, record->bytes + record->header.size - sizeof origin, sizeof origin);
    struct change change = {origin.time_ns, THREAD_ARRIVES, core, origin.tid, {UNKNOWN_CPU_NS}};
    uint32_t type = record->header.type;
    int pid = type == PERF_RECORD_SWITCH ? origin.pid : record->task.pid;
    if (type == PERF_RECORD_SWITCH && record->header.misc & PERF_RECORD_MISC_SWITCH_OUT) {
        change.kind = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT
                          ? THREAD_IS_PREEMPTED
                          : THREAD_WAITS;
    } else if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) {
        change.kind = type == PERF_RECORD_FORK ? THREAD_IS_BORN : THREAD_EXITS;
        change.tid = record->task.tid;
        change.parent_tid = record->task.parent_tid;
    } else if (type == PERF_RECORD_COMM) {
        change.kind = THREAD_IS_NAMED;
        change.tid = record->name.tid;
        memcpy(change.name, record->name.text, sizeof change.name);
    } else if (type == PERF_RECORD_LOST) {
        change.kind = CHANGES_ARE_LOST;
        change.lost = record->loss.count;
    } else if (type != PERF_RECORD_SWITCH) {
        return;
    }
    if (pid == self->shared->process->pid || type == PERF_RECORD_LOST)
        g_array_append_val(self->collected, change);
}

static void copy_out(const struct perf_event_mmap_page *memory, uint64_t position, void *into,
                     size_t size)
{
    const uint8_t *data = (const uint8_t *)memory + memory->data_offset;
    size_t start = position % memory->data_size;
    size_t first = MIN(size, memory->data_size - start);
    memcpy(into, data + start, first);
    memcpy((uint8_t *)into + first, data, size - first);
}

/* Caller: holds the lock. */
static void empty_buffers(struct kernel_switches *self)
{
    for (unsigned core = 0; core < self->count; core++) {
        struct perf_event_mmap_page *memory = self->buffers[core].memory;
        uint64_t head = __atomic_load_n(&memory->data_head, __ATOMIC_ACQUIRE);
        union record record = {0};
        for (uint64_t tail = memory->data_tail; tail < head; tail += record.header.size) {
            copy_out(memory, tail, &record, sizeof record);
            if (record.header.size <= sizeof record)
                add_record(self, core, &record);
        }
        __atomic_store_n(&memory->data_tail, head, __ATOMIC_RELEASE);
    }
}

static void *keep_collecting(void *argument)
{
    struct kernel_switches *self = argument;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    while (!self->is_stopping) {
        empty_buffers(self);
        g_cond_wait_until(&self->stopping, &self->lock,
                          g_get_monotonic_time() + COLLECTING_SPACING_US);
    }
    return NULL;
}

/* A thread has stamped a record only after all its earlier switches were written. So with the clock
 * read first, every record up to then finds its core. */
static uint64_t collect(struct switch_source *source, bool has_ended, GArray *changes)
{
    (void)has_ended;
    struct kernel_switches *self = (struct kernel_switches *)source;
    uint64_t now_ns = process_clock_read(self->clock);
    if (!self->collector)
        self->collector = g_thread_new("switches", keep_collecting, self);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    empty_buffers(self);
    shared_adopt_rings(self->shared);
    guint kept = 0;
    for (guint i = 0; i < self->collected->len; i++) {
        const struct change *change = &g_array_index(self->collected, struct change, i);
        if (change->time_ns <= now_ns)
            g_array_append_vals(changes, change, 1);
        else
            g_array_index(self->collected, struct change, kept++) = *change;
    }
    g_array_set_size(self->collected, kept);
    return now_ns;
}

static void destroy(struct switch_source *source)
{
    struct kernel_switches *self = (struct kernel_switches *)source;
    g_mutex_lock(&self->lock);
    self->is_stopping = true;
    g_cond_signal(&self->stopping);
    g_mutex_unlock(&self->lock);
    if (self->collector)
        g_thread_join(self->collector);
    for (unsigned i = 0; i < self->count; i++) {
        munmap(self->buffers[i].memory, self->buffers[i].bytes);
        close(self->buffers[i].file);
    }
    g_array_unref(self->collected);
    g_free(self);
}

static bool open_buffer(struct buffer *buffer, unsigned processor)
{
    struct perf_event_attr wish = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof wish,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .inherit = true,
        .exclude_kernel = true,
        .exclude_hv = true,
        .comm = true,
        .task = true,
        .sample_id_all = true,
        .use_clockid = true,
        .context_switch = true,
        .clockid = CLOCK_MONOTONIC_RAW,
    };
    buffer->file = (int)syscall(SYS_perf_event_open, &wish, 0, processor, -1, PERF_FLAG_FD_CLOEXEC);
    for (size_t pages = MOST_PAGES; buffer->file >= 0 && pages >= LEAST_PAGES; pages /= 2) {
        buffer->bytes = (pages + 1) * RTS_PAGE_BYTES;
        buffer->memory =
            mmap(NULL, buffer->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, buffer->file, 0);
        if (buffer->memory != MAP_FAILED)
            return true;
    }
    if (buffer->file >= 0)
        close(buffer->file);
    return false;
}

struct switch_source *kernel_switches_new(struct shared *shared, struct process_clock *clock,
                                          const struct processors *processors)
{
    struct kernel_switches *self = g_new(struct kernel_switches, 1);
    *self = (struct kernel_switches){{collect, destroy},
                                     shared,
                                     clock,
                                     .collected = g_array_new(false, false, sizeof(struct change))};
    for (; self->count < processors->count; self->count++) {
        if (!open_buffer(&self->buffers[self->count], processors->numbers[self->count])) {
            destroy(&self->source);
            return NULL;
        }
    }
    shared->process->calm_gap_ticks = process_clock_ticks(clock, LONGEST_GAP_NS);
    return &self->source;
}
