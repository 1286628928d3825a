/* The slow ways into a thread's ring: records with fields, the clock, and waiting for room. */
#include <linux/mman.h>
#include <linux/prctl.h>
#include <linux/time.h>

#include "thread.h"

enum {
    /* Beyond the limit, for the fields and brackets of records that handlers have interrupted. */
    RESERVED_SLOTS = 512,
    LEAST_STEP_SLOTS = RTS_PAGE_BYTES / sizeof(struct rts_slot),
    LONGEST_STEP_SLOTS = RTS_THREAD_SLOTS / 4,
    /* Under a debugger every gap is long. */
    PATIENT_TRIES = 3,
    LEAST_ABSENCE_NS = 1000,
    CHECKS_UNTIL_CALM = 16,
};

void rts_catch_up(struct rts_linux_thread *thread)
{
    uint64_t place = rts_place(thread);
    uint64_t content;
    if (!rts_is_vacant(thread, place, &content))
        rts_swap_if(&thread->place, place,
                    rts_place_after(place, (uint32_t)content & ~RTS_LAP_BIT));
}

static void put_slot(struct rts_linux_thread *thread, uint32_t word, uint32_t stamp)
{
    for (uint64_t content;; rts_catch_up(thread)) {
        uint64_t place = rts_place(thread);
        if (rts_is_vacant(thread, place, &content) && rts_fill(thread, place, content, word, stamp))
            return;
    }
}

static void put_fields(struct rts_linux_thread *thread, uint32_t word, const uint32_t *payload)
{
    for (unsigned i = 0; payload && i < RTS_WORD_PAYLOAD(word); i++)
        put_slot(thread, RTS_FIELD_WORD, payload[i]);
}

/* The kernel charges a thread more for each switch than its records of switches show. */
static void choose_gap(struct rts_linux_thread *thread, uint64_t absent_ns)
{
    const struct rts_process *process = thread->process;
    thread->calm_checks = (int64_t)(absent_ns - thread->absent_ns) > LEAST_ABSENCE_NS
                              ? 0
                              : thread->calm_checks + (thread->calm_checks < CHECKS_UNTIL_CALM);
    thread->absent_ns = absent_ns;
    thread->longest_gap = thread->calm_checks < CHECKS_UNTIL_CALM ? process->restless_gap_ticks
                                                                  : process->calm_gap_ticks;
    thread->quick_gap = thread->revealed_at ? 0 : thread->longest_gap;
}

static void put_clock(struct rts_linux_thread *thread, uint64_t since_ticks)
{
    struct timespec time = {0};
    uint64_t processor;
    if (thread->process->lacks_switches)
        RTS_SYSTEM(prctl, PR_GET_NAME, (long)thread->ring.name);
    RTS_SYSTEM(clock_gettime, CLOCK_THREAD_CPUTIME_ID, (long)&time);
    /* Linux keeps the processor's number in the limit of that segment, for its own getcpu. */
    __asm__ volatile("lsl %1, %0" : "=r"(processor) : "r"(UINT64_C(0x7b)) : "cc");
    uint64_t cpu_ns = (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
    uint64_t now = rts_ticks();
    const uint32_t fields[RTS_CLOCK_FIELDS] = {(uint32_t)(now >> 32), (uint32_t)cpu_ns,
                                               (uint32_t)(cpu_ns >> 32), processor & 0xfff,
                                               (uint32_t)(now - since_ticks)};
    put_fields(thread, RTS_CLOCK_WORD, fields);
    put_slot(thread, RTS_CLOCK_WORD, (uint32_t)now);
    thread->last_stamp = now;
    choose_gap(thread, (uint64_t)((unsigned __int128)now * thread->process->ns_per_tick >>
                                  RTS_TICK_FRACTION_BITS) -
                           cpu_ns);
}

void rts_record_clock(struct rts_linux_thread *thread)
{
    put_clock(thread, rts_ticks());
}

static void append(struct rts_linux_thread *thread, uint32_t word, const uint32_t *payload,
                   const struct rts_call *call)
{
    put_fields(thread, word, payload);
    for (unsigned tries = 0;; tries++) {
        uint64_t longest_gap = tries < PATIENT_TRIES ? thread->longest_gap : INT32_MAX;
        rts_catch_up(thread);
        if (rts_ticks() - thread->last_stamp >= longest_gap)
            rts_record_clock(thread);
        if (rts_try_record(thread, rts_place(thread), word, call, longest_gap))
            return;
    }
}

static void mark_own_work(struct rts_linux_thread *thread, bool is_end)
{
    append(thread, RTS_WORD(OWN_WORK), (const uint32_t[]){is_end}, NULL);
}

/* The slots that are free beyond the reserve, or 0 if the host has gone. */
static uint32_t await_room(struct rts_linux_thread *thread, uint32_t position)
{
    struct rts_thread_ring *ring = &thread->ring;
    for (;;) {
        uint32_t tail = __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE);
        int32_t room = RTS_THREAD_SLOTS - RESERVED_SLOTS - (int32_t)(position - tail);
        if (room >= RTS_THREAD_SLOTS / 2)
            return (uint32_t)room;
        rts_ring_doorbell(thread->process);
        if (room >= LEAST_STEP_SLOTS)
            return (uint32_t)room;
        __atomic_store_n(&ring->is_waiting, true, __ATOMIC_SEQ_CST);
        if (!rts_await_host(thread->process, &ring->tail, tail))
            return 0;
    }
}

/* In the first lap the steps grow, and their pages are fetched here, on the agent's time. */
static bool move_limit(struct rts_linux_thread *thread)
{
    uint32_t position = rts_position_of(rts_place(thread));
    uint32_t step = await_room(thread, position);
    step = step < LONGEST_STEP_SLOTS ? step : LONGEST_STEP_SLOTS;
    if (step > 0 && position < RTS_THREAD_SLOTS) {
        uint32_t first = position - position % LEAST_STEP_SLOTS;
        step = step < position + LEAST_STEP_SLOTS / 2 ? step : position + LEAST_STEP_SLOTS / 2;
        RTS_SYSTEM(madvise, (long)&thread->ring.slots[first],
                   (position + step - first) * sizeof(struct rts_slot), MADV_POPULATE_WRITE);
    }
    thread->limit = position + step;
    return step > 0;
}

/* A handler that jumped out of this would leave all the thread's time to the agent. */
static bool make_room(struct rts_linux_thread *thread)
{
    uint64_t mask = rts_block_signals();
    rts_record_clock(thread);
    mark_own_work(thread, false);
    bool has_room = move_limit(thread);
    mark_own_work(thread, true);
    rts_set_signal_mask(mask);
    if (!has_room)
        rts_module.state = RTS_MODULE_OFF;
    return has_room;
}

bool rts_record(struct rts_linux_thread *thread, uint32_t word, const uint32_t *payload,
                const struct rts_call *call)
{
    rts_catch_up(thread);
    if (!rts_has_room(thread, rts_place(thread)) && !make_room(thread))
        return false;
    append(thread, word, payload, call);
    return true;
}

void rts_thread_start(struct rts_linux_thread *thread, struct rts_process *process,
                      uint64_t since_ticks)
{
    thread->place = thread->closing_checks = 0;
    thread->limit = LEAST_STEP_SLOTS / 2;
    thread->revealed_at = NULL;
    thread->process = process;
    thread->calls[0].slot = (uintptr_t *)UINTPTR_MAX;
    thread->ring.owner = rts_thread_pointer();
    thread->ring.tid = (int32_t)RTS_SYSTEM(gettid, 0);
    __builtin_ia32_wrgsbase64((uintptr_t)thread);
    put_clock(thread, since_ticks);
}
