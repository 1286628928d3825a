/* The memory that a Linux program shares with rtscope record --exec, and the agent that rtscope
 * instrument copies into such a program. Both sides are x86-64 (docs/linux.md). */
#ifndef RTS_PROTOCOL_PROCESS_H
#define RTS_PROTOCOL_PROCESS_H

#include "protocol/slots.h"

/* The last byte is the version of this file's layouts. */
#define RTS_PROCESS_MAGIC UINT64_C(0x0165706f63737472)

enum {
    /* The program inherits the memory as this file. */
    RTS_PROCESS_DESCRIPTOR = 1000,
    RTS_PAGE_BYTES = 4096,
    RTS_CACHE_LINE_BYTES = 64,
    RTS_THREAD_SLOTS = 1 << 16,
    RTS_MAX_THREAD_RINGS = 65535,
    RTS_MAX_PROCESS_FUNCTIONS = 1 << 23,
    RTS_COMM_BYTES = 16,
    /* Of `ns_per_tick`. */
    RTS_TICK_FRACTION_BITS = 56,
    /* In place of a question, while the host answers it. */
    RTS_QUESTION_TAKEN = 1,
};

enum rts_ring_state {
    RTS_RING_FREE,
    RTS_RING_CLAIMED,
    /* Until the host has seen its thread end. */
    RTS_RING_OPEN,
};

/* A slot's word is as in slots.h, and its top bit alternates with each lap of the ring, so it shows
 * by itself that it is written. A record's fields come first, each in the stamp of a slot. */
#define RTS_LAP_BIT 0x80000000U
#define RTS_FIELD_WORD (127U << 1)

static inline uint32_t rts_lap_of(uint32_t position)
{
    return position / RTS_THREAD_SLOTS % 2 ? 0 : RTS_LAP_BIT;
}

/* Stamps are the lower half of the time-stamp counter. After a long gap comes a clock record. */
enum rts_clock_field {
    RTS_CLOCK_HIGH,
    /* The thread's. The last is how long reading them took. */
    RTS_CLOCK_CPU_NS_LOW,
    RTS_CLOCK_CPU_NS_HIGH,
    RTS_CLOCK_PROCESSOR,
    RTS_CLOCK_OWN_TICKS,
    RTS_CLOCK_FIELDS,
};
#define RTS_CLOCK_WORD (126U << 1 | RTS_CLOCK_FIELDS << 8)

struct rts_thread_ring {
    /* The thread pointer and the kernel's id of the thread that fills it. */
    uint64_t owner;
    int32_t tid;
    /* With `lacks_switches`. */
    char name[RTS_COMM_BYTES];
    /* The host has read up to here. Both sides wait on and wake such words as futexes. */
    _Alignas(RTS_CACHE_LINE_BYTES) uint32_t tail;
    uint32_t is_waiting;
    _Alignas(RTS_PAGE_BYTES) struct rts_slot slots[RTS_THREAD_SLOTS];
};

/* The rings follow it in the file. */
struct rts_process {
    uint64_t magic;
    int32_t pid, host_pid;
    /* After a longer gap between records a thread reads its CPU time. The first holds while it
     * often leaves its core, and the second once it has not for a while. */
    uint32_t restless_gap_ticks, calm_gap_ticks;
    int64_t ns_per_tick;
    /* The host gets no switches from the kernel. */
    bool lacks_switches;
    uint32_t is_closed;

    /* The host clears it and sleeps. */
    _Alignas(RTS_CACHE_LINE_BYTES) uint32_t doorbell;
    uint32_t ring_count, openings;
    uint64_t skipped_calls;
    /* An address in a probed file, and that file's first function number plus 1. */
    uint64_t question;
    uint32_t answer;

    uint8_t ring_states[RTS_MAX_THREAD_RINGS];
    /* Where the program has mapped each ring, for the next thread to use it. */
    uint64_t threads_at[RTS_MAX_THREAD_RINGS];
    /* A bit for each import whose function has a probe of its own. */
    _Alignas(RTS_PAGE_BYTES) uint8_t superseded[RTS_MAX_PROCESS_FUNCTIONS / 8];
};

static inline size_t rts_ring_offset(uint32_t index)
{
    return sizeof(struct rts_process) + index * sizeof(struct rts_thread_ring);
}

/* What a stub passes to the agent: these, and above them the probe's index in its file. */
enum rts_stub_flag {
    RTS_STUB_RECORDS = 1 << 0,
    RTS_STUB_IS_IMPORT = 1 << 1,
    /* The function throws or catches; is a longjmp; or walks the return addresses. */
    RTS_STUB_UNWINDS = 1 << 2,
    RTS_STUB_JUMPS = 1 << 3,
    RTS_STUB_WALKS = 1 << 4,
    RTS_STUB_INDEX_SHIFT = 5,
};

/* In ticks with RTS_COST_FRACTION_BITS of fraction: what a call's probes take between its two
 * stamps, and outside them. */
struct rts_call_cost {
    uint32_t inner, outer;
};

/* An x86-64 stub's eight bytes before its site. No compiler makes that no-op. */
#define X86_64_BEFORE_SITE UINT64_C(0x00000005e8071f0f)

#endif
