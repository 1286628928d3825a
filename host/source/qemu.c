/* A link that starts QEMU, follows the files that it writes, and frees them behind itself. */
#include "host/emulate/qemu.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/source/links.h"

enum {
    WAIT_US = 2000,
    FREED_STEP_BYTES = 1 << 20,
};

_Static_assert((int)QEMU_TRACE == CHANNEL_TRACE && (int)QEMU_TURNS == CHANNEL_TURNS &&
                   (int)QEMU_CONSOLE == CHANNEL_CONSOLE,
               "each channel is the output of the same number");

struct qemu_link {
    struct link link;
    struct qemu *qemu;
    off_t read_to[LINK_CHANNELS], known_end[LINK_CHANNELS];
};

/* Turns first. Their end was measured last, so they cover every record up to the trace's end. */
static bool choose_channel(struct qemu_link *self)
{
    static const enum link_channel order[] = {CHANNEL_TURNS, CHANNEL_CONSOLE, CHANNEL_TRACE};
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        self->link.channel = order[i];
        if (self->read_to[order[i]] < self->known_end[order[i]])
            return true;
    }
    return false;
}

static enum link_status wait_for_bytes(struct link *link, GError **error)
{
    struct qemu_link *self = (struct qemu_link *)link;
    if (choose_channel(self))
        return LINK_READY;
    if (!self->qemu->has_exited)
        usleep(WAIT_US);
    bool has_exited = qemu_has_exited(self->qemu);
    for (unsigned channel = 0; channel < LINK_CHANNELS; channel++) {
        struct stat status;
        if (fstat(self->qemu->outputs[channel], &status) == 0)
            self->known_end[channel] = status.st_size;
    }
    if (choose_channel(self))
        return LINK_READY;
    if (!has_exited)
        return LINK_QUIET;
    return qemu_check_exit(self->qemu, error) ? LINK_CLOSED : LINK_FAILED;
}

static size_t read_bytes(struct link *link, uint8_t *bytes, size_t size)
{
    struct qemu_link *self = (struct qemu_link *)link;
    int file = self->qemu->outputs[link->channel];
    off_t start = self->read_to[link->channel];
    if (link->channel == CHANNEL_TRACE)
        qemu_remove_folder(self->qemu);
    ssize_t count =
        pread(file, bytes, MIN(size, (size_t)(self->known_end[link->channel] - start)), start);
    /* Bytes that cannot be read are missing from the stream, and the frames show that. */
    off_t end = count > 0 ? start + count : self->known_end[link->channel];
    self->read_to[link->channel] = end;
    if (end / FREED_STEP_BYTES != start / FREED_STEP_BYTES)
        fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, end);
    return (size_t)MAX(count, 0);
}

static void stop(struct link *link)
{
    qemu_stop(((struct qemu_link *)link)->qemu);
}

static void destroy(struct link *link)
{
    qemu_free(((struct qemu_link *)link)->qemu);
    g_free(link);
}

struct link *link_open_qemu(const struct qemu_request *request, GError **error)
{
    struct qemu *qemu = qemu_start(request, error);
    if (!qemu)
        return NULL;
    struct qemu_link *self = g_new(struct qemu_link, 1);
    *self = (struct qemu_link){
        .link = {wait_for_bytes, read_bytes, stop, destroy,
                 .output = request->plan ? -1 : qemu->input[1], .name = g_strdup("QEMU"),
                 .is_live = !request->plan},
        .qemu = qemu,
    };
    return &self->link;
}
