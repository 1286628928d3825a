/* The SQL of the reports on samples. */
#include "host/store/samples.h"
#include "host/store/select.h"

G_STATIC_ASSERT(ROUTINE_UNKNOWN == -2 && ROUTINE_ANY == -3 && ROUTINE_HIDDEN == -4);

#define CHOSEN " WHERE run_id = ?1" CONTEXT_IS CORE_IS
#define ALL_SAMPLES "(SELECT total(samples) FROM sample_sums" CHOSEN ")"
#define FUNCTION_IS_F FUNCTION_IS("f")
#define THREAD_COLUMNS                                                                        \
    "(SELECT name FROM contexts c WHERE c.run_id = ?1 AND c.context = s.context) AS thread, " \
    "iif(context > 0, context, NULL) AS thread_id, "

/* Each stack's functions have a row of edges, also those that were never the innermost. */
#define OF_FUNCTIONS(columns, groups)                                                            \
    "SELECT f.name, " columns                                                                    \
    "sum(own) AS samples, sum(inside) AS total_samples, library, file, line,"                    \
    " iif(routine < 0, NULL, routine) AS address FROM ("                                         \
    "SELECT run_id, routine, context, core, samples AS own, 0 AS inside FROM sample_sums" CHOSEN \
    " UNION ALL SELECT run_id, routine, context, core, 0, samples FROM sample_edges" CHOSEN      \
    " AND caller = -3) s"                                                                        \
    " JOIN routines f USING (run_id, routine) WHERE" FUNCTION_IS_F " GROUP BY routine" groups

#define OF_PLACES(name, columns)                                                             \
    "SELECT coalesce(" name ", f.name) AS name, " columns                                    \
    "sum(samples) AS samples FROM sample_sums JOIN routines f USING (run_id, routine)"       \
    " LEFT JOIN instructions i USING (run_id, routine, address)" CHOSEN " AND" FUNCTION_IS_F \
    " GROUP BY 1"

/* clang-format off */
static const char *const selections[GROUPINGS] = {
    [BY_NOTHING] = OF_FUNCTIONS("", ""),
    [BY_THREAD] = OF_FUNCTIONS(THREAD_COLUMNS, ", context"),
    [BY_CORE] = OF_FUNCTIONS("core, ", ", core"),
    [BY_LIBRARY] = OF_PLACES("library", ""),
    [BY_FILE] = OF_PLACES("other_file, file", ""),
    [BY_LINE] = OF_PLACES("coalesce(other_file, file) || ':' || i.line", "min(f.name) AS function, "),
    [BY_EDGE] = "SELECT a.name AS caller, f.name, sum(samples) AS samples FROM sample_edges e"
        " JOIN routines f USING (run_id, routine)"
        " LEFT JOIN routines a ON (a.run_id, a.routine) = (?1, caller)"
        " WHERE e.run_id = ?1 AND caller != -3" CONTEXT_IS CORE_IS
        " AND (" FUNCTION_IS_F " OR" FUNCTION_IS("a") ") GROUP BY caller, e.routine",
};
/* clang-format on */

/* The interval is Wilson's, at 99%. */
struct rows *query_samples(struct store *store, const struct run *run, const struct filter *filter,
                           GError **error)
{
    g_autofree char *select = g_strdup_printf(
        "SELECT s.*, 100 * samples / n AS percent,"
        " max(0.0, 100 * (samples + z * z / 2 - z * sqrt(samples * (1 - samples / n) + z * z / 4)) "
        "/ (n + z * z)) AS low_percent,"
        " min(100.0, 100 * (samples + z * z / 2 + z * sqrt(samples * (1 - samples / n) + z * z / "
        "4)) / (n + z * z)) AS high_percent%s"
        " FROM (SELECT " ALL_SAMPLES " AS n, 2.5758 AS z LIMIT 1) CROSS JOIN (%s) s",
        filter->by <= BY_CORE ? ", 100 * total_samples / n AS total_percent" : "",
        selections[filter->by]);
    return select_sorted(store, run, filter, select,
                         filter->by <= BY_CORE ? "samples DESC, total_samples DESC, name"
                                               : "samples DESC, name",
                         error);
}

struct rows *query_annotation(struct store *store, const struct run *run,
                              const struct filter *filter, GError **error)
{
    return select_sorted(store, run, filter,
                         "SELECT f.name AS function, address, text AS instruction, "
                         "coalesce(other_file, file) AS file, i.line,"
                         " coalesce(samples, 0) AS samples, 100.0 * coalesce(samples, 0) / "
                         "sum(samples) OVER (PARTITION BY routine) AS percent"
                         " FROM routines f JOIN instructions i USING (run_id, routine) LEFT JOIN"
                         " (SELECT address, sum(samples) AS samples FROM sample_sums" CHOSEN
                         " GROUP BY address) USING (address)"
                         " WHERE f.run_id = ?1 AND" FUNCTION_IS_F,
                         "address", error);
}

struct rows *query_sample_counts(struct store *store, const struct run *run,
                                 const struct filter *filter, GError **error)
{
    return select_sorted(store, run, filter,
                         "SELECT coalesce(sum(samples), 0) AS samples, coalesce(sum(samples) "
                         "FILTER (WHERE routine = -4), 0) AS hidden,"
                         " (SELECT coalesce(sum(samples), 0) FROM sample_edges" CHOSEN
                         " AND caller = -2) AS cut FROM sample_sums" CHOSEN,
                         "1", error);
}
