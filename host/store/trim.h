/* Drops the oldest events and keeps the sums. */
#ifndef STORE_TRIM_H
#define STORE_TRIM_H

#include "host/store/store.h"

/* Until the events of all runs take at most that many bytes. Of the run that is being recorded,
 * what follows its last checkpoint stays. */
void store_trim_events(struct store *store, int64_t most_bytes, int64_t recording_run_id);

#endif
