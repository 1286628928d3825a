/* Uses the heap and the stacks, and prints what it knows of that. */
#include <stdlib.h>

/* After the other, or their declarations disagree. */
#include <malloc.h>

#include <new>

#include "../scenario.h"

#ifndef STEPS
#define STEPS 5000
#endif

namespace
{

enum {
    SITES = 7,
    SLOTS = 64,
};

struct alignas(64) line {
    char bytes[192];
};

struct slot {
    void *block;
    unsigned site, bytes;
};

/* Shared, so that most blocks are freed by another thread. */
slot slots[SLOTS];
reef_mutex guard;
unsigned allocs[SITES], frees[SITES], live_bytes[SITES];
void *volatile kept;

} // namespace

/* At -O2 the first three end in a jump to the allocator. */
extern "C" {
WHOLE static void *by_malloc(unsigned bytes)
{
    return malloc(bytes);
}

WHOLE static void *by_calloc(unsigned bytes)
{
    return calloc(bytes / 4, 4);
}

WHOLE static void *by_new(unsigned bytes)
{
    return new char[bytes];
}

WHOLE static void *by_memalign(unsigned bytes)
{
    return kept = memalign(256, bytes);
}

WHOLE static void *by_aligned_alloc(unsigned bytes)
{
    return aligned_alloc(4, bytes);
}

WHOLE static void *by_aligned_new(void)
{
    return new line;
}

WHOLE static void *by_realloc(void *old, unsigned bytes)
{
    return realloc(old, bytes);
}

WHOLE static void release(const slot *old)
{
    if (old->site == 2)
        delete[] static_cast<char *>(old->block);
    else if (old->site == 5)
        delete static_cast<line *>(old->block);
    else
        free(old->block);
}

WHOLE static void replace(slot *place, unsigned site, unsigned bytes)
{
    reef_mutex_lock(&guard);
    slot old = *place;
    *place = slot{};
    reef_mutex_unlock(&guard);
    bool grows = site == 6 && old.site != 2 && old.site != 5;
    if (!grows)
        release(&old);
    slot fresh = {nullptr, site, site == 5 ? sizeof(line) : bytes};
    fresh.block = site == 0   ? by_malloc(bytes)
                  : site == 1 ? by_calloc(bytes)
                  : site == 2 ? by_new(bytes)
                  : site == 3 ? by_memalign(bytes)
                  : site == 4 ? by_aligned_alloc(bytes)
                  : site == 5 ? by_aligned_new()
                              : by_realloc(grows ? old.block : nullptr, bytes);
    reef_mutex_lock(&guard);
    frees[old.site] += old.block != nullptr;
    live_bytes[old.site] -= old.bytes;
    allocs[site]++;
    live_bytes[site] += fresh.bytes;
    /* What another thread has put there meanwhile leaks. */
    *place = fresh;
    reef_mutex_unlock(&guard);
}

WHOLE static void churn(void *number)
{
    uint32_t random = reinterpret_cast<uintptr_t>(number) + 1;
    for (unsigned step = 0; step < STEPS; step++) {
        random = random * 1664525 + 1013904223;
        replace(&slots[(random >> 8) % SLOTS], (random >> 16) % SITES, 4 * (1 + (random >> 24)));
    }
}

SCENARIO_FUNCTION(random_heap)
{
    reef_mutex_init(&guard, "guard", true);
    run_threads(churn, 4, true);
    for (unsigned site = 0; site < SITES; site++)
        printf("%u %u %u\n", allocs[site], frees[site], live_bytes[site]);
}

WHOLE static void free_twice(void)
{
    kept = by_calloc(48);
    void *volatile block = kept;
    free(block);
    free(block); // NOLINT(clang-analyzer-unix.Malloc)
    abort();
}

SCENARIO_FUNCTION(peak_and_faults)
{
    void *large = by_malloc(1000000);
    by_new(5000);
    sleep_ns(10 * NS_PER_MS);
    free(large);
    by_memalign(300);
    by_realloc(nullptr, 1 << 30);
    sleep_ns(10 * NS_PER_MS);
    free_twice();
}

/* On virt, stacks end at a multiple of a megabyte. */
RTS_NO_PROBE static inline uintptr_t stack_top(uintptr_t inside)
{
#if __ARM_ARCH_PROFILE == 'M'
    __asm__("mrs %0, psplim" : "=r"(inside));
    return inside + REEF_DEFAULT_STACK_BYTES;
#else
    return (inside | ((1 << 20) - 1)) + 1;
#endif
}

/* Gives the depth that it reaches. */
WHOLE static unsigned use_stack(unsigned bytes)
{
    volatile char used[bytes];
    used[0] = 1;
    auto lowest = reinterpret_cast<uintptr_t>(&used[0]);
    return stack_top(lowest) - lowest;
}

/* No interrupt adds to the deepest point. */
WHOLE static void reach_down(void *bytes)
{
    unsigned previous = reef_irq_mask();
    unsigned reached = use_stack(reinterpret_cast<uintptr_t>(bytes));
    reef_irq_restore(previous);
    printf("%u\n", reached);
}

WHOLE static void reach_down_and_stay(void *bytes)
{
    reach_down(bytes);
    sleep_ns(1000 * NS_PER_MS);
}

WHOLE static void fill_a_frame(void *unused)
{
    (void)unused;
    volatile char used[3000];
    used[0] = used[sizeof used - 1] = 1;
}

SCENARIO_FUNCTION(stacks)
{
    reef_thread_join(reef_thread_start("gone", reach_down, reinterpret_cast<void *>(5000), 20, 1));
    reef_thread_start("tight", reach_down_and_stay, reinterpret_cast<void *>(15000), 20, 1);
    reef_thread_join(reef_thread_start("fixed", fill_a_frame, nullptr, 20, 1));
    reef_timer_start("device", NS_PER_MS, fill_a_frame, nullptr);
    sleep_ns(200 * NS_PER_MS);
}
}

SCENARIO_MAIN
