/* One SQLite file that holds many runs (docs/schema.md). Only this folder calls SQLite.
 *
 * The first failure sticks: later calls do nothing, and store_check reports it. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include <stdint.h>

#include "host/error.h"
#include "protocol/records.h"

enum store_access {
    STORE_READ,
    /* Makes the file if need be. There is one writer at a time. */
    STORE_WRITE,
};

struct store;

/* A file that is not rtscope's, or is newer, is refused and left as it is. A reader sees the file
 * as it was at this moment. */
struct store *store_open(const char *path, enum store_access access, GError **error);
/* What was not committed is undone. */
void store_close(struct store *store);
typedef struct store Store;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

bool store_check(const struct store *store, GError **error);

/* A writer is always in a transaction; these end it and begin the next. */
void store_commit(struct store *store);
void store_undo(struct store *store);

enum run_end {
    RUN_EXIT,
    RUN_STOPPED,
    RUN_FAULT,
    RUN_CUT,
    RUN_ENDS,
};

extern const char *const run_end_names[RUN_ENDS];
extern const char *const mode_names[RTS_MODES];

/* The last stands for any that a newer agent has. */
extern const struct event_text {
    const char *name, *meaning;
} event_texts[RTS_EVENT_KINDS + 1];

struct run {
    int64_t id;
    char *name;
    char *build_id;
    unsigned cores;
    uint64_t clock_hz, origin_ticks;
    int64_t elapsed_ns;
    enum run_end end;
    int exit_status;
    /* One whose last events never came although the others' did, or -1. */
    int silent_core;
    int64_t lost_events, damaged_bytes, wire_bytes;
    enum rts_mode mode;
    /* Of totals mode: events that its sums do not depend on, calls that found the table full, and
     * how far the oldest row is behind the run's end. */
    int64_t lost_scheduling, untabled_calls, stale_ns;
    /* Earlier events have been dropped to save disk. */
    int64_t events_from_ns;
    /* As in SETUP. */
    int64_t sample_rate;
    unsigned sampled_event;
    uint32_t offered_events;
    uint64_t counted_events;
    int64_t lost_samples, lost_heap_calls;
    bool is_complete, is_emulated, has_shared_clock;
    /* The emulator has traced it, and its time is instructions. */
    bool is_agentless, has_blocks;
    bool is_linux;
    /* The kernel did not report them, or they are the emulator's. */
    bool has_estimated_switches;
    /* While it is recorded, or NULL: by number, the names of interrupts that get none. */
    GPtrArray *handler_names;
};

void run_clear(struct run *run);
/* For a report from the events of totals, the run is as whole as they are. */
void run_rely_on_events(struct run *run);
typedef struct run Run;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, run_clear)

/* Samples and the heap have counts of loss of their own. */
void run_rely_on_notes(struct run *run, int64_t lost);

enum name_kind {
    RUN_NAMES,
    THREAD_NAMES,
    FUNCTION_NAMES,
};

/* What a user may type. The runs' names need no `run`. */
GPtrArray *store_list_names(struct store *store, const struct run *run, enum name_kind kind);
/* As spelling_hint, among those. */
char *store_spelling_hint(struct store *store, const struct run *run, enum name_kind kind,
                          const char *typed);

/* The latest run if `name` is NULL. */
bool store_find_run(struct store *store, const char *name, struct run *run, GError **error);

/* Gives the run its id, and the first free name of `stem`, `stem`-2, `stem`-3 and so on. */
void store_add_run(struct store *store, struct run *run, const char *stem, const char *firmware,
                   const char *source);
void store_update_run(struct store *store, const struct run *run);

/* Refuses a name that is empty, not UTF-8 or in use. */
bool store_check_new_name(struct store *store, const char *name, GError **error);

/* Both commit. */
bool store_rename_run(struct store *store, const char *name, const char *new_name, GError **error);
bool store_delete_run(struct store *store, const char *name, GError **error);

#endif
