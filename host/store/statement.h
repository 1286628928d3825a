/* The connection and its statements, for the files of this folder. */
#ifndef STORE_STATEMENT_H
#define STORE_STATEMENT_H

#include <sqlite3.h>
#include <zstd.h>

#include "host/store/store.h"
#include "host/store/value.h"

struct store {
    sqlite3 *connection;
    char *path;
    /* Holds the writer's lock, or is -1. */
    int lock;
    GError *failure;
    /* Prepared once, by the address of their SQL. */
    GHashTable *statements;
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;
    /* The temporary tables of sums.sql hide the stored ones. */
    bool has_window;
};

extern const char runs_sql[], notes_sql[], executions_sql[], sums_sql[];

/* Notes the connection's last error as the store's failure, or that stored bytes make no sense. */
void store_fail(struct store *store);
void store_fail_as_damaged(struct store *store);

void store_script(struct store *store, const char *sql);

#define VALUES(...) \
    (const struct value[]){__VA_ARGS__}, G_N_ELEMENTS(((const struct value[]){__VA_ARGS__}))

void statement_bind(sqlite3_stmt *statement, const struct value *values, size_t count);
/* `sql` is a constant. The values must last until the last step. NULL after a failure. */
sqlite3_stmt *statement_start(struct store *store, const char *sql, const struct value *values,
                              size_t count);
/* False after the last row. Leaving earlier needs sqlite3_reset. */
bool statement_step(struct store *store, sqlite3_stmt *statement);
/* The first column of the first row; -1 if there is none, or it is null. */
int64_t statement_number(struct store *store, sqlite3_stmt *statement);
struct value statement_value(sqlite3_stmt *statement, int column);

#define QUERY(store, sql, ...) statement_start(store, sql, VALUES(__VA_ARGS__))
#define EXECUTE(store, sql, ...) statement_step(store, QUERY(store, sql, __VA_ARGS__))

/* Both replace what `out` holds. */
struct value store_compress(struct store *store, const GByteArray *plain, GByteArray *out);
bool store_decompress(struct store *store, struct value packed, GByteArray *out);

/* Makes the temporary tables of a window. */
void store_hide_sums(struct store *store);

/* sql_functions.c and event_tables.c */
void store_add_sql_functions(struct store *store);
void store_add_event_tables(struct store *store);

/* samples.c: routines_of(blob) is a stored stack as a JSON array, the outermost first. */
void sample_stack_function(sqlite3_context *context, int count, sqlite3_value **values);

#endif
