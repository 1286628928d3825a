/* Queues of items of one size. Whoever wakes a waiter also finishes its send or receive. */
#include <string.h>

#include "kernel.h"

void reef_queue_init(reef_queue *queue, const char *name, void *storage, size_t item_bytes,
                     size_t capacity)
{
    REQUIRE(capacity > 0, "queue %s has no room for an item", name);
    *queue = (reef_queue){.items = storage, .item_bytes = item_bytes, .capacity = capacity};
    rts_hook_object_create(&queue->traced, name, RTS_QUEUE);
}

static void put(reef_queue *queue, const void *item)
{
    size_t last = (queue->first + queue->count++) % queue->capacity;
    memcpy(queue->items + last * queue->item_bytes, item, queue->item_bytes);
    rts_hook_release(&queue->traced);
}

static void get(reef_queue *queue, void *item)
{
    memcpy(item, queue->items + queue->first * queue->item_bytes, queue->item_bytes);
    queue->first = (queue->first + 1) % queue->capacity;
    queue->count--;
}

static bool wait_with_item(reef_queue *queue, struct reef_thread_list *list, void *item,
                           uint64_t deadline_ns, const void *caller)
{
    /* A handler that polls must not touch the thread that it interrupted. */
    if (deadline_ns == 0)
        return false;
    this_thread()->wait_item = item;
    return wait_for_object(list, &queue->traced, deadline_ns, caller);
}

static bool send(reef_queue *queue, const void *item, uint64_t deadline_ns, const void *caller)
{
    unsigned previous_mask = sched_lock();
    bool is_sent = queue->count < queue->capacity;
    if (is_sent) {
        put(queue, item);
        reef_thread *receiver = wait_wake_first(&queue->receivers);
        if (receiver) {
            get(queue, receiver->wait_item);
            rts_hook_take(&queue->traced, &receiver->traced, receiver->wait_caller);
        }
    } else {
        is_sent = wait_with_item(queue, &queue->senders, (void *)item, deadline_ns, caller);
    }
    sched_unlock(previous_mask);
    return is_sent;
}

static bool receive(reef_queue *queue, void *item, uint64_t deadline_ns, const void *caller)
{
    unsigned previous_mask = sched_lock();
    bool is_received = queue->count > 0;
    if (is_received) {
        get(queue, item);
        rts_hook_take(&queue->traced, NULL, caller);
        reef_thread *sender = wait_wake_first(&queue->senders);
        if (sender)
            put(queue, sender->wait_item);
    } else {
        is_received = wait_with_item(queue, &queue->receivers, item, deadline_ns, caller);
    }
    sched_unlock(previous_mask);
    return is_received;
}

void reef_queue_send(reef_queue *queue, const void *item)
{
    send(queue, item, REEF_FOREVER, CALLER);
}

bool reef_queue_send_until(reef_queue *queue, const void *item, uint64_t deadline_ns)
{
    return send(queue, item, deadline_ns, CALLER);
}

void reef_queue_receive(reef_queue *queue, void *item)
{
    receive(queue, item, REEF_FOREVER, CALLER);
}

bool reef_queue_receive_until(reef_queue *queue, void *item, uint64_t deadline_ns)
{
    return receive(queue, item, deadline_ns, CALLER);
}
