/* The daemon's Unix socket, beside its database. Only its owner can use it. A request is one
 * message of words, and so is its reply: whether it worked, and a text. */
#ifndef DAEMON_CONTROL_H
#define DAEMON_CONTROL_H

#include "host/error.h"

/* Caller: is the database's one writer. -1 after an error. */
int control_listen(const char *database, GError **error);
void control_close(int listener, const char *database);

/* Never waits for a client to come. Returns its descriptor and its words, or -1. */
int control_accept(int listener, char ***words);
void control_reply(int client, bool has_worked, const char *text);

enum {
    CONTROL_ERROR_NO_DAEMON = 1,
};

/* The reply's text; or NULL, with the daemon's error or why it could not be asked. */
char *control_ask(const char *database, const char *const *words, GError **error);

#endif
