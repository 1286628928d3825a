/* Checkpoints, and playing a stored run again from the nearest one. */
#ifndef STORE_REPLAY_H
#define STORE_REPLAY_H

#include "host/profile/player.h"
#include "host/store/frame_log.h"

/* Returns the checkpoint's size. */
size_t store_add_checkpoint(struct store *store, const struct run *run, struct player *player);

struct replay {
    struct store *store;
    struct frame_log *log;
    struct player *player;
    const struct run *run;
    uint64_t events;
};

/* Hears often how far a replay has come, and at its end of a NULL run. May be NULL. */
typedef void replay_listener(const struct run *run, int64_t now_ns);
extern replay_listener *replay_progress;

/* The player stands before every event from `from_ns` on. */
void replay_open(struct replay *replay, struct store *store, const struct run *run,
                 int64_t from_ns);
void replay_close(struct replay *replay);

/* As player_step, for a caller that wants no sums. */
bool replay_step(struct replay *replay, int64_t until_ns);

/* Plays up to `from_ns`, and keeps no call paths. Then the second gives each event before
 * `until_ns`, and NULL after the last; the caller applies it. */
void replay_seek(struct replay *replay, struct store *store, const struct run *run,
                 int64_t from_ns);
const struct event *replay_next(struct replay *replay, int64_t until_ns);

/* A window ends before `to_ns`, except that the run's last instant is in its last window. */
static inline int64_t window_end_ns(const struct run *run, int64_t to_ns)
{
    return to_ns >= run->elapsed_ns ? run->elapsed_ns + 1 : to_ns;
}

struct window {
    int64_t from_ns, to_ns;
    /* If not 0, only the cores' load is added up, for each interval. */
    int64_t interval_ns;
    /* The one core whose calls make paths, or -1. */
    int paths_core;
    /* The probes' cost stays in the times. */
    bool is_raw;
};

/* From now on the store's sums and views are those of this window. Once for a store. */
void store_select_window(struct store *store, const struct run *run, const struct window *window);

#endif
