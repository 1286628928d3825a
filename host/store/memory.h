/* The heap and the stacks. */
#ifndef STORE_MEMORY_H
#define STORE_MEMORY_H

#include "host/profile/heap.h"
#include "host/store/queries.h"

/* `routine` called the allocator. */
void store_add_heap_stack(struct store *store, const struct run *run, uint32_t id, int64_t routine,
                          const char *stack);

/* `is_alloc` is null for a gap. */
void store_add_heap_row(struct store *store, const struct run *run, int64_t time_ns, int64_t number,
                        struct value is_alloc, int64_t live_bytes);

/* Takes over what has changed. */
void store_add_heap(struct store *store, const struct run *run, struct heap *heap);

struct stack_mark {
    /* 0 for the interrupts of that core. */
    int64_t thread, core;
    int64_t used_bytes, size;
    /* -1 if it is not known. */
    int64_t static_bytes;
    bool is_lower_bound;
};

void store_add_stack_mark(struct store *store, const struct run *run,
                          const struct stack_mark *mark);

/* By site; or over time, if the filter has intervals. */
query_function query_heap;
/* One row, or none if the heap was not followed. */
query_function query_heap_peak;
/* The fullest first. */
query_function query_stacks;

/* -1 if the events of that time are gone. */
int64_t query_live_bytes_at(struct store *store, const struct run *run, int64_t time_ns);

#endif
