/* Samples, and the code that they fall in. A routine is a function's address, or one of these. */
#ifndef STORE_SAMPLES_H
#define STORE_SAMPLES_H

#include "host/store/queries.h"

enum {
    /* As callers: none, and one beyond a cut. */
    ROUTINE_ROOT = -1,
    ROUTINE_UNKNOWN = -2,
    /* The caller of each routine on a stack, which gives the samples with its callees'. */
    ROUTINE_ANY = -3,
    /* What samples fell due in while they were masked. */
    ROUTINE_HIDDEN = -4,
    /* What uses the heap before there is a thread, on a stack that the agent does not know. */
    ROUTINE_START_UP = -5,
};

struct routine_description {
    const char *name, *library, *file;
    int line;
};

void store_add_routine(struct store *store, const struct run *run, int64_t routine,
                       const struct routine_description *description);
/* `other_file` is NULL if it is the routine's own. */
void store_add_instruction(struct store *store, const struct run *run, int64_t routine,
                           uint32_t address, const char *text, const char *other_file, int line);

struct sample {
    int64_t time_ns, context, count;
    unsigned core;
    uint32_t address;
    bool is_cut;
    /* The innermost first; at least one. */
    const int64_t *routines;
    size_t depth;
};

/* Sums that are still in memory. */
GHashTable *sample_sums_new(void);
void store_add_sample(struct store *store, const struct run *run, GHashTable *sums,
                      const struct sample *sample);
void store_add_sample_sums(struct store *store, const struct run *run, GHashTable *sums);

typedef void sample_visitor(void *self, const struct sample *sample);
void store_visit_samples(struct store *store, const struct run *run, int64_t from_ns, int64_t to_ns,
                         sample_visitor *visit, void *self);

/* As store_select_window, for the samples alone. */
void store_select_sample_window(struct store *store, const struct run *run, int64_t from_ns,
                                int64_t to_ns);

query_function query_samples;

/* Each instruction of the filter's functions, by address. */
query_function query_annotation;

/* One row: samples, and of those the cut and the hidden. */
query_function query_sample_counts;

#endif
