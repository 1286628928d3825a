/* FreeRTOS's queues, semaphores, mutexes and notifications. */
#include "adapter.h"

#ifndef RTS_FREERTOS_QUEUES
#define RTS_FREERTOS_QUEUES 32
#endif

/* The kernel's types of queue. */
enum {
    TYPE_MUTEX = 1,
    TYPE_COUNTING_SEMAPHORE,
    TYPE_BINARY_SEMAPHORE,
    TYPE_RECURSIVE_MUTEX,
};

static struct rts_queue {
    struct rts_object object;
    const char *name;
    enum rts_object_kind kind;
    /* Who took it last, if it is a mutex or may be used as one. */
    struct rts_thread *holder;
    bool may_be_lock;
    uint32_t is_used;
} queue_pool[RTS_FREERTOS_QUEUES];

static struct rts_task *running_task(void)
{
    return rts_freertos_task((uintptr_t)rts_running_thread());
}

/* The kernel holds no lock here. */
uintptr_t rts_freertos_create_queue(unsigned type)
{
    struct rts_queue *queue = queue_pool;
    while (__atomic_exchange_n(&queue->is_used, true, __ATOMIC_ACQUIRE)) {
        if (++queue == queue_pool + RTS_FREERTOS_QUEUES) {
            rts_message("RTS_FREERTOS_QUEUES is too low");
            return 0;
        }
    }
    queue->name = NULL;
    queue->holder = NULL;
    queue->may_be_lock = type == TYPE_BINARY_SEMAPHORE;
    queue->kind = type == TYPE_MUTEX || type == TYPE_RECURSIVE_MUTEX ? RTS_INHERITING_MUTEX
                  : type == TYPE_COUNTING_SEMAPHORE || type == TYPE_BINARY_SEMAPHORE ? RTS_SEMAPHORE
                                                                                     : RTS_QUEUE;
    rts_hook_object_create(&queue->object, NULL, queue->kind);
    return (uintptr_t)queue;
}

void rts_freertos_name_queue(uintptr_t number, const char *name)
{
    struct rts_queue *queue = (struct rts_queue *)number;
    if (queue)
        rts_hook_object_change(&queue->object, queue->name = name, queue->kind);
}

void rts_freertos_delete_queue(uintptr_t queue)
{
    if (queue)
        __atomic_store_n(&((struct rts_queue *)queue)->is_used, false, __ATOMIC_RELEASE);
}

static bool is_mutex(const struct rts_queue *queue)
{
    return queue->kind == RTS_INHERITING_MUTEX || queue->kind == RTS_MUTEX;
}

/* A binary semaphore is a lock that inherits nothing, as long as whoever takes it gives it back. */
static void learn_use(struct rts_queue *queue)
{
    queue->may_be_lock = queue->holder == rts_running_thread();
    enum rts_object_kind kind = queue->may_be_lock ? RTS_MUTEX : RTS_SEMAPHORE;
    if (kind != queue->kind)
        rts_hook_object_change(&queue->object, queue->name, queue->kind = kind);
}

/* A waiter that is woken for a mutex may find it taken again, and that is still the same wait. */
void rts_freertos_wait(uintptr_t number, const void *caller)
{
    struct rts_queue *queue = (struct rts_queue *)number;
    struct rts_task *task = running_task();
    if (!task || !queue)
        return;
    task->is_blocked = true;
    if (task->awaited != &queue->object || !is_mutex(queue))
        rts_hook_wait(&queue->object, is_mutex(queue) ? queue->holder : NULL, caller);
    task->awaited = &queue->object;
}

void rts_freertos_take(uintptr_t number, const void *caller)
{
    struct rts_queue *queue = (struct rts_queue *)number;
    struct rts_task *task = running_task();
    if (!queue)
        return;
    if (task && task->awaited == &queue->object)
        task->awaited = NULL;
    if (is_mutex(queue) || queue->may_be_lock)
        queue->holder = rts_running_thread();
    rts_hook_take(&queue->object, NULL, caller);
}

/* The kernel fills a new mutex by giving it. */
void rts_freertos_give(uintptr_t number)
{
    struct rts_queue *queue = (struct rts_queue *)number;
    struct rts_task *task = running_task();
    if (!queue || (is_mutex(queue) && !queue->holder))
        return;
    if (task && task->awaited == &queue->object)
        task->awaited = NULL;
    if (queue->may_be_lock && queue->holder)
        learn_use(queue);
    queue->holder = NULL;
    rts_hook_release(&queue->object);
}

void rts_freertos_give_up(void)
{
    struct rts_task *task = running_task();
    if (task && task->awaited) {
        rts_hook_timeout(task->awaited);
        task->awaited = NULL;
    }
}

static struct rts_object *notices_of(struct rts_task *task)
{
    if (!task->has_notices)
        rts_hook_object_create(&task->notices, task->name, RTS_SEMAPHORE);
    task->has_notices = true;
    return &task->notices;
}

void rts_freertos_await_notice(const void *caller)
{
    struct rts_task *task = running_task();
    if (!task)
        return;
    task->is_blocked = true;
    task->awaited = notices_of(task);
    rts_hook_wait(task->awaited, NULL, caller);
}

void rts_freertos_take_notice(const void *caller)
{
    struct rts_task *task = running_task();
    if (!task || !task->is_notified) {
        rts_freertos_give_up();
        return;
    }
    task->is_notified = false;
    task->awaited = NULL;
    rts_hook_take(notices_of(task), NULL, caller);
}

void rts_freertos_notify(uintptr_t number)
{
    struct rts_task *task = rts_freertos_task(number);
    if (!task)
        return;
    task->is_notified = true;
    rts_hook_release(notices_of(task));
}
