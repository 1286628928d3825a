#include "host/daemon/heap_sites.h"

#include "host/store/memory.h"

enum {
    /* Past this they get new numbers, and the reports join them by their text. */
    MAX_KNOWN_STACKS = 30000,
};

struct heap_sites {
    struct code *code;
    GRegex *allocator;
    /* From a routine's index to 1, or to 2 if it is the allocator's. */
    GHashTable *kinds;
    /* From GBytes of routines' indices, with one more for a cut. */
    GHashTable *numbers;
    uint32_t last_number;
};

struct heap_sites *heap_sites_new(struct code *code)
{
    store_add_heap_stack(code->store, code->run, START_UP_STACK, ROUTINE_START_UP, "(start-up)");
    struct heap_sites *sites = g_new(struct heap_sites, 1);
    *sites = (struct heap_sites){
        code,
        g_regex_new(
            "^(rts_.*|operator (new|delete).*|pvPort(Malloc|Calloc)|vPortFree|(__wrap_)?_?"
            "([mcv]alloc|pvalloc|realloc(f|array)?|c?free|(posix_)?memalign|aligned_alloc)(_r)?)$",
            0, 0, NULL),
        g_hash_table_new(NULL, NULL),
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
        START_UP_STACK};
    return sites;
}

void heap_sites_free(struct heap_sites *sites)
{
    g_regex_unref(sites->allocator);
    g_hash_table_unref(sites->kinds);
    g_hash_table_unref(sites->numbers);
    g_free(sites);
}

static bool is_allocator(struct heap_sites *sites, uint32_t routine)
{
    void *kind = g_hash_table_lookup(sites->kinds, GUINT_TO_POINTER(routine));
    if (!kind) {
        kind = GINT_TO_POINTER(
            1 + g_regex_match(sites->allocator, code_routine(sites->code, routine)->name, 0, NULL));
        g_hash_table_insert(sites->kinds, GUINT_TO_POINTER(routine), kind);
    }
    return GPOINTER_TO_INT(kind) == 2;
}

static void store_stack(struct heap_sites *sites, const uint32_t *routines, size_t count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = count; i-- > 0;)
        g_string_append_printf(
            text, "%s%s",
            routines[i] == NO_ROUTINE ? "..." : code_routine(sites->code, routines[i])->name,
            i ? " > " : "");
    store_add_heap_stack(sites->code->store, sites->code->run, sites->last_number,
                         routines[0] == NO_ROUTINE ? ROUTINE_UNKNOWN
                                                   : code_store(sites->code, routines[0]),
                         text->str);
}

uint32_t heap_sites_find(struct heap_sites *sites, const struct backtrace *backtrace)
{
    uint32_t routines[MAX_BACKTRACE_FRAMES + 1];
    size_t count = 0;
    for (unsigned i = 0; i < backtrace->count; i++)
        if (count > 0 || !is_allocator(sites, backtrace->frames[i].routine))
            routines[count++] = backtrace->frames[i].routine;
    if (backtrace->is_cut || count == 0)
        routines[count++] = NO_ROUTINE;
    g_autoptr(GBytes) key = g_bytes_new(routines, count * sizeof routines[0]);
    void *number = g_hash_table_lookup(sites->numbers, key);
    if (number)
        return GPOINTER_TO_UINT(number);
    if (g_hash_table_size(sites->numbers) == MAX_KNOWN_STACKS)
        g_hash_table_remove_all(sites->numbers);
    g_hash_table_insert(sites->numbers, g_steal_pointer(&key),
                        GUINT_TO_POINTER(++sites->last_number));
    store_stack(sites, routines, count);
    return sites->last_number;
}
