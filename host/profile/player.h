/* Plays a run's frames through the engine. Recording and every later replay use it alike. */
#ifndef PROFILE_PLAYER_H
#define PROFILE_PLAYER_H

#include "host/decode/merger.h"
#include "host/profile/profile.h"

/* A checkpoint of another version is passed over, and the run is played from its start. */
#define PLAYER_STATE_VERSION 1

struct player {
    struct merger *merger;
    struct profile *profile;
    /* The time of the last event. */
    int64_t now_ns;
};

struct player *player_new(unsigned cores, struct timebase timebase, struct frame_source source);
void player_free(struct player *player);

/* Plays a few thousand of the events before `until_ns`. False when there are no more for now: the
 * merger's state says why. */
bool player_step(struct player *player, int64_t until_ns);

/* The whole state at one instant. Load only into a new player. */
void player_archive(struct player *player, struct archive *archive);

#endif
