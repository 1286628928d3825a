/* A link over TCP or a Unix socket, such as a character device of QEMU. */
#include <errno.h>
#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "host/link/link.h"

#define UNIX_PREFIX "unix:"

enum {
    CONNECT_SECONDS = 10,
};

static int connect_to(const struct sockaddr *address, socklen_t size)
{
    int descriptor = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;
    struct timeval limit = {CONNECT_SECONDS, 0};
    setsockopt(descriptor, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    if (connect(descriptor, address, size) == 0)
        return descriptor;
    int cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(descriptor);
    errno = cause;
    return -1;
}

static int connect_unix(const char *path, const char **cause)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int descriptor = -1;
    errno = ENAMETOOLONG;
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) < sizeof address.sun_path)
        descriptor = connect_to((const struct sockaddr *)&address, sizeof address);
    *cause = g_strerror(errno);
    return descriptor;
}

static int connect_tcp(const char *host, const char *port, const char **cause)
{
    struct addrinfo *addresses;
    int status = getaddrinfo(*host ? host : NULL, port,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses);
    if (status != 0) {
        *cause = gai_strerror(status);
        return -1;
    }
    int descriptor = -1;
    for (const struct addrinfo *next = addresses; next && descriptor < 0; next = next->ai_next)
        descriptor = connect_to(next->ai_addr, next->ai_addrlen);
    *cause = g_strerror(errno);
    freeaddrinfo(addresses);
    return descriptor;
}

struct link *link_open_socket(const char *address, GError **error)
{
    const char *colon = strrchr(address, ':');
    const char *cause;
    int descriptor;
    if (g_str_has_prefix(address, UNIX_PREFIX)) {
        descriptor = connect_unix(address + strlen(UNIX_PREFIX), &cause);
    } else if (colon && g_ascii_string_to_unsigned(colon + 1, 10, 1, UINT16_MAX, NULL, NULL)) {
        g_autofree char *host = g_strndup(address, (size_t)(colon - address));
        /* An IPv6 address stands in brackets. */
        descriptor = connect_tcp(g_strstrip(g_strdelimit(host, "[]", ' ')), colon + 1, &cause);
    } else {
        return FAIL_NULL(error, "%s is not an address; write HOST:PORT or unix:PATH", address);
    }
    if (descriptor < 0)
        return FAIL_NULL_AS(error, LINK_ERROR_ABSENT,
                            "cannot connect to %s: %s; start what should listen there first",
                            address, cause);
    return link_from_live_descriptor(descriptor, address);
}
