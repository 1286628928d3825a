/* All that a kernel tells the rtscope agent; README.md in this folder is the porting guide.
 *
 * A hook may be called with interrupts masked or not, and with kernel locks held. It never blocks
 * and calls nothing in the kernel. With RTS_ENABLED 0 the hooks compile to nothing. */
#ifndef RTSCOPE_HOOKS_H
#define RTSCOPE_HOOKS_H

#include "rtscope.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Longer names are cut. */
#define RTS_NAME_BYTES 32

/* The agent has no heap, so the kernel lends it one of these for each thread and interrupt, and
 * one rts_object for each lock, semaphore and queue. Their members are the agent's. */
struct rts_entity {
    uint32_t fields[7];
    uint32_t name[RTS_NAME_BYTES / 4];
    uint32_t record;
    struct rts_entity *next, **link;
    struct rts_catalog_entry *entry;
};

/* ELF probes, and totals mode, keep each open call in one of these. */
struct rts_return {
    uintptr_t address, stack_key;
#if RTS_WITH_TOTALS
    struct rts_row *edge, *function;
    int64_t entered, edge_before, function_before;
#endif
};

struct rts_shadow {
    struct rts_return *top, *last;
    uintptr_t stack_base;
    struct rts_return *first;
    uint32_t thread_id;
    struct rts_row *context;
    uint32_t born_in, summed_in;
};

/* Enough for any depth of calls on a stack of that size, since each takes at least 8 bytes of it.
 * Tail calls take none. With fewer, the deepest calls run unprobed and are counted as lost. */
#define RTS_RETURNS_FOR(stack_bytes) ((stack_bytes) / 8 + 2)

struct rts_job {
    uint64_t release;
    uint32_t source;
    uint8_t phase;
    bool is_marked, has_waited;
};

struct rts_stack {
    uintptr_t top, entry;
    uint32_t size, unused, thread_id;
    struct rts_stack *next, **link;
};

struct rts_thread {
    struct rts_shadow shadow;
    struct rts_entity entity;
    struct rts_job job;
    struct rts_stack stack;
};

struct rts_irq {
    struct rts_entity entity;
};

struct rts_object {
    const char *name;
    uint32_t id;
    uint8_t kind;
    bool is_in_catalog;
    uint16_t described_in_round;
};

/* The values of these three go on the wire. */
enum rts_switch_reason {
    RTS_PREEMPTED,
    RTS_YIELDED,
    RTS_SLEEPS,
    RTS_WAITS,
    RTS_EXITED,
    /* Preempted on the way out of an interrupt, before it ran again. */
    RTS_INTERRUPTED,
};

enum rts_wake_cause {
    RTS_WAKE_STARTED,
    RTS_WAKE_TIME,
    RTS_WAKE_EVENT,
};

enum rts_object_kind {
    RTS_MUTEX,
    RTS_INHERITING_MUTEX,
    RTS_SEMAPHORE,
    RTS_QUEUE,
};

/* Cores. Core 0 starts first, once RAM, atomics, the clock, the link and the drain's interrupt
 * work: it measures the agent's costs, and unmasks interrupts for that. The stack and `returns` are
 * for handlers. A core is idle until its first switch. It stops when it is parked for good, before
 * rts_stop. */
RTS_API(void rts_hook_core_start(const void *stack_base, size_t stack_size,
                                 struct rts_return *returns, size_t return_count))
RTS_API(void rts_hook_core_stop(void))

/* Threads. The name is copied. `returns` may be NULL if the thread needs neither ELF probes nor
 * totals. The agent is done with both once the thread has exited and is switched out. */
RTS_API(void rts_hook_thread_create(struct rts_thread *thread, const char *name, uintptr_t entry,
                                    unsigned priority, uint32_t core_mask, const void *stack_base,
                                    size_t stack_size, struct rts_return *returns,
                                    size_t return_count))
RTS_API(void rts_hook_thread_name(struct rts_thread *thread, const char *name))
RTS_API(void rts_hook_thread_priority(struct rts_thread *thread, unsigned base, unsigned effective))
RTS_API(void rts_hook_thread_cores(struct rts_thread *thread, uint32_t core_mask))
RTS_API(void rts_hook_thread_exit(struct rts_thread *thread))

/* Stacks. Each must be filled with the byte 0xa5 before its first use, as the first of these does.
 * Call the second before a thread's stack or its rts_thread is freed, with interrupts enabled: it
 * reads the whole stack. */
RTS_API(void rts_hook_paint_stack(void *base, size_t size))
RTS_API(void rts_hook_stack_release(struct rts_thread *thread))

/* The heap; newlib_heap.c calls these. Callers take turns, in the order in which the heap serves
 * them. `block` is NULL if there was no memory. */
RTS_API(void rts_hook_allocate(const void *block, size_t bytes))
RTS_API(void rts_hook_free(const void *block))

/* Scheduling. Report a switch just before the stacks change, and before another core can pick the
 * old thread; `reason` is why that
 * one stopped. rts_hook_idle is the switch to no thread. Due times are on the port's clock. */
RTS_API(void rts_hook_switch(struct rts_thread *next, enum rts_switch_reason reason))
RTS_API(void rts_hook_idle(enum rts_switch_reason reason))
RTS_API(void rts_hook_wake(struct rts_thread *thread, enum rts_wake_cause cause))
RTS_API(void rts_hook_sleep(uint64_t due, const void *caller))

/* Interrupts. `interrupted` points to the registers that the exception entry saved, or is NULL.
 * The tick paces the drain: call it on every core, at least every 100 ms. */
RTS_API(void rts_hook_irq_name(struct rts_irq *irq, uint32_t number, const char *name))
RTS_API(void rts_hook_irq_enter(uint32_t number, const void *interrupted))
RTS_API(void rts_hook_irq_due(uint64_t due))
RTS_API(void rts_hook_irq_exit(void))
RTS_API(void rts_hook_tick(void))

/* The outermost masked section: call both while it is masked. Only long ones are recorded. */
RTS_API(void rts_hook_mask(const void *caller))
RTS_API(void rts_hook_unmask(void))

/* Locks, semaphores and queues. The name must last as long as the object, which needs no hook when
 * it goes. `holder` is a mutex's owner, or NULL. `receiver` is the waiter that it is handed to, or
 * NULL when the caller takes it. */
RTS_API(void rts_hook_object_create(struct rts_object *object, const char *name,
                                    enum rts_object_kind kind))
RTS_API(void rts_hook_object_change(struct rts_object *object, const char *name,
                                    enum rts_object_kind kind))
RTS_API(void rts_hook_wait(struct rts_object *object, struct rts_thread *holder,
                           const void *caller))
RTS_API(void rts_hook_take(struct rts_object *object, struct rts_thread *receiver,
                           const void *caller))
RTS_API(void rts_hook_release(struct rts_object *object))
RTS_API(void rts_hook_timeout(struct rts_object *object))

/* For an adapter that has to work out what its kernel does not tell. The thread is NULL in a
 * handler and while the core is idle. */
#if RTS_ENABLED
struct rts_thread *rts_running_thread(void);
unsigned rts_running_core(void);
uint64_t rts_clock(void);
uint32_t rts_clock_hz(void);
#endif

#ifdef __cplusplus
}
#endif

#endif
