/* What C++ needs of a system with threads; Debian's libstdc++ is built for one without. */
#include <stdatomic.h>
#include <stdlib.h>

#include "libc.h"

/* Only compiled code calls these. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void __libc_init_array(void);
void __libc_fini_array(void);

void *__dso_handle;

/* Constructors and destructors are all in the arrays; newlib still calls these two. */
void _init(void)
{
}

void _fini(void)
{
}

void libc_run_constructors(void)
{
    atexit(__libc_fini_array);
    __libc_init_array();
}

/* The exceptions in flight: __cxa_eh_globals, with the ARM ABI's third member. */
void *__cxa_get_globals(void)
{
    static _Thread_local void *globals[3];
    return globals;
}

void *__cxa_get_globals_fast(void)
{
    return __cxa_get_globals();
}

/* A local static is constructed once, while other threads that need it wait. */
int __cxa_guard_acquire(atomic_int *guard)
{
    libc_lock(&libc_static_init_lock, CALLER);
    if (*guard & 1) {
        libc_unlock(&libc_static_init_lock);
        return false;
    }
    return true;
}

void __cxa_guard_release(atomic_int *guard)
{
    *guard = 1;
    libc_unlock(&libc_static_init_lock);
}

void __cxa_guard_abort(atomic_int *guard)
{
    (void)guard;
    libc_unlock(&libc_static_init_lock);
}
