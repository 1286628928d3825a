#include "table.h"

#include "lock.h"

enum {
    WINDOWS = 2 * RTS_TABLE_ROWS,
    SHORT_OF_ROWS = RTS_TABLE_ROWS / 2,
};

struct rts_row rts_rows[RTS_TABLE_ROWS];

static struct rts_row *buckets[WINDOWS + RTS_WINDOW_BUCKETS];
static _Atomic unsigned row_count;
static struct rts_row *exited_threads;
/* Only for a new row. */
static struct rts_lock table_lock;

unsigned rts_table_count(void)
{
    return atomic_load_explicit(&row_count, memory_order_acquire);
}

void rts_table_clear(void)
{
#pragma GCC unroll 8
    for (unsigned i = 0; i < sizeof buckets / sizeof buckets[0]; i++)
        buckets[i] = rts_rows;
    exited_threads = NULL;
    row_count = 1;
}

void rts_table_start_row(struct rts_row *row, enum rts_row_kind kind)
{
    uint32_t hash = (uint32_t)(uintptr_t)row / sizeof *row * 2654435761U;
    row->window = buckets + ((uint64_t)hash * WINDOWS >> 32);
    row->owner = row->function = NULL;
    row->total = row->self = row->max = 0;
    row->min = kind == RTS_ROW_EDGE ? INT64_MAX : 0;
    row->sent = 0;
    row->kind = kind;
}

static struct rts_row *add(struct rts_row *owner, uint32_t word, enum rts_row_kind kind,
                           struct rts_row *function)
{
    if (row_count == RTS_TABLE_ROWS)
        return NULL;
    rts_port_mask_t unmasked = rts_lock(&table_lock);
    struct rts_row *row = row_count < RTS_TABLE_ROWS ? &rts_rows[row_count] : NULL;
    if (row) {
        rts_table_start_row(row, kind);
        row->owner = owner;
        row->word = word;
        row->function = function;
        if (owner) {
            row->next = *rts_table_bucket(owner, word);
            __atomic_store_n(rts_table_bucket(owner, word), row, __ATOMIC_RELEASE);
        }
        atomic_store_explicit(&row_count, row_count + 1, memory_order_release);
    }
    rts_unlock(&table_lock, unmasked);
    return row;
}

struct rts_row *rts_table_find(struct rts_row *owner, uint32_t word, enum rts_row_kind kind,
                               struct rts_row *function)
{
    for (struct rts_row *row = *rts_table_bucket(owner, word); row != rts_rows; row = row->next)
        if (row->owner == owner && row->word == word && row->kind == kind)
            return row;
    return kind == RTS_ROW_EDGE && !function ? NULL : add(owner, word, kind, function);
}

struct rts_row *rts_table_add_thread(uint32_t id)
{
    rts_port_mask_t unmasked = rts_lock(&table_lock);
    struct rts_row *thread = row_count > SHORT_OF_ROWS ? exited_threads : NULL;
    if (thread) {
        exited_threads = thread->next;
        thread->word = RTS_MANY_THREADS;
    }
    rts_unlock(&table_lock, unmasked);
    return thread ? thread : add(NULL, id, RTS_ROW_THREAD, NULL);
}

void rts_table_retire_thread(struct rts_row *thread)
{
    rts_port_mask_t unmasked = rts_lock(&table_lock);
    thread->next = exited_threads;
    exited_threads = thread;
    rts_unlock(&table_lock, unmasked);
}
