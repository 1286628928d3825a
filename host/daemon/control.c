#include "host/daemon/control.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    MAX_MESSAGE_BYTES = 16384,
    BACKLOG = 64,
    REQUEST_WAIT_US = 200000,
    REPLY_WAIT_SECONDS = 180,
};

/* The address goes through the folder's descriptor, since a whole path may not fit. */
struct place {
    int folder;
    struct sockaddr_un address;
};

static bool find_place(const char *database, struct place *place)
{
    g_autofree char *path = realpath(database, NULL);
    *place = (struct place){-1, {.sun_family = AF_UNIX}};
    if (!path)
        return false;
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    place->folder = open(folder, O_PATH | O_CLOEXEC);
    errno = place->folder < 0 ? errno : ENAMETOOLONG;
    return place->folder >= 0 &&
           (size_t)snprintf(place->address.sun_path, sizeof place->address.sun_path,
                            "/proc/self/fd/%d/%s-control", place->folder,
                            name) < sizeof place->address.sun_path;
}

static void leave_place(struct place *place)
{
    if (place->folder >= 0)
        close(place->folder);
}

typedef struct place Place;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Place, leave_place)

static void remove_socket(const struct place *place)
{
    struct stat status;
    if (lstat(place->address.sun_path, &status) == 0 && S_ISSOCK(status.st_mode))
        unlink(place->address.sun_path);
}

int control_listen(const char *database, GError **error)
{
    g_auto(Place) place = {.folder = -1};
    int listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (find_place(database, &place)) {
        remove_socket(&place);
        mode_t mask = umask(0177);
        bool is_bound =
            bind(listener, (struct sockaddr *)&place.address, sizeof place.address) == 0;
        umask(mask);
        if (is_bound && listen(listener, BACKLOG) == 0)
            return listener;
    }
    (void)FAIL(error, "cannot make the socket %s-control: %s; choose another --db", database,
               g_strerror(errno));
    close(listener);
    return -1;
}

void control_close(int listener, const char *database)
{
    g_auto(Place) place = {.folder = -1};
    if (find_place(database, &place))
        remove_socket(&place);
    close(listener);
}

static bool is_trusted(int peer)
{
    struct ucred credentials;
    socklen_t size = sizeof credentials;
    return getsockopt(peer, SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0 &&
           (credentials.uid == geteuid() || credentials.uid == 0);
}

static void send_words(int peer, const char *const *words)
{
    g_autoptr(GString) message = g_string_new(NULL);
    for (; *words; words++)
        g_string_append_len(message, *words, (gssize)strlen(*words) + 1);
    send(peer, message->str, MIN(message->len, MAX_MESSAGE_BYTES), MSG_NOSIGNAL | MSG_DONTWAIT);
}

/* NULL if nothing comes in that time. */
static char **receive_words(int peer, struct timeval limit)
{
    char message[MAX_MESSAGE_BYTES + 1];
    setsockopt(peer, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    ssize_t size = recv(peer, message, MAX_MESSAGE_BYTES, 0);
    if (size <= 0)
        return NULL;
    message[size] = '\0';
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (const char *word = message; word < message + size; word += strlen(word) + 1)
        g_strv_builder_add(words, word);
    return g_strv_builder_end(words);
}

int control_accept(int listener, char ***words)
{
    int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (client < 0 || (is_trusted(client) &&
                       (*words = receive_words(client, (struct timeval){0, REQUEST_WAIT_US}))))
        return client;
    close(client);
    return -1;
}

void control_reply(int client, bool has_worked, const char *text)
{
    send_words(client, (const char *[]){has_worked ? "done" : "failed", text, NULL});
}

char *control_ask(const char *database, const char *const *words, GError **error)
{
    g_auto(Place) place = {.folder = -1};
    int daemon = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    bool is_connected =
        find_place(database, &place) &&
        connect(daemon, (struct sockaddr *)&place.address, sizeof place.address) == 0;
    int cause = errno;
    if (is_connected)
        send_words(daemon, words);
    g_auto(GStrv) reply =
        is_connected ? receive_words(daemon, (struct timeval){REPLY_WAIT_SECONDS, 0}) : NULL;
    /* A daemon that shuts down hangs up only when it has let go of the database. */
    if (reply)
        g_strfreev(receive_words(daemon, (struct timeval){REPLY_WAIT_SECONDS, 0}));
    close(daemon);
    if (!is_connected && cause == EACCES)
        return FAIL_NULL(error, "the daemon of %s is another user's; run this as that user",
                         database);
    if (!is_connected)
        return FAIL_NULL_AS(
            error, CONTROL_ERROR_NO_DAEMON,
            "no daemon is recording into %s; start rtscope daemon, or name its database with --db",
            database);
    if (!reply || !reply[1])
        return FAIL_NULL(error, "the daemon of %s did not answer; see its own output", database);
    return strcmp(reply[0], "done") == 0 ? g_strdup(reply[1]) : FAIL_NULL(error, "%s", reply[1]);
}
