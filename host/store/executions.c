#include "host/store/executions.h"

#include "host/store/select.h"

#define FUNCTION_IS_F FUNCTION_IS("f")

void store_add_executions(struct store *store, const struct run *run, int64_t routine,
                          uint32_t address, uint32_t block, const char *mnemonic,
                          int64_t executions)
{
    EXECUTE(store,
            "INSERT INTO instruction_sums VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE "
            "SET executions = executions + ?6",
            INTEGER(run->id), INTEGER(routine), INTEGER(address), INTEGER(block),
            text_value(mnemonic), INTEGER(executions));
}

void store_add_line(struct store *store, const struct run *run, const char *file, int line,
                    int64_t executions)
{
    EXECUTE(store,
            "INSERT INTO line_sums VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET executions = "
            "?4 WHERE executions < ?4",
            INTEGER(run->id), text_value(file), INTEGER(line), INTEGER(executions));
}

void store_add_shared_line(struct store *store, const struct run *run, uint32_t address,
                           int64_t invalidations, const char *cores, const char *variables)
{
    EXECUTE(store, "INSERT OR IGNORE INTO shared_lines VALUES (?, ?, ?, ?, ?)", INTEGER(run->id),
            INTEGER(address), INTEGER(invalidations), text_value(cores), text_value(variables));
}

struct rows *query_blocks(struct store *store, const struct run *run, const struct filter *filter,
                          GError **error)
{
    return select_sorted(
        store, run, filter,
        "SELECT function, address, instructions, executions, executed_instructions,"
        " 100.0 * executed_instructions / (SELECT sum(executions) FROM instruction_sums WHERE "
        "run_id = ?1) AS percent, file, line"
        " FROM blocks WHERE run = ?2 AND (?5 IS NULL OR matches(?5, function, function_file))",
        "executed_instructions DESC, address", error);
}

struct rows *query_mix(struct store *store, const struct run *run, const struct filter *filter,
                       GError **error)
{
    return select_sorted(store, run, filter,
                         "SELECT mnemonic, sum(executions) AS executions, 100.0 * sum(executions) "
                         "/ sum(sum(executions)) OVER () AS percent"
                         " FROM instruction_sums JOIN routines f USING (run_id, routine) WHERE "
                         "run_id = ?1 AND" FUNCTION_IS_F " GROUP BY 1",
                         "executions DESC, mnemonic", error);
}

struct rows *query_shared_lines(struct store *store, const struct run *run,
                                const struct filter *filter, GError **error)
{
    return select_sorted(
        store, run, filter,
        "SELECT address, invalidations, cores, variables FROM shared_lines WHERE run_id = ?1",
        "invalidations DESC, address", error);
}

struct rows *query_executions(struct store *store, const struct run *run,
                              const struct filter *filter, GError **error)
{
    return select_sorted(store, run, filter,
                         "SELECT f.name AS function, i.address, text AS instruction, "
                         "coalesce(other_file, file) AS file, i.line,"
                         " coalesce(executions, 0) AS executions, 100.0 * coalesce(executions, 0) "
                         "/ sum(executions) OVER (PARTITION BY f.routine) AS percent"
                         " FROM routines f JOIN instructions i USING (run_id, routine) LEFT JOIN "
                         "instruction_sums s USING (run_id, address)"
                         " WHERE f.run_id = ?1 AND" FUNCTION_IS_F,
                         "address", error);
}

struct rows *query_coverage(struct store *store, const struct run *run, const struct filter *filter,
                            GError **error)
{
    return select_sorted(
        store, run, filter,
        "WITH entered AS MATERIALIZED (SELECT address AS routine, calls FROM functions WHERE run = "
        "?2)"
        " SELECT file, line, name, coalesce(sum(calls), 0) AS count FROM routines f LEFT JOIN "
        "entered USING (routine)"
        " WHERE run_id = ?1 AND file IS NOT NULL AND line IS NOT NULL GROUP BY file, name"
        " UNION ALL SELECT file, line, NULL, executions FROM line_sums WHERE run_id = ?1",
        "file, name IS NULL, line, name", error);
}

char *query_routine_name(struct store *store, const struct run *run, uint32_t address)
{
    sqlite3_stmt *row = QUERY(store,
                              "SELECT name FROM instruction_sums JOIN routines USING (run_id, "
                              "routine) WHERE run_id = ? AND address = ?",
                              INTEGER(run->id), INTEGER(address));
    char *name =
        g_strdup(statement_step(store, row) ? (const char *)sqlite3_column_text(row, 0) : "?");
    sqlite3_reset(row);
    return name;
}
