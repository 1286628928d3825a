/* Preloaded, it makes libserialport take the pseudo-terminal $FAKE_PORT for the real port
 * /dev/ttyFAKE0. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define PORT "/dev/ttyFAKE0"
#define SYSFS "/sys/class/tty/ttyFAKE0"
#define NEXT(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, #function))

int open(const char *path, int flags, ...);
int __open_2(const char *path, int flags);
int __lxstat(int version, const char *path, struct stat *status);

static const char *real_path(const char *path)
{
    if (strcmp(path, PORT) == 0)
        return getenv("FAKE_PORT");
    return strncmp(path, SYSFS, strlen(SYSFS)) == 0 ? "/proc/self/cwd" : path;
}

int stat(const char *path, struct stat *status)
{
    int result = NEXT(stat)(real_path(path), status);
    if (strcmp(path, PORT) == 0)
        status->st_rdev = makedev(188, 0);
    return result;
}

int lstat(const char *path, struct stat *status)
{
    return NEXT(lstat)(real_path(path), status);
}

/* What Debian's libserialport calls in its place. */
int __lxstat(int version, const char *path, struct stat *status)
{
    (void)version;
    return lstat(path, status);
}

int access(const char *path, int mode)
{
    return NEXT(access)(real_path(path), mode);
}

ssize_t readlink(const char *path, char *target, size_t size)
{
    return NEXT(readlink)(real_path(path), target, size);
}

char *realpath(const char *path, char *resolved)
{
    return strcmp(path, PORT) == 0 ? strdup(PORT) : NEXT(realpath)(path, resolved);
}

int open(const char *path, int flags, ...)
{
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = va_arg(arguments, mode_t);
    va_end(arguments);
    return NEXT(open)(real_path(path), flags, mode);
}

int __open_2(const char *path, int flags)
{
    return open(path, flags, 0);
}

/* A pseudo-terminal has no modem lines. */
int ioctl(int descriptor, unsigned long request, ...)
{
    va_list arguments;
    va_start(arguments, request);
    int *argument = va_arg(arguments, int *);
    va_end(arguments);
    if (request == TIOCMGET)
        return *argument = 0;
    return request == TIOCMBIS || request == TIOCMBIC ? 0
                                                      : NEXT(ioctl)(descriptor, request, argument);
}
