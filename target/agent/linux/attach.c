/* Finds the host, at a file's first probe; and a ring, at a thread's. */
#include <linux/fcntl.h>
#include <linux/mman.h>
#include <linux/time.h>

#include "thread.h"

enum {
    /* Between two looks at whether the host still lives. */
    PATIENCE_NS = 100000000,
};

struct rts_module rts_module;

static bool is_error(long address)
{
    return (unsigned long)address > -(unsigned long)RTS_PAGE_BYTES;
}

void rts_ring_doorbell(struct rts_process *process)
{
    if (!__atomic_exchange_n(&process->doorbell, true, __ATOMIC_SEQ_CST))
        RTS_SYSTEM(futex, (long)&process->doorbell, FUTEX_WAKE, 1);
}

bool rts_await_host(struct rts_process *process, uint32_t *word, uint32_t value)
{
    if (process->is_closed || RTS_SYSTEM(getppid, 0) != process->host_pid)
        return false;
    RTS_SYSTEM(futex, (long)word, FUTEX_WAIT, value, (long)&(struct timespec){0, PATIENCE_NS});
    return true;
}

void rts_count_skipped_call(void)
{
    __atomic_fetch_add(&rts_module.process->skipped_calls, 1, __ATOMIC_RELAXED);
}

/* A program that it executes is not recorded. */
static struct rts_process *map_process(long pid)
{
    struct {
        uint64_t magic;
        int32_t pid;
    } start = {0};
    RTS_SYSTEM(pread64, RTS_PROCESS_DESCRIPTOR, (long)&start, sizeof start, 0);
    if (start.magic != RTS_PROCESS_MAGIC || start.pid != pid)
        return NULL;
    RTS_SYSTEM(fcntl, RTS_PROCESS_DESCRIPTOR, F_SETFD, FD_CLOEXEC);
    long address = RTS_SYSTEM(mmap, 0, sizeof(struct rts_process), PROT_READ | PROT_WRITE,
                              MAP_SHARED, RTS_PROCESS_DESCRIPTOR, 0);
    return is_error(address) ? NULL : (struct rts_process *)address;
}

/* A library that is loaded late finds it through the thread, as the program may have closed the
 * file. Asking the kernel for GS works on any processor. */
static struct rts_process *find_process(void)
{
    enum {
        GET_GS = 0x1004
    };
    long pid = RTS_SYSTEM(getpid, 0);
    struct rts_process *process = map_process(pid);
    const struct rts_linux_thread *thread = NULL;
    RTS_SYSTEM(arch_prctl, GET_GS, (long)&thread);
    if (!process && thread && thread->process->pid == pid)
        process = thread->process;
    return process;
}

/* The host's answer, or 0. */
static uint32_t ask_for_numbers(struct rts_process *process)
{
    for (uint64_t none = 0;
         !__atomic_compare_exchange_n(&process->question, &none, (uintptr_t)ask_for_numbers, false,
                                      __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
         none = 0) {
        if (process->is_closed || RTS_SYSTEM(getppid, 0) != process->host_pid)
            return 0;
        RTS_SYSTEM(sched_yield, 0);
    }
    rts_ring_doorbell(process);
    uint32_t answer;
    while (!(answer = __atomic_load_n(&process->answer, __ATOMIC_ACQUIRE)) &&
           rts_await_host(process, &process->answer, 0))
        continue;
    process->answer = 0;
    __atomic_store_n(&process->question, 0, __ATOMIC_RELEASE);
    return answer;
}

/* Threads that come here together all get the same. */
static void attach(void)
{
    struct rts_process *process = find_process();
    uint32_t answer = process ? ask_for_numbers(process) : 0;
    bool is_on = answer > 0 && answer <= RTS_MAX_PROCESS_FUNCTIONS &&
                 RTS_SYSTEM(madvise, (long)&rts_module, sizeof rts_module, MADV_WIPEONFORK) == 0;
    if (is_on) {
        rts_module.process = process;
        rts_module.first_function = answer - 1;
    }
    __atomic_store_n(&rts_module.state, is_on ? RTS_MODULE_ON : RTS_MODULE_OFF, __ATOMIC_RELEASE);
}

/* A second mapping of the process's memory needs no descriptor. It reaches to the ring's end, and
 * the ring is then moved out of it. */
static struct rts_linux_thread *map_thread(struct rts_process *process, uint32_t index)
{
    const long offset = (long)rts_ring_offset(index);
    const long ring_bytes = sizeof(struct rts_thread_ring);
    long thread = RTS_SYSTEM(mmap, 0, sizeof(struct rts_linux_thread), PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (is_error(thread))
        return NULL;
    long view = RTS_SYSTEM(mremap, (long)process, 0, offset + ring_bytes, MREMAP_MAYMOVE);
    bool is_mapped = !is_error(view) && RTS_SYSTEM(mremap, view + offset, ring_bytes, ring_bytes,
                                                   MREMAP_MAYMOVE | MREMAP_FIXED, thread) == thread;
    if (!is_error(view))
        RTS_SYSTEM(munmap, view, offset + (is_mapped ? 0 : ring_bytes));
    if (!is_mapped)
        RTS_SYSTEM(munmap, thread, sizeof(struct rts_linux_thread));
    return is_mapped ? (struct rts_linux_thread *)thread : NULL;
}

static uint32_t claim_ring(struct rts_process *process)
{
    for (uint32_t index = 0; index < RTS_MAX_THREAD_RINGS; index++) {
        uint8_t state = RTS_RING_FREE;
        if (process->ring_states[index] == state &&
            __atomic_compare_exchange_n(&process->ring_states[index], &state, RTS_RING_CLAIMED,
                                        false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return index;
    }
    return RTS_MAX_THREAD_RINGS;
}

static struct rts_linux_thread *open_ring(struct rts_process *process, uint64_t since_ticks)
{
    uint32_t index = claim_ring(process);
    if (index == RTS_MAX_THREAD_RINGS)
        return NULL;
    struct rts_linux_thread *thread = process->threads_at[index]
                                          ? (struct rts_linux_thread *)process->threads_at[index]
                                          : map_thread(process, index);
    if (thread)
        rts_thread_start(thread, process, since_ticks);
    process->threads_at[index] = (uintptr_t)thread;
    for (uint32_t count = process->ring_count;
         count <= index && !__atomic_compare_exchange_n(&process->ring_count, &count, index + 1,
                                                        false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);)
        continue;
    __atomic_store_n(&process->ring_states[index], thread ? RTS_RING_OPEN : RTS_RING_FREE,
                     __ATOMIC_RELEASE);
    __atomic_fetch_add(&process->openings, 1, __ATOMIC_SEQ_CST);
    return thread;
}

struct rts_linux_thread *rts_own_thread(void)
{
    struct rts_linux_thread *thread = rts_known_thread();
    if (thread || rts_module.state == RTS_MODULE_OFF)
        return thread;
    uint64_t mask = rts_block_signals();
    if (rts_module.state == RTS_MODULE_NEW)
        attach();
    if (rts_module.state == RTS_MODULE_ON) {
        uint64_t since_ticks = rts_ticks();
        thread = rts_pointed_thread();
        /* A static program has probes before it has a thread pointer. */
        if (thread && thread->ring.tid == RTS_SYSTEM(gettid, 0))
            thread->ring.owner = rts_thread_pointer();
        else if (!(thread = open_ring(rts_module.process, since_ticks)))
            rts_count_skipped_call();
    }
    rts_set_signal_mask(mask);
    return thread;
}
