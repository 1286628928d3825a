/* Takes a run's samples, calls of the heap and stack marks into the store. They bypass the engine.
 */
#ifndef DAEMON_NOTES_H
#define DAEMON_NOTES_H

#include "host/daemon/recording.h"

struct notes *notes_new(struct recording *recording);
void notes_free(struct notes *notes);

/* Frames wait until the run's time has begun. */
void notes_add(struct notes *notes, const struct frame *frame);

/* The firmware has sent so many frames of the heap in all. */
void notes_expect_heap_frames(struct notes *notes, uint32_t count);

/* Caller: the recording has a player. */
void notes_commit(struct notes *notes, bool is_last);

#endif
