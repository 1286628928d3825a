#include "host/store/executions.h"

#include "host/store/select.h"

#define FUNCTION_IS_F FUNCTION_IS("f")
/* Those at the address of the row `s`, by the chosen threads. */
#define CHOSEN_EXECUTIONS                                                                     \
    " iif(?3 IS NULL, s.executions, (SELECT sum(t.executions) FROM thread_instruction_sums t" \
    " WHERE t.run_id = ?1 AND t.address = s.address AND context IN " CHOSEN_CONTEXTS "))"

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

void store_add_thread_executions(struct store *store, const struct run *run, uint32_t thread,
                                 uint32_t address, int64_t executions)
{
    EXECUTE(store,
            "INSERT INTO thread_instruction_sums VALUES (?1, ?2, ?3, ?4)"
            " ON CONFLICT DO UPDATE SET executions = executions + ?4",
            INTEGER(run->id), INTEGER(address), INTEGER(thread), INTEGER(executions));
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
        "WITH chosen AS MATERIALIZED (SELECT *," CHOSEN_EXECUTIONS
        " AS runs FROM blocks s WHERE run = ?2)"
        " SELECT function, address, instructions, runs AS executions, instructions * runs AS "
        "executed_instructions,"
        " 100.0 * instructions * runs / (SELECT sum(instructions * runs) FROM chosen) AS percent, "
        "file, line"
        " FROM chosen WHERE runs > 0 AND (?5 IS NULL OR matches(?5, function, function_file))",
        "executed_instructions DESC, address", error);
}

struct rows *query_mix(struct store *store, const struct run *run, const struct filter *filter,
                       GError **error)
{
    return select_sorted(store, run, filter,
                         "SELECT mnemonic, sum(runs) AS executions, 100.0 * sum(runs) / "
                         "sum(sum(runs)) OVER () AS percent"
                         " FROM (SELECT mnemonic," CHOSEN_EXECUTIONS
                         " AS runs FROM instruction_sums s JOIN routines f USING (run_id, routine)"
                         " WHERE run_id = ?1 AND" FUNCTION_IS_F ") WHERE runs > 0 GROUP BY 1",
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
    return select_sorted(
        store, run, filter,
        "SELECT function, address, instruction, file, line, executions,"
        " 100.0 * executions / sum(executions) OVER (PARTITION BY routine) AS percent"
        " FROM (SELECT f.routine, f.name AS function, i.address, text AS instruction,"
        " coalesce(other_file, file) AS file, i.line, coalesce(" CHOSEN_EXECUTIONS
        ", 0) AS executions"
        " FROM routines f JOIN instructions i USING (run_id, routine)"
        " LEFT JOIN instruction_sums s USING (run_id, address) WHERE f.run_id = ?1 "
        "AND" FUNCTION_IS_F ")",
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
