/* Follows the heap's blocks, and adds up for each stack and thread that allocates. */
#ifndef PROFILE_HEAP_H
#define PROFILE_HEAP_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct heap_site {
    uint32_t stack, thread;
    /* Since it was last handed over. */
    int64_t allocs, frees, allocated_bytes, failed, double_frees;
    /* Of the blocks that it holds: those that a gap in the calls may have freed are uncertain. */
    int64_t blocks, live_bytes, uncertain_bytes;
    /* What it held at the peak of that number. If the heap's is later, it has not changed since. */
    int64_t bytes_at_peak, peak_number;
    bool has_changed;
};

struct heap {
    GHashTable *blocks, *sites;
    int64_t live_bytes, peak_bytes, peak_ns, peak_number;
    /* Without any, every block is known. */
    uint32_t gaps;
};

struct heap *heap_new(void);
void heap_free(struct heap *heap);

/* Both return what they add to the live bytes. `block` is 0 for a failure. */
int64_t heap_allocate(struct heap *heap, uint32_t stack, uint32_t thread, uint32_t block,
                      uint32_t bytes, int64_t now_ns);
int64_t heap_release(struct heap *heap, uint32_t block);

bool heap_is_double_free(const struct heap *heap, uint32_t block);
void heap_add_double_free(struct heap *heap, uint32_t stack, uint32_t thread);

/* Calls are missing here. */
void heap_add_gap(struct heap *heap);

/* Hands over the sites that have changed, and forgets those that hold nothing. */
void heap_hand_over(struct heap *heap, GFunc take, void *argument);

#endif
