/* The benchmark's seeded program, which generate_workload.c writes. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <stdint.h>

#ifndef THREADS
#define THREADS 4
#endif
#ifndef CALLS
#define CALLS 10000000
#endif

struct work {
    _Alignas(64) uint32_t random;
    uint32_t sum, calls;
};

extern void (*const workload_roots[])(struct work *);
extern const unsigned workload_root_count;

static inline void run_workload(struct work *work)
{
    for (unsigned i = 0; work->calls < CALLS / THREADS; i++)
        workload_roots[i % workload_root_count](work);
}

#endif
