/* A link over a file descriptor: a file, a pipe, a socket or a serial line. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "host/link/link.h"

enum {
    WAIT_MS = 100,
};

struct descriptor_link {
    struct link link;
    int descriptor;
    bool has_ended;
    int failure;
};

static enum link_status wait_for_bytes(struct link *link, GError **error)
{
    struct descriptor_link *self = (struct descriptor_link *)link;
    if (self->failure) {
        (void)FAIL(error, "cannot read %s: %s; pass a capture, as --save-raw writes one",
                   link->name, g_strerror(self->failure));
        return LINK_FAILED;
    }
    if (self->has_ended)
        return LINK_CLOSED;
    struct pollfd request = {self->descriptor, POLLIN, 0};
    return poll(&request, 1, WAIT_MS) > 0 ? LINK_READY : LINK_QUIET;
}

static size_t read_bytes(struct link *link, uint8_t *bytes, size_t size)
{
    struct descriptor_link *self = (struct descriptor_link *)link;
    ssize_t count = read(self->descriptor, bytes, size);
    if (count > 0)
        return (size_t)count;
    /* A live link that breaks has merely ended. */
    if (count == 0 || (errno != EINTR && errno != EAGAIN)) {
        self->has_ended = true;
        self->failure = count < 0 && !link->is_live ? errno : 0;
    }
    return 0;
}

static void stop(struct link *link)
{
    ((struct descriptor_link *)link)->has_ended = true;
}

static void destroy(struct link *link)
{
    close(((struct descriptor_link *)link)->descriptor);
    g_free(link);
}

struct link *link_from_descriptor(int descriptor, const char *name)
{
    struct descriptor_link *self = g_new(struct descriptor_link, 1);
    *self = (struct descriptor_link){
        .link = {wait_for_bytes, read_bytes, stop, destroy, .output = -1, .name = g_strdup(name)},
        .descriptor = descriptor,
    };
    return &self->link;
}

struct link *link_from_live_descriptor(int descriptor, const char *name)
{
    struct link *link = link_from_descriptor(descriptor, name);
    fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
    link->is_live = link->outlives_firmware = true;
    link->output = descriptor;
    return link;
}

struct link *link_open_file(const char *path, GError **error)
{
    if (strcmp(path, "-") == 0)
        return link_from_descriptor(STDIN_FILENO, "standard input");
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0)
        return FAIL_NULL(error, "cannot open %s: %s; pass a capture, as --save-raw writes one",
                         path, g_strerror(errno));
    return link_from_descriptor(descriptor, path);
}
