/* Thread-local variables, and among them errno and the scratch memory of number conversions. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "libc.h"

/* From the linker script. The last is a number, not an address. */
extern char reef_tls_start[], reef_tls_data_end[], reef_tls_bytes[], reef_tls_alignment[];

_Thread_local struct _reent libc_thread_state;

static uintptr_t align_up(uintptr_t value)
{
    uintptr_t alignment = (uintptr_t)reef_tls_alignment;
    return (value + alignment - 1) & -alignment;
}

size_t libc_thread_bytes(void)
{
    return (size_t)reef_tls_alignment + (size_t)reef_tls_bytes;
}

void *libc_prepare_thread(void *memory)
{
    char *variables = (char *)align_up((uintptr_t)memory);
    size_t data_bytes = (uintptr_t)reef_tls_data_end - (uintptr_t)reef_tls_start;
    memcpy(variables, reef_tls_start, data_bytes);
    memset(variables + data_bytes, 0, (size_t)reef_tls_bytes - data_bytes);
    /* The header before them is never touched, so it needs no memory. */
    return variables - align_up(ARCH_TLS_HEADER_BYTES);
}

void libc_end_thread(void)
{
    /* _reclaim_reent forgets the cached powers of five. */
    for (struct _Bigint *power = _REENT_MP_P5S(&libc_thread_state), *next; power; power = next) {
        next = power->_next;
        free(power);
    }
    _reclaim_reent(&libc_thread_state);
}

int *__errno(void)
{
    return &libc_thread_state._errno;
}
