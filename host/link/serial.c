/* A serial port through libserialport, or a pseudo-terminal, which that cannot open. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <libserialport.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

#include "host/link/link.h"

enum {
    FIRST_PTY_MAJOR = 136,
    LAST_PTY_MAJOR = 143,
};

static int open_pseudo_terminal(const char *path)
{
    int descriptor = open(path, O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    struct termios settings;
    if (descriptor >= 0 && tcgetattr(descriptor, &settings) == 0) {
        cfmakeraw(&settings);
        tcsetattr(descriptor, TCSANOW, &settings);
    }
    return descriptor;
}

/* The settings outlast the library's own descriptor. On failure errno says why, or is EINVAL for
 * the rate. */
static int open_port(const char *path, int baud)
{
    g_autofree char *device = realpath(path, NULL);
    struct sp_port *port = NULL;
    int descriptor = -1;
    int cause = ENOTTY;
    if (device && sp_get_port_by_name(device, &port) == SP_OK) {
        bool is_open = sp_open(port, SP_MODE_READ_WRITE) == SP_OK;
        cause = is_open ? EINVAL : sp_last_error_code();
        if (is_open && sp_set_baudrate(port, baud) == SP_OK && sp_set_bits(port, 8) == SP_OK &&
            sp_set_parity(port, SP_PARITY_NONE) == SP_OK && sp_set_stopbits(port, 1) == SP_OK &&
            sp_set_flowcontrol(port, SP_FLOWCONTROL_NONE) == SP_OK &&
            sp_get_port_handle(port, &descriptor) == SP_OK)
            descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
        if (is_open)
            sp_close(port);
        sp_free_port(port);
    }
    errno = cause;
    return descriptor;
}

static void explain_failure(const char *path, int baud, const struct stat *status, int cause,
                            GError **error)
{
    const struct group *group = getgrgid(status->st_gid);
    if (cause == EACCES)
        (void)FAIL(
            error,
            "you may not use %s; join its group (sudo usermod -aG %s $USER) and log in again", path,
            group ? group->gr_name : "dialout");
    else if (cause == EINVAL)
        (void)FAIL(error, "%s cannot run at %d baud with 8 data bits; choose another --baud", path,
                   baud);
    else if (cause == EBUSY || cause == EWOULDBLOCK)
        (void)FAIL(error, "another program is using %s; close that first", path);
    else if (cause == ENOTTY)
        (void)FAIL(error,
                   "%s is not a serial port; rtscope ports lists them, and --input reads a file",
                   path);
    else
        (void)FAIL_AS(error, LINK_ERROR_ABSENT,
                      "cannot open %s: %s; plug it in, or see rtscope ports", path,
                      g_strerror(cause));
}

struct link *link_open_serial(const char *path, int baud, GError **error)
{
    struct stat status = {0};
    int descriptor = -1;
    if (stat(path, &status) == 0 && access(path, R_OK | W_OK) == 0) {
        errno = ENOTTY;
        if (S_ISCHR(status.st_mode))
            descriptor =
                major(status.st_rdev) >= FIRST_PTY_MAJOR && major(status.st_rdev) <= LAST_PTY_MAJOR
                    ? open_pseudo_terminal(path)
                    : open_port(path, baud);
    }
    /* Two readers would each get half of the bytes. */
    if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) != 0) {
        explain_failure(path, baud, &status, errno, error);
        if (descriptor >= 0)
            close(descriptor);
        return NULL;
    }
    struct link *link = link_from_live_descriptor(descriptor, path);
    link->baud = baud;
    return link;
}

GPtrArray *link_list_ports(GError **error)
{
    struct sp_port **ports;
    if (sp_list_ports(&ports) != SP_OK)
        return FAIL_NULL(error,
                         "cannot list the serial ports; check that /sys/class/tty can be read");
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    for (struct sp_port **port = ports; *port; port++) {
        g_ptr_array_add(texts, g_strdup(sp_get_port_name(*port)));
        g_ptr_array_add(texts, g_strdup(sp_get_port_description(*port)));
    }
    sp_free_port_list(ports);
    return texts;
}
