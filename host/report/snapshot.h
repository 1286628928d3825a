/* The latest run's sums at one moment. The live views show the difference between two. */
#ifndef REPORT_SNAPSHOT_H
#define REPORT_SNAPSHOT_H

#include "host/profile/profile.h"
#include "host/store/store.h"

enum {
    MAX_FIGURES = 3,
};

/* A thread: CPU time, switches and migrations. A function: self time, total time and calls. */
struct item {
    char *name;
    int64_t key, figures[MAX_FIGURES];
};

struct snapshot {
    /* Its id is 0 while there is none. */
    struct run run;
    int64_t core_ns[MAX_STREAMS][OWNERS];
    int64_t switches, interrupts, calls;
    /* Of struct item, by key. */
    GArray *threads, *functions;
};

struct snapshot *snapshot_take(const char *database, bool with_items, GError **error);
/* Without items, and of the run only its cores. */
struct snapshot *snapshot_of_run(struct store *store, const struct run *run, GError **error);
void snapshot_free(struct snapshot *snapshot);
typedef struct snapshot Snapshot;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Snapshot, snapshot_free)

/* What `later` has beyond `earlier`; all of it if that is NULL or of another run. */
struct snapshot *snapshot_difference(const struct snapshot *later, const struct snapshot *earlier);

/* The time in which it is known who had the core; and of that, the share that was not idle, or -1.
 */
int64_t snapshot_known_ns(const struct snapshot *snapshot, unsigned core);
double snapshot_load_percent(const struct snapshot *snapshot, unsigned core);

/* The time that a core has run, on average: what a thread's share is of. */
double snapshot_running_ns(const struct snapshot *snapshot);

#endif
