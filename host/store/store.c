/* Opening the file, and its transactions. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "host/store/statement.h"

/* "RTSC" */
#define APPLICATION_ID 1381258051
#define FORMAT_VERSION 1

enum {
    BUSY_MS = 5000,
};

static int64_t ask_number(struct store *store, const char *sql)
{
    return statement_number(store, statement_start(store, sql, NULL, 0));
}

static bool connect_to_file(struct store *store, enum store_access access, GError **error)
{
    if (access == STORE_READ && !g_file_test(store->path, G_FILE_TEST_EXISTS))
        return FAIL(error, "there is no database %s; record a run first, or name it with --db",
                    store->path);
    if (access == STORE_WRITE) {
        store->lock = open(store->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
        if (store->lock < 0)
            return FAIL(error, "cannot write to %s: %s; choose another file with --db", store->path,
                        g_strerror(errno));
        if (flock(store->lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
            return FAIL(error,
                        "another rtscope is recording into %s; wait for it, or choose "
                        "another file with --db",
                        store->path);
    }
    /* With a folder, so that SQLite takes no name for a URI or for memory. A reader that may write
     * can tidy the log away after a crash; one that may not still gets to read. */
    g_autofree char *path = g_path_is_absolute(store->path) ? g_strdup(store->path)
                                                            : g_strconcat("./", store->path, NULL);
    if (sqlite3_open_v2(path, &store->connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        store_fail(store);
    sqlite3_busy_timeout(store->connection, BUSY_MS);
    return store_check(store, error);
}

/* In one transaction, so that a reader finds the file empty or whole. */
static void create_schema(struct store *store)
{
    store_script(store, "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL;"
                        "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;"
                        "PRAGMA application_id = " G_STRINGIFY(
                            APPLICATION_ID) ";"
                                            "PRAGMA user_version = " G_STRINGIFY(FORMAT_VERSION));
    store_script(store, runs_sql);
    store_script(store, notes_sql);
    store_script(store, executions_sql);
    store_script(store, sums_sql);
    store_script(store, "COMMIT");
}

static bool check_format(struct store *store, enum store_access access, GError **error)
{
    if (access == STORE_READ)
        store_script(store, "BEGIN");
    int64_t application = ask_number(store, "PRAGMA application_id");
    int64_t version = ask_number(store, "PRAGMA user_version");
    bool is_empty = application == 0 && version == 0 &&
                    ask_number(store, "SELECT count(*) FROM sqlite_schema") == 0;
    if (!store_check(store, error))
        return false;
    if (is_empty && access == STORE_READ)
        return FAIL(error, "%s holds no run; record one first", store->path);
    if (!is_empty && application != APPLICATION_ID)
        return FAIL(error, "%s is another program's database; choose another file with --db",
                    store->path);
    if (version > FORMAT_VERSION)
        return FAIL(error,
                    "%s has format %" G_GINT64_FORMAT ", newer than this rtscope's %d; "
                    "upgrade rtscope",
                    store->path, version, FORMAT_VERSION);
    if (access == STORE_WRITE) {
        /* With the log this cannot corrupt the file; a power cut may cost the last commits. */
        store_script(store, "PRAGMA synchronous = NORMAL");
        if (is_empty)
            create_schema(store);
        /* A writer mostly appends, and needs little cache. */
        store_script(store, "PRAGMA cache_size = -1024; BEGIN IMMEDIATE");
    }
    return store_check(store, error);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

struct store *store_open(const char *path, enum store_access access, GError **error)
{
    g_autoptr(Store) store = g_new0(struct store, 1);
    store->path = g_strdup(path);
    store->lock = -1;
    store->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);
    if (!connect_to_file(store, access, error))
        return NULL;
    if (!check_format(store, access, error)) {
        sqlite3_db_config(store->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true, NULL);
        return NULL;
    }
    store_add_sql_functions(store);
    store_add_event_tables(store);
    return g_steal_pointer(&store);
}

void store_close(struct store *store)
{
    g_hash_table_unref(store->statements);
    sqlite3_close(store->connection);
    /* Last: closing any descriptor of the file drops SQLite's own locks. */
    if (store->lock >= 0)
        close(store->lock);
    ZSTD_freeCCtx(store->compressor);
    ZSTD_freeDCtx(store->decompressor);
    g_clear_error(&store->failure);
    g_free(store->path);
    g_free(store);
}

void store_commit(struct store *store)
{
    store_script(store, "COMMIT; BEGIN IMMEDIATE");
}

void store_undo(struct store *store)
{
    store_script(store, "ROLLBACK; BEGIN IMMEDIATE");
}
