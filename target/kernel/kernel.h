/* The kernel's insides. One lock guards all of its state; "locked" below means that the caller
 * holds it, and so has interrupts masked. */
#ifndef REEF_KERNEL_H
#define REEF_KERNEL_H

#include "machine.h"
#include "reef.h"

#define ALL_CORES ((1U << REEF_CORES) - 1)
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
#define CALLER __builtin_return_address(0)

/* Blames the caller of the kernel function that it stands in. */
#define REQUIRE(condition, ...)                         \
    do {                                                \
        if (!(condition))                               \
            reef_fault((uintptr_t)CALLER, __VA_ARGS__); \
    } while (0)

#define REQUIRE_THREAD(name, priority, core_mask)                               \
    REQUIRE((priority) >= REEF_MIN_PRIORITY && (priority) <= REEF_MAX_PRIORITY, \
            "the priority of thread %s is not from 1 to 31", name);             \
    REQUIRE((core_mask) == 0 || (core_mask)&ALL_CORES,                          \
            "the core mask of thread %s names none of the %u cores", name, REEF_CORES)

#define REQUIRE_TIMER(name, period_ns, urgency)                                           \
    REQUIRE((period_ns) > 0 && (period_ns) <= INT64_MAX, "timer %s has no period", name); \
    REQUIRE((unsigned)(urgency) <= REEF_URGENCY_HIGH, "timer %s has an unknown urgency", name)

/* Something that is due at a time on the clock, on one core. */
struct alarm {
    uint64_t due;
    /* Called locked, from the clock's interrupt. */
    void (*ring)(struct alarm *alarm);
    struct alarm *next;
    /* NULL unless it is set. */
    struct alarm **link;
};

enum thread_state {
    THREAD_RUNNABLE,
    THREAD_BLOCKED,
    THREAD_ENDED,
};

struct reef_thread {
    struct arch_context context;
    enum thread_state state;
    int priority;
    int base_priority;
    unsigned core_mask;
    /* Where it runs, is about to, or last ran. */
    struct core *core;

    /* The ready list or the waiters of an object, if it is on one. */
    struct reef_thread_list *list;
    reef_thread *next, *previous;

    struct alarm timeout;
    bool has_timed_out;
    reef_mutex *awaited_mutex;
    reef_mutex *held_mutexes;
    /* While it waits: the call that does, and for a queue the item. */
    const void *wait_caller;
    void *wait_item;

    struct reef_thread_list joiners;
    void (*entry)(void *);
    void *arg;
    struct arch_stack stack;
    char name[RTS_NAME_BYTES + 1];
    struct rts_thread traced;
};

struct core {
    reef_thread *current;
    /* Who should have the core. It differs from `current` only until the core gets to switch. */
    reef_thread *chosen;
    /* The current thread goes behind its equals when it is switched out. */
    bool has_had_its_turn;
    unsigned irq_depth;
    struct alarm *alarms;
    uint64_t armed_for;
    struct alarm tick;
    reef_thread idle;
};

extern struct core reef_cores[REEF_CORES];

/* Caller: has interrupts masked. */
static inline struct core *this_core(void)
{
    return &reef_cores[arch_core_number()];
}

static inline reef_thread *this_thread(void)
{
    return arch_current_thread();
}

/* list.c: threads by falling priority. */
void list_add_behind_equals(struct reef_thread_list *list, reef_thread *thread);
void list_add_before_equals(struct reef_thread_list *list, reef_thread *thread);
void list_remove(reef_thread *thread);

/* sched.c. Unlocking switches threads if that is due and allowed. */
unsigned sched_lock(void);
void sched_unlock(unsigned previous_mask);
void sched_start_core(void);
/* The first thing that a new thread does: the lock is held across every switch. */
void sched_finish_first_switch(void);
/* These four: locked. */
void sched_wake(reef_thread *thread, enum rts_wake_cause cause);
void sched_leave_core(enum rts_switch_reason reason);
void sched_set_priority(reef_thread *thread, int priority);
void sched_end_turn(void);

/* wait.c. Locked. Blocks the calling thread, on `list` if there is one; false at the deadline. */
bool wait_until(struct reef_thread_list *list, uint64_t deadline_ticks, const void *caller);
/* The same for a mutex, semaphore or queue, with the hooks. */
bool wait_for_object(struct reef_thread_list *list, struct rts_object *object, uint64_t deadline_ns,
                     const void *caller);
/* Wakes the most urgent waiter and returns it, or NULL. */
reef_thread *wait_wake_first(struct reef_thread_list *list);

/* Not locked. Once it returns, the thread is off its stack. */
void wait_for_end(reef_thread *thread, const void *caller);

/* mutex.c. Locked. Passes a change among the mutex's waiters on to its owner, and so on. */
void mutex_update_owner(reef_mutex *mutex);

/* clock.c. REEF_FOREVER stays as it is. Alarms: locked. */
void clock_start(void);
void clock_start_core(void);
void clock_handle_irq(void);
uint64_t clock_ticks_from_ns(uint64_t ns);
void alarm_set(struct alarm *alarm, uint64_t due);
void alarm_repeat(struct alarm *alarm, uint64_t period_ticks);
void alarm_cancel(struct alarm *alarm);

/* irq.c. Runs a handler as the interrupt `number`. Caller: has interrupts masked. */
void irq_start(void);
void irq_run(uint32_t number, const void *interrupted, const uint64_t *due, void (*handler)(void *),
             void *arg);
bool irq_is_active(void);

/* timer.c */
void timer_handle_irq(enum reef_urgency urgency, const void *interrupted);

/* halt.c */
_Noreturn void halt(int status);
_Noreturn void halt_this_core(void);
bool halt_has_begun(void);

/* libc/ */
void libc_start(void);
void libc_run_constructors(void);
size_t libc_thread_bytes(void);
/* Fills that many bytes, and returns the thread pointer. */
void *libc_prepare_thread(void *memory);
void libc_end_thread(void);

#endif
