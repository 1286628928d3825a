/* The system under newlib: a console, a heap and a way to end. */
#include <assert.h>
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/times.h>
#include <time.h>
#include <unistd.h>

#include "libc.h"

/* newlib declares these only for its own build. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* From the linker script. */
extern char reef_heap_start[], reef_heap_end[];

/* Caller: holds malloc's lock. */
void *_sbrk(ptrdiff_t increment)
{
    static char *end = reef_heap_start;
    if (increment > reef_heap_end - end || increment < reef_heap_start - end) {
        errno = ENOMEM;
        return (void *)-1;
    }
    end += increment;
    return end - increment;
}

/* newlib's aligned_alloc needs it, and does not have it. */
int posix_memalign(void **block, size_t alignment, size_t bytes)
{
    if (alignment < sizeof(void *) || (alignment & (alignment - 1)) != 0)
        return EINVAL;
    *block = memalign(alignment, bytes);
    return *block ? 0 : ENOMEM;
}

int _write(int file, const void *bytes, size_t length)
{
    libc_lock(&libc_stdio_lock, CALLER);
    board_console_write(bytes, length);
    libc_unlock(&libc_stdio_lock);
    return (int)length;
}

int _read(int file, void *bytes, size_t length)
{
    return 0;
}

int _open(const char *path, int flags, int mode)
{
    errno = ENOENT;
    return -1;
}

int _close(int file)
{
    return 0;
}

off_t _lseek(int file, off_t offset, int origin)
{
    errno = ESPIPE;
    return -1;
}

int _fstat(int file, struct stat *status)
{
    *status = (struct stat){.st_mode = S_IFCHR};
    return 0;
}

int _isatty(int file)
{
    return 1;
}

int _gettimeofday(struct timeval *time, void *zone)
{
    uint64_t us = reef_now_ns() / 1000;
    *time = (struct timeval){(time_t)(us / 1000000), (suseconds_t)(us % 1000000)};
    return 0;
}

clock_t _times(struct tms *times)
{
    *times = (struct tms){.tms_utime = (clock_t)(reef_now_ns() / (1000000000 / CLOCKS_PER_SEC))};
    return times->tms_utime;
}

pid_t _getpid(void)
{
    return 1;
}

int _kill(pid_t process, int signal)
{
    reef_fault((uintptr_t)CALLER, "signal %u", (unsigned)signal);
}

void _exit(int status)
{
    halt(status);
}

void __call_exitprocs(int status, void *library);

/* newlib's own closes the streams without a lock, while other threads may still print. */
void exit(int status)
{
    __call_exitprocs(status, NULL);
    if (!irq_is_active()) {
        libc_lock(&libc_stdio_lock, CALLER);
        if (_GLOBAL_REENT->__cleanup)
            _GLOBAL_REENT->__cleanup(_GLOBAL_REENT);
    }
    halt(status);
}

void abort(void)
{
    reef_fault((uintptr_t)CALLER, "abort");
}

void __assert_func(const char *file, int line, const char *function, const char *condition)
{
    reef_fault((uintptr_t)CALLER, "assertion failed at %s:%u: %s", file, (unsigned)line, condition);
}

void __assert(const char *file, int line, const char *condition)
{
    __assert_func(file, line, NULL, condition);
}
