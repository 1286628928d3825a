/* reef, a small preemptive SMP kernel. docs/reef.md is the manual.
 *
 * main() is the first thread: priority 16, on core 0. When it returns the board powers off.
 * Calls marked "handlers too" may be made from an interrupt; any other is a fault there. */
#ifndef REEF_H
#define REEF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "rtscope_hooks.h"

#ifdef __cplusplus
extern "C" {
#endif

#define REEF_MIN_PRIORITY 1
#define REEF_MAX_PRIORITY 31
#define REEF_DEFAULT_STACK_BYTES 16384
/* A deadline that never comes. A deadline of 0 has always passed. */
#define REEF_FOREVER UINT64_MAX

typedef struct reef_thread reef_thread;

/* The members of these types are the kernel's. */
struct reef_thread_list {
    reef_thread *first, *last;
};

typedef struct reef_mutex {
    struct reef_thread_list waiters;
    reef_thread *owner;
    struct reef_mutex *next_held;
    bool inherit_priority;
    struct rts_object traced;
} reef_mutex;

typedef struct reef_sem {
    struct reef_thread_list waiters;
    unsigned count;
    struct rts_object traced;
} reef_sem;

typedef struct reef_queue {
    struct reef_thread_list senders, receivers;
    char *items;
    size_t item_bytes, capacity, first, count;
    struct rts_object traced;
} reef_queue;

/* Threads. Higher priority wins, and equals take turns every tick. A core mask of 0 means any core.
 * The name is copied. NULL if memory has run out. */
reef_thread *reef_thread_start(const char *name, void (*entry)(void *), void *arg, int priority,
                               unsigned core_mask);
/* The stack is rounded up to 4 KiB, and is at most 512 KiB. */
reef_thread *reef_thread_start_with_stack(const char *name, void (*entry)(void *), void *arg,
                                          int priority, unsigned core_mask, size_t stack_bytes);
/* Waits for the thread to end, and frees it. */
void reef_thread_join(reef_thread *thread);
__attribute__((noreturn)) void reef_thread_exit(void);
void reef_yield(void);
/* Moves the calling thread at once if its core is not in the mask. */
void reef_set_core_mask(unsigned core_mask);
/* Handlers too. */
unsigned reef_core(void);
unsigned reef_core_count(void);

/* Resets the board at once, as a watchdog does: the agent sends nothing more. Handlers too. */
__attribute__((noreturn)) void reef_reset(void);

/* Time since the board's clock started. Handlers too. */
uint64_t reef_now_ns(void);
/* To the timer's precision, not the tick's. */
void reef_sleep_until(uint64_t ns);

/* Mutexes are not recursive. The names of mutexes, semaphores and queues are not copied.
 * Each call that ends in _until returns false if the deadline, in ns, came first. */
void reef_mutex_init(reef_mutex *mutex, const char *name, bool inherit_priority);
void reef_mutex_lock(reef_mutex *mutex);
bool reef_mutex_lock_until(reef_mutex *mutex, uint64_t deadline_ns);
void reef_mutex_unlock(reef_mutex *mutex);

void reef_sem_init(reef_sem *sem, const char *name, unsigned count);
void reef_sem_wait(reef_sem *sem);
bool reef_sem_wait_until(reef_sem *sem, uint64_t deadline_ns);
/* Handlers too. */
void reef_sem_post(reef_sem *sem);

/* `storage` holds `capacity` items, which are copied in and out with interrupts masked. */
void reef_queue_init(reef_queue *queue, const char *name, void *storage, size_t item_bytes,
                     size_t capacity);
void reef_queue_send(reef_queue *queue, const void *item);
void reef_queue_receive(reef_queue *queue, void *item);
/* Handlers too, with a deadline of 0. */
bool reef_queue_send_until(reef_queue *queue, const void *item, uint64_t deadline_ns);
bool reef_queue_receive_until(reef_queue *queue, void *item, uint64_t deadline_ns);

/* Masks interrupts on the calling core. Sections nest. Handlers too. */
unsigned reef_irq_mask(void);
void reef_irq_restore(unsigned previous);

/* A more urgent timer interrupts the handler of a less urgent one. */
enum reef_urgency {
    REEF_URGENCY_LOW,
    REEF_URGENCY_NORMAL,
    REEF_URGENCY_HIGH,
};

/* The handler runs in an interrupt of that name, on the calling core, from one period from now.
 * Periods that pass while it is still due are skipped, as a hardware timer's are. */
void reef_timer_start(const char *name, uint64_t period_ns, void (*handler)(void *), void *arg);
void reef_timer_start_with_urgency(const char *name, uint64_t period_ns, void (*handler)(void *),
                                   void *arg, enum reef_urgency urgency);

#ifdef __cplusplus
}
#endif

#endif
