/* What every report's query shares: checking its filter, and sorting its rows. */
#include "host/store/select.h"

#include "host/text/spelling.h"

static bool has_row(struct store *store, sqlite3_stmt *statement)
{
    bool is_found = statement_step(store, statement);
    sqlite3_reset(statement);
    return is_found;
}

bool store_has_calls(struct store *store, const struct run *run)
{
    return has_row(store,
                   QUERY(store, "SELECT 1 FROM main.function_totals WHERE run_id = ? AND calls > 0",
                         INTEGER(run->id)));
}

bool store_check_filter(struct store *store, const struct run *run, const struct filter *filter,
                        GError **error)
{
    if (filter->core >= (int)run->cores)
        return FAIL(error, "run %s has no core %d; its cores are 0 to %u", run->name, filter->core,
                    run->cores - 1);
    if ((filter->core >= 0 || filter->by == BY_CORE) && !filter->is_of_cores &&
        has_row(store,
                QUERY(store, "SELECT 1 FROM context_sums WHERE run_id = ?1 AND core < 0" CONTEXT_IS,
                      FILTER_VALUES(run, filter))))
        return FAIL(
            error,
            "run %s has totals for each thread, and threads that migrate cannot be split by core; "
            "choose a pinned --thread, or record with MODE=trace",
            run->name);
    if (filter->thread && !has_row(store, QUERY(store, "SELECT 1 FROM " CHOSEN_CONTEXTS,
                                                FILTER_VALUES(run, filter)))) {
        g_autofree char *hint = store_spelling_hint(store, run, THREAD_NAMES, filter->thread);
        return store_check(store, error) &&
               FAIL(error, "run %s has no thread %s%s; rtscope threads lists them", run->name,
                    filter->thread, hint);
    }
    if (filter->function &&
        !has_row(
            store,
            QUERY(store,
                  "SELECT 1 FROM (SELECT run_id, name, file FROM symbols UNION ALL"
                  " SELECT run_id, name, file FROM routines) s WHERE run_id = ?1 AND" FUNCTION_IS(
                      "s"),
                  FILTER_VALUES(run, filter)))) {
        g_autofree char *hint = store_spelling_hint(store, run, FUNCTION_NAMES, filter->function);
        return store_check(store, error) &&
               FAIL(error, "no function of run %s matches %s%s; rtscope functions lists them",
                    run->name, filter->function, hint);
    }
    return true;
}

bool find_sort_column(const char *const *names, size_t count, const char *wanted, size_t *index,
                      GError **error)
{
    static const char *const units[] = {"", "_ns", "_percent"};
    for (size_t unit = 0; unit < G_N_ELEMENTS(units); unit++) {
        g_autofree char *name = g_strconcat(wanted, units[unit], NULL);
        for (*index = 0; *index < count; ++*index)
            if (g_ascii_strcasecmp(names[*index], name) == 0)
                return true;
    }
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(all, (char *)names[i]);
    g_autofree char *choices = spelling_choices(wanted, all);
    return FAIL(error, "--sort finds no column %s%s", wanted, choices);
}

static struct rows *prepare(struct store *store, const char *sql, GError **error)
{
    struct rows *rows = store->failure ? NULL : rows_prepare(store, sql, NULL);
    if (!rows) {
        store_fail(store);
        store_check(store, error);
    }
    return rows;
}

/* The user's column comes before the report's own order: numbers falling, text rising. */
struct rows *select_sorted(struct store *store, const struct run *run, const struct filter *filter,
                           const char *select, const char *order, GError **error)
{
    g_autoptr(GString) sql = g_string_new(NULL);
    g_string_printf(sql, "SELECT * FROM (%s) ORDER BY ", select);
    if (filter->sort) {
        g_autoptr(Rows) unsorted = prepare(store, select, error);
        size_t index;
        if (!unsorted ||
            !find_sort_column(unsorted->names, unsorted->column_count, filter->sort, &index, error))
            return NULL;
        const char *column = unsorted->names[index];
        g_string_append_printf(
            sql, "iif(typeof(\"%1$s\") = 'text', \"%1$s\", -\"%1$s\") NULLS LAST, ", column);
    }
    struct rows *rows = prepare(store, g_string_append(sql, order)->str, error);
    if (rows)
        statement_bind(rows->statement, VALUES(FILTER_VALUES(run, filter)));
    return rows;
}
