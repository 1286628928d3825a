/* SQL functions over histograms and names. The views need none, so any SQLite reads those. */
#include "host/profile/histogram.h"
#include "host/store/statement.h"
#include "host/text/pattern.h"

static void merge_value(GByteArray *histogram, sqlite3_value *value)
{
    const void *bytes = sqlite3_value_blob(value);
    histogram_merge(histogram, bytes, (size_t)sqlite3_value_bytes(value));
}

static void return_and_free(sqlite3_context *context, GByteArray *histogram)
{
    if (histogram->len > 0)
        sqlite3_result_blob64(context, histogram->data, histogram->len, SQLITE_TRANSIENT);
    g_byte_array_unref(histogram);
}

static void merge_two(sqlite3_context *context, int count, sqlite3_value **values)
{
    GByteArray *histogram = g_byte_array_new();
    for (int i = 0; i < count; i++)
        merge_value(histogram, values[i]);
    return_and_free(context, histogram);
}

static void merge_all_step(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    GByteArray **histogram = sqlite3_aggregate_context(context, sizeof(void *));
    if (!histogram) {
        sqlite3_result_error_nomem(context);
        return;
    }
    *histogram = *histogram ? *histogram : g_byte_array_new();
    merge_value(*histogram, values[0]);
}

static void merge_all_end(sqlite3_context *context)
{
    GByteArray **histogram = sqlite3_aggregate_context(context, 0);
    if (histogram)
        return_and_free(context, *histogram);
}

/* percentile(histogram, percent, min, max): the exact ends bound the estimate. */
static void percentile(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    const void *histogram = sqlite3_value_blob(values[0]);
    int64_t value = histogram_percentile(histogram, (size_t)sqlite3_value_bytes(values[0]),
                                         (unsigned)sqlite3_value_int(values[1]));
    if (value >= 0)
        sqlite3_result_int64(
            context, CLAMP(value, sqlite3_value_int64(values[2]), sqlite3_value_int64(values[3])));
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
    sqlite3_create_function(connection, "routines_of", 1, flags, NULL, sample_stack_function, NULL,
                            NULL);
    sqlite3_create_function(connection, "matches", 3, flags, NULL, matches, NULL, NULL);
}
