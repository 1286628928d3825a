/* One run while it is recorded: from its frames to the store. */
#ifndef DAEMON_RECORDING_H
#define DAEMON_RECORDING_H

#include "host/daemon/target.h"
#include "host/store/replay.h"

struct recording_plan {
    struct store *store;
    struct image *image;
    /* The run gets the first free name with this stem. */
    const char *name;
    /* Where the bytes come from, for messages. */
    const char *source;
    /* Even if the firmware does not know. */
    bool is_emulated;
    /* Target time; 0 for no limit. */
    int64_t duration_ns;
    /* What the events of all runs may take on disk; 0 for no limit. */
    int64_t most_event_bytes;
    /* The plan by which the emulator traces the image, or NULL. */
    const GByteArray *tracing;
};

struct recording_stream {
    bool has_frames, has_early_records, is_resuming;
    uint64_t first_ticks;
    uint32_t next_turn_frame;
    /* Of totals: the time that the target has accounted for, and what the host has added to that.
     */
    int64_t summed_ns, thread_ns, added_ns[OWNERS];
};

struct recording {
    const struct recording_plan *plan;
    struct target *target;
    struct run run;
    struct frame_log *log;
    /* NULL until the image is described and every stream has begun. */
    struct player *player;

    bool is_described;
    uint64_t code_base, code_shift;
    bool takes_turns;
    /* The run before it since the same boot, or 0. */
    int64_t earlier_run_id;

    uint64_t described_at_ticks, latest_ticks;
    bool has_events, has_turns, has_lost_turns;
    /* What arrives is thrown away; and it has been at some time. */
    bool is_paused, was_paused;
    /* The firmware said that it has ended, or the duration has passed. */
    bool is_over;
    /* Only a flight recording has ended. */
    bool firmware_goes_on;
    struct recording_stream streams[MAX_STREAMS];

    /* Of totals: what is new since the last commit, and all that was lost. */
    struct profile_results *new_totals;
    struct totals_loss totals_loss;
    struct last_states *last_states;
    struct notes *notes;
    struct tallies *tallies;

    GHashTable *named_functions;
    uint64_t next_checkpoint_bytes;
    int64_t paths_stored_us, trimmed_us;
};

struct recording *recording_new(const struct recording_plan *plan, struct target *target);
void recording_free(struct recording *recording);

/* Once, when the target is described. */
void recording_describe(struct recording *recording);

void recording_add(struct recording *recording, struct frame frame, size_t wire_bytes);

/* The time in between is unknown, and what happens in it is not counted as lost. */
void recording_pause(struct recording *recording, bool is_paused);

/* Plays what has arrived. Fails at a limit or if the store does. */
bool recording_advance(struct recording *recording, GError **error);

/* Lets readers see all that was played. Until it is finished, the run reads as cut. */
void recording_commit(struct recording *recording);

/* Plays the rest and commits. `end` counts unless the run is over. Caller: it is described. */
bool recording_finish(struct recording *recording, enum run_end end, GError **error);

/* A time on the target's clock, in the run's. Caller: it has a player. */
int64_t recording_ns(const struct recording *recording, uint64_t ticks);

#endif
