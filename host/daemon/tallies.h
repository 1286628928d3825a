/* Takes what the emulator has counted into the store: events, instructions, lines of source and of
 * the cache. */
#ifndef DAEMON_TALLIES_H
#define DAEMON_TALLIES_H

#include "host/daemon/recording.h"

struct tallies *tallies_new(struct recording *recording);
void tallies_free(struct tallies *tallies);

void tallies_add(struct tallies *tallies, struct frame frame);

/* At the run's end, when all instructions have come. */
void tallies_finish(struct tallies *tallies);

#endif
