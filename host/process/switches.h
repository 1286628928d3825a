/* When a program's threads were on which core: from the kernel, or else worked out. */
#ifndef PROCESS_SWITCHES_H
#define PROCESS_SWITCHES_H

#include "host/decode/event.h"
#include "host/process/clock.h"
#include "host/process/shared.h"

#define UNKNOWN_CPU_NS UINT64_MAX

enum {
    /* No thread leaves its core and comes back in less. */
    SHORTEST_ABSENCE_NS = 5000,
};

struct change {
    uint64_t time_ns;
    enum change_kind {
        THREAD_ARRIVES,
        THREAD_WAITS,
        THREAD_IS_PREEMPTED,
        THREAD_IS_BORN,
        THREAD_IS_NAMED,
        THREAD_EXITS,
        CHANGES_ARE_LOST,
    } kind;
    unsigned core;
    int tid;
    union {
        /* Of an arrival: the thread's CPU time then, or UNKNOWN_CPU_NS. */
        uint64_t cpu_ns;
        int parent_tid;
        char name[RTS_COMM_BYTES];
        uint64_t lost;
    };
};

/* The processors that the program may use. Unless there are too many, a core is the same. */
struct processors {
    unsigned count, numbers[MAX_STREAMS];
};

struct switch_source {
    /* Reads the clock and adopts new rings. Appends every struct change up to then, in any order,
     * and returns that time. `has_ended` says that the program has. */
    uint64_t (*collect)(struct switch_source *source, bool has_ended, GArray *changes);
    void (*destroy)(struct switch_source *source);
};

/* Both are made before the program starts, and follow it once `shared` has its pid. The first is
 * NULL if the kernel refuses. */
struct switch_source *kernel_switches_new(struct shared *shared, struct process_clock *clock,
                                          const struct processors *processors);
struct switch_source *estimated_switches_new(struct shared *shared, struct process_clock *clock,
                                             const struct processors *processors);

#endif
