#include "host/store/statement.h"

enum {
    COMPRESSION_LEVEL = 1,
    /* Real times jitter, so matches are short: looking for them all takes twice as long, and saves
     * an eighth. */
    SHORTEST_MATCH = 7,
    MATCH_TABLE_BITS = 9,
    /* No blob comes near it: a larger size is damage. */
    MAX_PLAIN_BYTES = 1 << 30,
};

void store_fail(struct store *store)
{
    if (store->failure)
        return;
    GError **error = &store->failure;
    const char *cause = sqlite3_errmsg(store->connection);
    switch (sqlite3_errcode(store->connection)) {
    case SQLITE_NOTADB:
        (void)FAIL(error, "%s is not an rtscope database; choose another file with --db",
                   store->path);
        break;
    case SQLITE_CORRUPT:
        store_fail_as_damaged(store);
        break;
    case SQLITE_FULL:
    case SQLITE_IOERR:
        (void)FAIL(error,
                   "cannot write to %s: %s; free some disk space or use --db elsewhere "
                   "(earlier runs are whole)",
                   store->path, cause);
        break;
    case SQLITE_BUSY:
        (void)FAIL(error, "%s is locked by another program; close that and try again", store->path);
        break;
    default:
        (void)FAIL(error,
                   "cannot use %s: %s; check the file and its folder's permissions, or "
                   "choose another with --db",
                   store->path, cause);
    }
}

void store_fail_as_damaged(struct store *store)
{
    if (!store->failure)
        (void)FAIL(&store->failure,
                   "%s is damaged; restore a copy, or record into another file "
                   "with --db",
                   store->path);
}

bool store_check(const struct store *store, GError **error)
{
    if (store->failure)
        g_propagate_error(error, g_error_copy(store->failure));
    return !store->failure;
}

void store_script(struct store *store, const char *sql)
{
    if (!store->failure && sqlite3_exec(store->connection, sql, NULL, NULL, NULL) != SQLITE_OK)
        store_fail(store);
}

void statement_bind(sqlite3_stmt *statement, const struct value *values, size_t count)
{
    for (int i = 1; i <= (int)count; i++) {
        const struct value *value = &values[i - 1];
        if (value->type == VALUE_INTEGER)
            sqlite3_bind_int64(statement, i, value->integer);
        else if (value->type == VALUE_REAL)
            sqlite3_bind_double(statement, i, value->real);
        else if (value->type == VALUE_TEXT)
            sqlite3_bind_text(statement, i, value->text, -1, SQLITE_STATIC);
        else if (value->type == VALUE_BLOB)
            sqlite3_bind_blob64(statement, i, value->bytes, value->size, SQLITE_STATIC);
        else
            sqlite3_bind_null(statement, i);
    }
}

sqlite3_stmt *statement_start(struct store *store, const char *sql, const struct value *values,
                              size_t count)
{
    if (store->failure)
        return NULL;
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, sql);
    if (!statement) {
        if (sqlite3_prepare_v2(store->connection, sql, -1, &statement, NULL) != SQLITE_OK) {
            store_fail(store);
            return NULL;
        }
        g_hash_table_insert(store->statements, (void *)sql, statement);
    }
    sqlite3_reset(statement);
    statement_bind(statement, values, count);
    return statement;
}

bool statement_step(struct store *store, sqlite3_stmt *statement)
{
    if (store->failure)
        return false;
    int status = sqlite3_step(statement);
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        store_fail(store);
    return status == SQLITE_ROW;
}

int64_t statement_number(struct store *store, sqlite3_stmt *statement)
{
    bool is_found =
        statement_step(store, statement) && sqlite3_column_type(statement, 0) != SQLITE_NULL;
    int64_t number = is_found ? sqlite3_column_int64(statement, 0) : -1;
    sqlite3_reset(statement);
    return number;
}

struct value statement_value(sqlite3_stmt *statement, int column)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_INTEGER:
        return INTEGER(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return REAL(sqlite3_column_double(statement, column));
    case SQLITE_TEXT:
        return text_value((const char *)sqlite3_column_text(statement, column));
    case SQLITE_BLOB:
        return BLOB(sqlite3_column_blob(statement, column),
                    (size_t)sqlite3_column_bytes(statement, column));
    default:
        return NULL_VALUE;
    }
}

struct value store_compress(struct store *store, const GByteArray *plain, GByteArray *out)
{
    if (!store->compressor) {
        store->compressor = ZSTD_createCCtx();
        ZSTD_CCtx_setParameter(store->compressor, ZSTD_c_compressionLevel, COMPRESSION_LEVEL);
        ZSTD_CCtx_setParameter(store->compressor, ZSTD_c_minMatch, SHORTEST_MATCH);
        ZSTD_CCtx_setParameter(store->compressor, ZSTD_c_hashLog, MATCH_TABLE_BITS);
        ZSTD_CCtx_setParameter(store->compressor, ZSTD_c_checksumFlag, true);
    }
    g_byte_array_set_size(out, (guint)ZSTD_compressBound(plain->len));
    size_t size = ZSTD_compress2(store->compressor, out->data, out->len, plain->data, plain->len);
    if (ZSTD_isError(size) && !store->failure)
        (void)FAIL(&store->failure, "cannot compress events: %s; free some memory",
                   ZSTD_getErrorName(size));
    return BLOB(out->data, size);
}

bool store_decompress(struct store *store, struct value packed, GByteArray *out)
{
    if (!store->decompressor)
        store->decompressor = ZSTD_createDCtx();
    unsigned long long size = packed.type == VALUE_BLOB
                                  ? ZSTD_getFrameContentSize(packed.bytes, packed.size)
                                  : ULLONG_MAX;
    if (size <= MAX_PLAIN_BYTES) {
        g_byte_array_set_size(out, (guint)size);
        if (ZSTD_decompressDCtx(store->decompressor, out->data, size, packed.bytes, packed.size) ==
            size)
            return true;
    }
    g_byte_array_set_size(out, 0);
    store_fail_as_damaged(store);
    return false;
}
