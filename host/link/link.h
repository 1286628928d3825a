/* Where a recording's bytes come from. */
#ifndef LINK_LINK_H
#define LINK_LINK_H

#include <stdint.h>

#include "host/error.h"

/* Each has frames of its own, or plain text. A turn arrives before the record that it is for. */
enum link_channel {
    CHANNEL_TRACE,
    CHANNEL_TURNS,
    CHANNEL_CONSOLE,
    LINK_CHANNELS,
};

enum link_status {
    /* `link->channel` can be read. */
    LINK_READY,
    LINK_QUIET,
    LINK_CLOSED,
    LINK_FAILED,
};

struct link {
    /* Waits a short while at most, and returns early on a signal. */
    enum link_status (*wait)(struct link *link, GError **error);
    /* After LINK_READY. It may still find nothing. */
    size_t (*read)(struct link *link, uint8_t *bytes, size_t size);
    /* Takes nothing new: what has arrived can be read, and then the link is closed. */
    void (*stop)(struct link *link);
    void (*destroy)(struct link *link);

    enum link_channel channel;
    /* Where commands go, without waiting; -1 if the link only delivers. */
    int output;
    /* 0 unless it is a serial line. */
    int baud;
    /* For messages. */
    char *name;
    /* A firmware is at the other end now, so silence means something. */
    bool is_live;
    /* It stays open after the firmware has ended. */
    bool outlives_firmware;
};

/* "-" is standard input. */
struct link *link_open_file(const char *path, GError **error);
/* HOST:PORT or unix:PATH. */
struct link *link_open_socket(const char *address, GError **error);
/* A serial port or a pseudo-terminal. */
struct link *link_open_serial(const char *path, int baud, GError **error);

/* The code of an error that says that nothing is there yet, or any more. */
enum {
    LINK_ERROR_ABSENT = 1,
};

/* Each serial port's name and description, one after the other. */
GPtrArray *link_list_ports(GError **error);

/* Makes the descriptor's link one to a running firmware, which may take commands. */
struct link *link_from_live_descriptor(int descriptor, const char *name);

/* Takes over the descriptor. */
struct link *link_from_descriptor(int descriptor, const char *name);

static inline void link_close(struct link *link)
{
    g_free(link->name);
    link->destroy(link);
}

typedef struct link Link;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Link, link_close)

#endif
