/* Each thread's state at the end of a flight recording. */
#ifndef DAEMON_LAST_STATES_H
#define DAEMON_LAST_STATES_H

#include "host/daemon/recording.h"

struct last_states *last_states_new(void);
void last_states_free(struct last_states *states);

/* A THREAD_STATE, or a STACK_FRAME that follows one. */
void last_states_add(struct last_states *states, const struct event *event);

/* Gathers the calls that are open when the events end. */
struct profile_observer last_states_observer(struct last_states *states);

void last_states_store(const struct last_states *states, const struct recording *recording);

#endif
