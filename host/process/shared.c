#include "host/process/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *map(const struct shared *shared, size_t offset, size_t size)
{
    void *memory =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, shared->file, (off_t)offset);
    return memory == MAP_FAILED ? NULL : memory;
}

static void free_ring(void *ring)
{
    munmap(((struct ring *)ring)->copied.ring, sizeof(struct rts_thread_ring));
    g_free(ring);
}

/* The file takes memory only where it is written. */
struct shared *shared_new(GError **error)
{
    struct shared *shared = g_new0(struct shared, 1);
    shared->rings = g_hash_table_new_full(NULL, NULL, NULL, free_ring);
    shared->file = memfd_create("rtscope-rings", MFD_CLOEXEC);
    if (ftruncate(shared->file, (off_t)rts_ring_offset(RTS_MAX_THREAD_RINGS)) != 0 ||
        !(shared->process = map(shared, 0, sizeof *shared->process))) {
        (void)FAIL(error,
                   "cannot make the memory for the program's rings: %s; free some, or lift the "
                   "limit on file size",
                   g_strerror(errno));
        shared_free(shared);
        return NULL;
    }
    shared->process->magic = RTS_PROCESS_MAGIC;
    shared->process->host_pid = getpid();
    return shared;
}

void shared_close(struct shared *shared)
{
    __atomic_store_n(&shared->process->is_closed, true, __ATOMIC_SEQ_CST);
}

void shared_free(struct shared *shared)
{
    g_hash_table_unref(shared->rings);
    if (shared->process)
        munmap(shared->process, sizeof *shared->process);
    if (shared->file >= 0)
        close(shared->file);
    g_free(shared);
}

void shared_wait(struct shared *shared, long most_ns)
{
    uint32_t *doorbell = &shared->process->doorbell;
    if (!__atomic_exchange_n(doorbell, false, __ATOMIC_SEQ_CST)) {
        syscall(SYS_futex, doorbell, FUTEX_WAIT, false, &(struct timespec){0, most_ns});
        __atomic_store_n(doorbell, false, __ATOMIC_SEQ_CST);
    }
}

void shared_wake(uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT32_MAX);
}

void shared_adopt_rings(struct shared *shared)
{
    struct rts_process *process = shared->process;
    uint32_t openings = __atomic_load_n(&process->openings, __ATOMIC_SEQ_CST);
    uint32_t count = openings == shared->seen_openings ? 0 : process->ring_count;
    shared->seen_openings = openings;
    for (uint32_t index = 0; index < MIN(count, RTS_MAX_THREAD_RINGS); index++) {
        if (shared->is_adopted[index] ||
            __atomic_load_n(&process->ring_states[index], __ATOMIC_ACQUIRE) != RTS_RING_OPEN)
            continue;
        struct rts_thread_ring *memory = map(shared, rts_ring_offset(index), sizeof *memory);
        /* Without memory, or while an earlier thread of that id has a ring, it has to wait. */
        if (!memory || shared_ring_of(shared, memory->tid)) {
            if (memory)
                munmap(memory, sizeof *memory);
            shared->seen_openings = openings - 1;
            continue;
        }
        struct ring *ring = g_new(struct ring, 1);
        *ring = (struct ring){index, memory->tid, {.ring = memory}, {.ring = memory}};
        g_hash_table_insert(shared->rings, GINT_TO_POINTER(ring->tid), ring);
        shared->is_adopted[index] = true;
    }
}

void shared_release_slots(struct ring *ring)
{
    struct rts_thread_ring *memory = ring->copied.ring;
    if (memory->tail == ring->copied.position)
        return;
    __atomic_store_n(&memory->tail, ring->copied.position, __ATOMIC_SEQ_CST);
    if (__atomic_exchange_n(&memory->is_waiting, false, __ATOMIC_SEQ_CST))
        shared_wake(&memory->tail);
}

void shared_recycle(struct shared *shared, struct ring *ring)
{
    uint32_t index = ring->index;
    g_hash_table_remove(shared->rings, GINT_TO_POINTER(ring->tid));
    if (fallocate(shared->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  (off_t)rts_ring_offset(index), sizeof(struct rts_thread_ring)) != 0)
        return;
    shared->is_adopted[index] = false;
    __atomic_store_n(&shared->process->ring_states[index], RTS_RING_FREE, __ATOMIC_RELEASE);
}
