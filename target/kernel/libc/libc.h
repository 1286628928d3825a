/* What the files that make newlib safe for threads share. */
#ifndef REEF_LIBC_H
#define REEF_LIBC_H

#include <reent.h>

#include "kernel.h"

/* newlib has one state for everybody; each thread also has its own. */
extern _Thread_local struct _reent libc_thread_state;

struct recursive_lock {
    reef_mutex mutex;
    unsigned depth;
};

extern struct recursive_lock libc_stdio_lock, libc_static_init_lock;

void libc_lock(struct recursive_lock *lock, const void *caller);
void libc_unlock(struct recursive_lock *lock);

#endif
