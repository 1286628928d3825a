#include "host/profile/heap.h"

#include "host/profile/sums.h"

struct block {
    struct heap_site *site;
    uint32_t bytes, gaps;
};

static guint hash_site(const void *pointer)
{
    const struct heap_site *site = pointer;
    return hash_of_pair((uint64_t)site->stack << 32 | site->thread);
}

static gboolean is_same_site(const void *first, const void *second)
{
    const struct heap_site *a = first;
    const struct heap_site *b = second;
    return a->stack == b->stack && a->thread == b->thread;
}

struct heap *heap_new(void)
{
    struct heap *heap = g_new0(struct heap, 1);
    heap->blocks = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    heap->sites = g_hash_table_new_full(hash_site, is_same_site, g_free, NULL);
    return heap;
}

void heap_free(struct heap *heap)
{
    g_hash_table_unref(heap->blocks);
    g_hash_table_unref(heap->sites);
    g_free(heap);
}

/* So a new peak costs nothing: each site notes its share only when it next changes. */
static struct heap_site *prepare_change(const struct heap *heap, struct heap_site *site)
{
    if (site->peak_number != heap->peak_number)
        site->bytes_at_peak = site->live_bytes;
    site->peak_number = heap->peak_number;
    site->has_changed = true;
    return site;
}

static struct heap_site *site_for(struct heap *heap, uint32_t stack, uint32_t thread)
{
    struct heap_site key = {stack, thread, .allocs = 0};
    struct heap_site *site = g_hash_table_lookup(heap->sites, &key);
    if (!site)
        g_hash_table_add(heap->sites, site = g_memdup2(&key, sizeof key));
    return prepare_change(heap, site);
}

int64_t heap_release(struct heap *heap, uint32_t block)
{
    g_autofree struct block *held = NULL;
    if (!g_hash_table_steal_extended(heap->blocks, GUINT_TO_POINTER(block), NULL, (void **)&held))
        return 0;
    struct heap_site *site = prepare_change(heap, held->site);
    int64_t live_bytes = held->gaps == heap->gaps ? held->bytes : 0;
    site->frees++;
    site->blocks--;
    site->uncertain_bytes -= held->bytes - live_bytes;
    site->live_bytes -= live_bytes;
    heap->live_bytes -= live_bytes;
    return -live_bytes;
}

int64_t heap_allocate(struct heap *heap, uint32_t stack, uint32_t thread, uint32_t block,
                      uint32_t bytes, int64_t now_ns)
{
    struct heap_site *site = site_for(heap, stack, thread);
    site->failed += block == 0;
    if (block == 0)
        return 0;
    /* One that is still there was freed in a gap. */
    int64_t change = heap_release(heap, block) + bytes;
    struct block held = {site, bytes, heap->gaps};
    g_hash_table_insert(heap->blocks, GUINT_TO_POINTER(block), g_memdup2(&held, sizeof held));
    site->allocs++;
    site->blocks++;
    site->allocated_bytes += bytes;
    site->live_bytes += bytes;
    heap->live_bytes += bytes;
    if (heap->live_bytes > heap->peak_bytes) {
        heap->peak_bytes = heap->live_bytes;
        heap->peak_ns = now_ns;
        heap->peak_number++;
    }
    return change;
}

bool heap_is_double_free(const struct heap *heap, uint32_t block)
{
    return heap->gaps == 0 && !g_hash_table_contains(heap->blocks, GUINT_TO_POINTER(block));
}

void heap_add_double_free(struct heap *heap, uint32_t stack, uint32_t thread)
{
    site_for(heap, stack, thread)->double_frees++;
}

void heap_add_gap(struct heap *heap)
{
    GHashTableIter sites;
    g_hash_table_iter_init(&sites, heap->sites);
    for (void *item; heap->live_bytes > 0 && g_hash_table_iter_next(&sites, &item, NULL);) {
        struct heap_site *site = item;
        if (site->live_bytes == 0)
            continue;
        prepare_change(heap, site)->uncertain_bytes += site->live_bytes;
        heap->live_bytes -= site->live_bytes;
        site->live_bytes = 0;
    }
    heap->gaps++;
}

void heap_hand_over(struct heap *heap, GFunc take, void *argument)
{
    GHashTableIter sites;
    g_hash_table_iter_init(&sites, heap->sites);
    for (void *item; g_hash_table_iter_next(&sites, &item, NULL);) {
        struct heap_site *site = item;
        if (site->has_changed)
            take(site, argument);
        site->allocs = site->frees = site->allocated_bytes = site->failed = site->double_frees = 0;
        site->has_changed = false;
        if (site->blocks == 0)
            g_hash_table_iter_remove(&sites);
    }
}
