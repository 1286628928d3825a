/* One run while it is recorded: from its frames to the store. */
#ifndef DAEMON_RECORDING_H
#define DAEMON_RECORDING_H

#include "host/elf/image.h"
#include "host/store/replay.h"

struct recording_plan {
    struct store *store;
    struct image *image;
    /* The run gets the first free name with this stem. */
    const char *name;
    /* Where the bytes come from, for messages. */
    const char *source;
    /* Target time; 0 for no limit. */
    int64_t duration_ns;
};

struct recording_stream {
    bool has_frames;
    uint64_t first_ticks;
    uint32_t next_turn_frame;
};

struct recording {
    const struct recording_plan *plan;
    struct run run;
    struct frame_log *log;
    /* NULL until the image is described and every stream has begun. */
    struct player *player;
    /* From the first description of the image. */
    bool is_described;
    uint64_t code_base, code_shift;
    bool takes_turns;
    uint64_t described_at_ticks, latest_ticks;
    bool has_events, has_turns, has_lost_turns;
    /* The firmware said that it has ended, or the duration has passed. */
    bool is_over;
    struct recording_stream streams[MAX_STREAMS];

    GHashTable *named_functions;
    uint64_t next_checkpoint_bytes;
    int64_t paths_stored_us;
};

struct recording *recording_new(const struct recording_plan *plan);
void recording_free(struct recording *recording);

/* Whether the frame shows that the target has booted again, so that it belongs to a new run. */
bool recording_is_left_by(const struct recording *recording, struct frame frame);

/* Fails if the frame is of another firmware or protocol. */
bool recording_add(struct recording *recording, struct frame frame, size_t wire_bytes,
                   GError **error);

/* Plays what has arrived. Fails at a limit or if the store does. */
bool recording_advance(struct recording *recording, GError **error);

/* Lets readers see all that was played. Until it is finished, the run reads as cut. */
void recording_commit(struct recording *recording);

/* Plays the rest and commits. `end` counts unless the run is over. Caller: it is described. */
bool recording_finish(struct recording *recording, enum run_end end, GError **error);

#endif
