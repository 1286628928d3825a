/* A model of each core's first caches: least recently used, allocating on a write, and a write
 * takes the line from all other cores. */
#include "host/emulate/plugin/tracer.h"

enum {
    MAX_CONTENDED_LINES = 1 << 20,
};

struct contention {
    uint64_t invalidations;
    /* A bit for each word that was written then, or missed afterwards; and for each core. */
    uint64_t words, cores;
};

/* For each core its sets; in each the lines plus one, the latest first. */
static uint32_t *data_lines, *code_lines;
static GHashTable *contended;

void caches_start(void)
{
    size_t count = (size_t)tracer.core_count * tracer.plan.cache_sets * tracer.plan.cache_ways;
    data_lines = g_new0(uint32_t, count);
    code_lines = g_new0(uint32_t, count);
    contended = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

static uint32_t *set_of(uint32_t *lines, unsigned core, uint32_t line)
{
    return lines + ((size_t)core * tracer.plan.cache_sets + line % tracer.plan.cache_sets) *
                       tracer.plan.cache_ways;
}

static uint32_t way_of(const uint32_t *set, uint32_t line)
{
    uint32_t way = 0;
    while (way < tracer.plan.cache_ways && set[way] != line + 1)
        way++;
    return way;
}

static void put_first(uint32_t *set, uint32_t way, uint32_t line)
{
    memmove(set + 1, set, MIN(way, tracer.plan.cache_ways - 1) * sizeof *set);
    set[0] = line + 1;
}

void caches_fetch(unsigned core, uint32_t address, uint32_t end)
{
    for (uint32_t line = address / tracer.plan.line_bytes;
         end > address && line <= (end - 1) / tracer.plan.line_bytes; line++) {
        uint32_t *set = set_of(code_lines, core, line);
        uint32_t way = way_of(set, line);
        tracer.counts[COUNT_CODE_MISSES] += way == tracer.plan.cache_ways;
        put_first(set, way, line);
    }
}

static void note_use(struct contention *contention, unsigned core, uint64_t address)
{
    contention->words |= UINT64_C(1) << address % tracer.plan.line_bytes / 4;
    contention->cores |= UINT64_C(1) << core;
}

static void take_from_others(unsigned core, uint32_t line, uint64_t address)
{
    for (unsigned other = 0; other < tracer.core_count; other++) {
        uint32_t *set = set_of(data_lines, other, line);
        uint32_t way = other == core ? tracer.plan.cache_ways : way_of(set, line);
        if (way == tracer.plan.cache_ways)
            continue;
        memmove(set + way, set + way + 1, (tracer.plan.cache_ways - 1 - way) * sizeof *set);
        set[tracer.plan.cache_ways - 1] = 0;
        struct contention *contention = g_hash_table_lookup(contended, GUINT_TO_POINTER(line));
        if (!contention && g_hash_table_size(contended) == MAX_CONTENDED_LINES)
            continue;
        if (!contention)
            g_hash_table_insert(contended, GUINT_TO_POINTER(line),
                                contention = g_new0(struct contention, 1));
        contention->invalidations++;
        contention->cores |= UINT64_C(1) << other;
        note_use(contention, core, address);
    }
}

void caches_on_access(unsigned core, uint32_t access, uint64_t address, void *unused)
{
    (void)unused;
    uint32_t line = (uint32_t)address / tracer.plan.line_bytes;
    uint32_t *set = set_of(data_lines, core % tracer.core_count, line);
    uint32_t way = way_of(set, line);
    if (way == tracer.plan.cache_ways) {
        if (plugin_access_is_device(access, address))
            return;
        tracer.counts[COUNT_DATA_MISSES]++;
        struct contention *contention = g_hash_table_lookup(contended, GUINT_TO_POINTER(line));
        if (contention)
            note_use(contention, core, address);
    }
    put_first(set, way, line);
    if (qemu_plugin_mem_is_store(access))
        take_from_others(core, line, address);
}

void caches_send(void)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, contended);
    for (void *line, *item; g_hash_table_iter_next(&all, &line, &item);) {
        const struct contention *contention = item;
        OUTPUT_NOTICE(LINE_SUM, (uint64_t)GPOINTER_TO_UINT(line) * tracer.plan.line_bytes,
                      contention->invalidations, contention->words, contention->cores);
    }
}

void caches_forget(void)
{
    g_hash_table_remove_all(contended);
}
