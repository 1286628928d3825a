/* What the reports' SQL shares. What a user typed is only ever bound, as ?1 to ?5. */
#ifndef STORE_SELECT_H
#define STORE_SELECT_H

#include "host/store/rows.h"

#define RUN_ID "?1"
#define RUN_NAME "?2"

/* A name wins over an id. */
#define CHOSEN_CONTEXTS                                                                        \
    "(SELECT context FROM contexts WHERE run_id = ?1 AND (name = ?3 OR (context > 0 AND"       \
    " CAST(context AS TEXT) = ?3 AND NOT EXISTS (SELECT 1 FROM contexts WHERE run_id = ?1 AND" \
    " name = ?3))))"
#define THREAD_IS(column) " AND (?3 IS NULL OR " column " IN " CHOSEN_CONTEXTS ")"
#define CONTEXT_IS THREAD_IS("context")
#define CORE_IS " AND (?4 IS NULL OR core = ?4)"
#define FUNCTION_IS(table) " (?5 IS NULL OR matches(?5, " table ".name, " table ".file))"

#define FILTER_VALUES(run, filter)                                             \
    INTEGER((run)->id), text_value((run)->name), text_value((filter)->thread), \
        INTEGER_IF((filter)->core >= 0, (filter)->core), text_value((filter)->function)

struct rows *select_sorted(struct store *store, const struct run *run, const struct filter *filter,
                           const char *select, const char *order, GError **error);

#endif
