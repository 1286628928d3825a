/* Making rows, for the files of this folder. */
#ifndef STORE_ROWS_H
#define STORE_ROWS_H

#include "host/store/queries.h"
#include "host/store/statement.h"

/* NULL if SQLite refuses it. `rest` is as for sqlite3_prepare. */
struct rows *rows_prepare(struct store *store, const char *sql, const char **rest);

#endif
