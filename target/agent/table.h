/* The rows of totals mode. Each belongs to one context, a thread or one core's interrupt, and only
 * that context writes it, so adding up needs no lock. Times are in ticks with
 * RTS_COST_FRACTION_BITS of fraction. */
#ifndef RTS_TABLE_H
#define RTS_TABLE_H

#include "ring.h"

enum rts_row_kind {
    RTS_ROW_EDGE,
    RTS_ROW_FUNCTION,
    RTS_ROW_THREAD,
    RTS_ROW_IRQ,
    /* In whole ticks: `calls` are jobs, `min` the misses, and `total` the last record that was
     * kept. */
    RTS_ROW_JOBS,
    /* These two are contexts outside the table. */
    RTS_ROW_IDLE,
    RTS_ROW_AGENT,
};

enum {
    /* An owner's rows are found among this many buckets, by the low bits of the function's number.
     */
    RTS_WINDOW_BUCKETS = RTS_TABLE_ROWS < 1024 ? 64 : 1024,
};

/* In place of a function's word, for calls that began before the table. */
#define RTS_UNKNOWN_WORD 0xfffffffeU

struct rts_row {
    /* The key. An edge: its caller, and the callee's word. A function: its context, and its word
     * less 1. An interrupt: its core's idle, and its number. Jobs: their thread, and 2. */
    struct rts_row *owner;
    uint32_t word;
    /* Of an edge, the callee. */
    struct rts_row *function;
    struct rts_row **window;
    /* Of a context, its CPU time when it last stopped. */
    int64_t total;
    union {
        struct {
            uint64_t calls;
            int64_t min, max;
        };
        struct {
            /* A context stands for the caller at a root, and then this is ignored. */
            int64_t self;
            /* NULL once its calls have ended. */
            struct rts_shadow *shadow;
            uint32_t migrations;
            /* It grows before the context runs, so a reader on another core can tell. */
            _Atomic uint32_t switches;
            uint8_t core;
            bool is_quiet;
        };
    };
    struct rts_row *next;
    /* A digest of what was last sent. */
    uint32_t sent;
    enum rts_row_kind kind;
};

/* Row 0 is none: it fills the empty buckets. */
extern struct rts_row rts_rows[RTS_TABLE_ROWS];

unsigned rts_table_count(void);

/* Caller: no core is summing. */
void rts_table_clear(void);

/* NULL if the table is full. Caller: has interrupts masked, as for the next. */
struct rts_row *rts_table_find(struct rts_row *owner, uint32_t word, enum rts_row_kind kind,
                               struct rts_row *function);

/* When rows run short, a new thread takes over those of one that has exited. */
struct rts_row *rts_table_add_thread(uint32_t id);
void rts_table_retire_thread(struct rts_row *thread);

/* For a context outside the table. */
void rts_table_start_row(struct rts_row *row, enum rts_row_kind kind);

RTS_INLINE struct rts_row **rts_table_bucket(const struct rts_row *owner, uint32_t word)
{
    return &owner->window[(word >> RTS_CODE_SHIFT) % RTS_WINDOW_BUCKETS];
}

#endif
