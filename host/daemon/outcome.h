/* A recording's results, on their way into the store. */
#ifndef DAEMON_OUTCOME_H
#define DAEMON_OUTCOME_H

#include "host/daemon/recording.h"

/* Stores the engine's results and empties them. */
void outcome_store_results(struct recording *recording, bool is_last);

/* Moves what is new from the target's table to the recording, or drops it during a pause. */
void outcome_take_totals(struct recording *recording);

/* Stores all, with what there is to say of the run. */
void outcome_commit(struct recording *recording, bool is_last);

#endif
