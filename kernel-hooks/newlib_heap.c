/* Reports newlib's heap to the agent. Link with --wrap for each of the five functions: malloc, new
 * and all their kin come through them. */
#include <malloc.h>

#include "rtscope_hooks.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

void *__real__malloc_r(struct _reent *state, size_t bytes);
void *__real__calloc_r(struct _reent *state, size_t count, size_t size);
void *__real__memalign_r(struct _reent *state, size_t alignment, size_t bytes);
void *__real__realloc_r(struct _reent *state, void *old, size_t bytes);
void __real__free_r(struct _reent *state, void *block);

/* They call each other, and only the outermost call is the program's. Under malloc's lock, which
 * also puts the reports in order. */
static unsigned allocator_depth;

static inline __attribute__((always_inline)) void enter(struct _reent *state)
{
    __malloc_lock(state);
    allocator_depth++;
}

static inline __attribute__((always_inline)) void *leave(struct _reent *state, void *block,
                                                         size_t bytes)
{
    if (--allocator_depth == 0 && (block || bytes > 0))
        rts_hook_allocate(block, bytes);
    __malloc_unlock(state);
    return block;
}

void *__wrap__malloc_r(struct _reent *state, size_t bytes)
{
    enter(state);
    return leave(state, __real__malloc_r(state, bytes), bytes);
}

void *__wrap__calloc_r(struct _reent *state, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX;
    enter(state);
    return leave(state, __real__calloc_r(state, count, size), bytes);
}

void *__wrap__memalign_r(struct _reent *state, size_t alignment, size_t bytes)
{
    enter(state);
    return leave(state, __real__memalign_r(state, alignment, bytes), bytes);
}

void *__wrap__realloc_r(struct _reent *state, void *old, size_t bytes)
{
    enter(state);
    void *block = __real__realloc_r(state, old, bytes);
    if (allocator_depth == 1 && (block || bytes == 0))
        rts_hook_free(old);
    return leave(state, block, bytes);
}

/* Reported first: a double free may not come back. */
void __wrap__free_r(struct _reent *state, void *block)
{
    enter(state);
    if (allocator_depth == 1)
        rts_hook_free(block);
    __real__free_r(state, block);
    leave(state, NULL, 0);
}
