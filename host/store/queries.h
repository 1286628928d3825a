/* The questions that reports ask of the store. */
#ifndef STORE_QUERIES_H
#define STORE_QUERIES_H

#include "host/profile/paths.h"
#include "host/store/store.h"
#include "host/store/value.h"

enum grouping {
    BY_NOTHING,
    BY_THREAD,
    BY_CORE,
    BY_LIBRARY,
    BY_FILE,
    BY_LINE,
    BY_EDGE,
    BY_STACK,
    GROUPINGS,
};

struct filter {
    /* A name, which may be an interrupt's, or an id; or NULL. */
    const char *thread;
    /* Or -1. */
    int core;
    /* A pattern, or NULL. */
    const char *function;
    enum grouping by;
    /* A column, or NULL for the report's own order. */
    const char *sort;
    /* The window, for what is not added up by playing it. */
    int64_t from_ns, to_ns;
    /* Unless 0, there is a row for each interval of the window. */
    int64_t interval_ns;
    /* The report's rows each know their core, even in totals mode. */
    bool is_of_cores;
};

#define NO_FILTER ((struct filter){.core = -1, .to_ns = INT64_MAX})

/* Refuses a thread, a core or a function that the run does not have. */
bool store_check_filter(struct store *store, const struct run *run, const struct filter *filter,
                        GError **error);

/* A table's heading leaves out the unit, so `self` means self_ns. */
bool find_sort_column(const char *const *names, size_t count, const char *wanted, size_t *index,
                      GError **error);

/* Rows, read one at a time. */
struct rows {
    struct store *store;
    struct sqlite3_stmt *statement;
    size_t column_count;
    const char **names;
    /* The current row, valid until the next. */
    struct value *values;
    GError *failure;
};

/* False after the last row or an error; rows_check tells which. */
bool rows_next(struct rows *rows);
bool rows_check(const struct rows *rows, GError **error);
bool rows_has(const struct rows *rows, const char *name);
/* Caller: names a column that the rows have. */
struct value rows_get(const struct rows *rows, const char *name);
void rows_free(struct rows *rows);
typedef struct rows Rows;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_free)

/* The filter must outlive the rows. */
typedef struct rows *query_function(struct store *store, const struct run *run,
                                    const struct filter *filter, GError **error);
query_function query_functions, query_threads, query_load, query_edges, query_runs,
    query_last_states, query_counters;

/* One row: the switches, interrupts and calls so far. */
query_function query_activity;

/* In the whole run, whatever the window. */
bool store_has_calls(struct store *store, const struct run *run);

/* One statement of the user's, which may only read. */
struct rows *query_sql(struct store *store, const char *sql, GError **error);

/* The call paths of all that the filter's thread allows. The first level below the root has a node
 * for each name of a thread or interrupt, whose function is an index into `root_names`.
 * Totals have no paths, so each function's edges are there once. */
void query_paths(struct store *store, const struct run *run, const struct filter *filter,
                 struct path_tree *tree, GPtrArray *root_names);

/* The same with no paths: each function stands below its thread, with its self time as the total.
 */
void query_own_times(struct store *store, const struct run *run, const struct filter *filter,
                     struct path_tree *tree, GPtrArray *root_names);

/* A set of int64_t. */
GHashTable *query_chosen_contexts(struct store *store, const struct run *run,
                                  const struct filter *filter);

char *query_function_name(struct store *store, const struct run *run, uint32_t function);

#endif
