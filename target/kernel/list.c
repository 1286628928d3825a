/* Lists of threads by falling priority: the ready list, and each object's waiters. */
#include "kernel.h"

static void insert_after(struct reef_thread_list *list, reef_thread *previous, reef_thread *thread)
{
    reef_thread **from_before = previous ? &previous->next : &list->first;
    thread->list = list;
    thread->previous = previous;
    thread->next = *from_before;
    *(thread->next ? &thread->next->previous : &list->last) = thread;
    *from_before = thread;
}

void list_add_behind_equals(struct reef_thread_list *list, reef_thread *thread)
{
    reef_thread *previous = list->last;
    while (previous && previous->priority < thread->priority)
        previous = previous->previous;
    insert_after(list, previous, thread);
}

void list_add_before_equals(struct reef_thread_list *list, reef_thread *thread)
{
    reef_thread *next = list->first;
    while (next && next->priority > thread->priority)
        next = next->next;
    insert_after(list, next ? next->previous : list->last, thread);
}

void list_remove(reef_thread *thread)
{
    struct reef_thread_list *list = thread->list;
    *(thread->previous ? &thread->previous->next : &list->first) = thread->next;
    *(thread->next ? &thread->next->previous : &list->last) = thread->previous;
    thread->list = NULL;
}
