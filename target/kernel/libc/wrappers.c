/* newlib's functions that share state between callers. The build passes --wrap to the linker for
 * every __wrap_ symbol. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "libc.h"

/* Streams are shared, so these take turns. The printf family all comes through the first four. */
#define WITH_LOCK(type, name, parameters, arguments) \
    type __real_##name parameters;                   \
    type __wrap_##name parameters;                   \
    type __wrap_##name parameters                    \
    {                                                \
        libc_lock(&libc_stdio_lock, CALLER);         \
        type result = __real_##name arguments;       \
        libc_unlock(&libc_stdio_lock);               \
        return result;                               \
    }

/* clang-format off */
WITH_LOCK(int, _vfprintf_r, (struct _reent *state, FILE *file, const char *format, va_list list),
          (state, file, format, list))
WITH_LOCK(int, _vfiprintf_r, (struct _reent *state, FILE *file, const char *format, va_list list),
          (state, file, format, list))
WITH_LOCK(int, vfprintf, (FILE *file, const char *format, va_list list), (file, format, list))
WITH_LOCK(int, vfiprintf, (FILE *file, const char *format, va_list list), (file, format, list))
WITH_LOCK(int, puts, (const char *text), (text))
WITH_LOCK(int, fputs, (const char *text, FILE *file), (text, file))
WITH_LOCK(int, putchar, (int character), (character))
WITH_LOCK(int, putc, (int character, FILE *file), (character, file))
WITH_LOCK(int, fputc, (int character, FILE *file), (character, file))
WITH_LOCK(size_t, fwrite, (const void *items, size_t size, size_t count, FILE *file),
          (items, size, count, file))
WITH_LOCK(int, fflush, (FILE *file), (file))
WITH_LOCK(int, setvbuf, (FILE *file, char *buffer, int mode, size_t size),
          (file, buffer, mode, size))
/* clang-format on */

/* Conversions to and from strings need no lock: they use the calling thread's state. */
#define WITH_OWN_STATE(type, name, parameters, reentrant_name, ...) \
    type __wrap_##name parameters;                                  \
    type __wrap_##name parameters                                   \
    {                                                               \
        return reentrant_name(&libc_thread_state, __VA_ARGS__);     \
    }
#define FROM_TEXT(type, name)                                                                    \
    WITH_OWN_STATE(type, name, (const char *text, char **end, int base), _##name##_r, text, end, \
                   base)

int __real__svfprintf_r(struct _reent *state, FILE *file, const char *format, va_list list);
int __real___ssvfscanf_r(struct _reent *state, FILE *file, const char *format, va_list list);

/* clang-format off */
WITH_OWN_STATE(int, _svfprintf_r,
               (struct _reent *shared __attribute__((unused)), FILE *file, const char *format,
                va_list list),
               __real__svfprintf_r, file, format, list)
WITH_OWN_STATE(int, __ssvfscanf_r,
               (struct _reent *shared __attribute__((unused)), FILE *file, const char *format,
                va_list list),
               __real___ssvfscanf_r, file, format, list)
WITH_OWN_STATE(double, strtod, (const char *text, char **end), _strtod_r, text, end)
WITH_OWN_STATE(long double, strtold, (const char *text, char **end), _strtod_r, text, end)
FROM_TEXT(long, strtol)
FROM_TEXT(unsigned long, strtoul)
FROM_TEXT(long long, strtoll)
FROM_TEXT(unsigned long long, strtoull)
/* clang-format on */

/* It has no reentrant form, so it borrows the shared state, errno included. */
float __real_strtof(const char *text, char **end);
float __wrap_strtof(const char *text, char **end);
float __wrap_strtof(const char *text, char **end)
{
    libc_lock(&libc_stdio_lock, CALLER);
    _REENT->_errno = 0;
    float result = __real_strtof(text, end);
    if (_REENT->_errno == ERANGE)
        errno = ERANGE;
    libc_unlock(&libc_stdio_lock);
    return result;
}
