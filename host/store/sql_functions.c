/* SQL functions over histograms and names. The views need none, so any SQLite reads those. */
#include "host/elf/pattern.h"
#include "host/profile/histogram.h"
#include "host/store/statement.h"

static void merge_value(struct histogram *histogram, sqlite3_value *value)
{
    const void *bytes = sqlite3_value_blob(value);
    histogram_merge_saved(histogram, bytes, (size_t)sqlite3_value_bytes(value));
}

static void return_and_clear(sqlite3_context *context, struct histogram *histogram)
{
    if (!histogram || !histogram->counts)
        return;
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    histogram_save(histogram, bytes);
    sqlite3_result_blob64(context, bytes->data, bytes->len, SQLITE_TRANSIENT);
    histogram_clear(histogram);
}

static void merge_two(sqlite3_context *context, int count, sqlite3_value **values)
{
    struct histogram histogram = {0};
    for (int i = 0; i < count; i++)
        merge_value(&histogram, values[i]);
    return_and_clear(context, &histogram);
}

static void merge_all_step(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    struct histogram *histogram = sqlite3_aggregate_context(context, sizeof *histogram);
    if (histogram)
        merge_value(histogram, values[0]);
    else
        sqlite3_result_error_nomem(context);
}

static void merge_all_end(sqlite3_context *context)
{
    return_and_clear(context, sqlite3_aggregate_context(context, 0));
}

/* percentile(histogram, percent, min, max): the exact ends bound the estimate. */
static void percentile(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    struct histogram histogram = {0};
    merge_value(&histogram, values[0]);
    int64_t value = histogram_percentile(&histogram, (unsigned)sqlite3_value_int(values[1]));
    if (value >= 0)
        sqlite3_result_int64(
            context, CLAMP(value, sqlite3_value_int64(values[2]), sqlite3_value_int64(values[3])));
    histogram_clear(&histogram);
}

/* matches(pattern, name, file) */
static void matches(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const char *pattern = (const char *)sqlite3_value_text(values[0]);
    const char *name = (const char *)sqlite3_value_text(values[1]);
    const char *file = (const char *)sqlite3_value_text(values[2]);
    sqlite3_result_int(context, pattern && name && function_matches(pattern, name, file));
}

void store_add_sql_functions(struct store *store)
{
    const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
    sqlite3 *connection = store->connection;
    sqlite3_create_function(connection, "merge_two", 2, flags, NULL, merge_two, NULL, NULL);
    sqlite3_create_function(connection, "merge_all", 1, flags, NULL, NULL, merge_all_step,
                            merge_all_end);
    sqlite3_create_function(connection, "percentile", 4, flags, NULL, percentile, NULL, NULL);
    sqlite3_create_function(connection, "matches", 3, flags, NULL, matches, NULL, NULL);
}
