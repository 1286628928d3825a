/* The locks that newlib lacks. They inherit priority, and show in a trace by name. */
#include <malloc.h>

#include "libc.h"

struct recursive_lock libc_stdio_lock, libc_static_init_lock;
static struct recursive_lock malloc_lock;

void libc_start(void)
{
    reef_mutex_init(&libc_stdio_lock.mutex, "stdio", true);
    reef_mutex_init(&libc_static_init_lock.mutex, "static_init", true);
    reef_mutex_init(&malloc_lock.mutex, "malloc", true);
}

void libc_lock(struct recursive_lock *lock, const void *caller)
{
    if (irq_is_active())
        reef_fault((uintptr_t)caller, "an interrupt handler used stdio or malloc");
    /* Only this thread can make the owner equal to itself, or stop it being so. */
    if (__atomic_load_n(&lock->mutex.owner, __ATOMIC_RELAXED) != this_thread())
        reef_mutex_lock(&lock->mutex);
    lock->depth++;
}

void libc_unlock(struct recursive_lock *lock)
{
    if (--lock->depth == 0)
        reef_mutex_unlock(&lock->mutex);
}

void __malloc_lock(struct _reent *state)
{
    (void)state;
    libc_lock(&malloc_lock, CALLER);
}

void __malloc_unlock(struct _reent *state)
{
    (void)state;
    libc_unlock(&malloc_lock);
}
