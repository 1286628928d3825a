#include "host/store/names.h"

#include "host/profile/profile.h"
#include "host/store/select.h"
#include "host/text/text.h"

/* Each gives name, file, line, priority or whether it is a mutex, and whether the filter chooses
 * it. */
static const char *const lookups[NAMED_KINDS] = {
    [NAMED_FUNCTION] =
        "SELECT name, file, line, 0," FUNCTION_IS("s") " FROM symbols s"
                                                       " WHERE run_id = ?1 AND function = ?6",
    [NAMED_ROUTINE] =
        "SELECT name, file, line, 0," FUNCTION_IS("s") " FROM routines s"
                                                       " WHERE run_id = ?1 AND routine = ?6",
    /* CONTEXT_IS alone would read every context for each. */
    [NAMED_CONTEXT] =
        "SELECT name, NULL, 0, priority, CASE WHEN ?3 IS NULL OR name = ?3 THEN 1"
        " WHEN CAST(context AS TEXT) = ?3 THEN context IN " CHOSEN_CONTEXTS " END FROM contexts"
        " WHERE run_id = ?1 AND context = ?6",
    [NAMED_OBJECT] = "SELECT name, NULL, 0, kind LIKE '%mutex', 1 FROM objects WHERE run_id = ?1 "
                     "AND object = ?6",
};

static void free_name(void *pointer)
{
    struct name *name = pointer;
    g_free(name->text);
    g_free(name->file);
    g_free(name);
}

void names_init(struct names *names, struct store *store, const struct run *run,
                const struct filter *filter)
{
    *names = (struct names){store, run, filter, .all = g_ptr_array_new_with_free_func(free_name)};
    for (enum named kind = 0; kind < NAMED_KINDS; kind++)
        names->known[kind] = g_hash_table_new(g_int64_hash, g_int64_equal);
}

void names_clear(struct names *names)
{
    for (enum named kind = 0; kind < NAMED_KINDS; kind++)
        g_hash_table_unref(names->known[kind]);
    g_ptr_array_unref(names->all);
}

static struct name look_up(const struct names *names, enum named kind, int64_t id)
{
    struct name name = {.id = id, .kind = kind, .number = names->all->len + 1};
    sqlite3_stmt *row =
        QUERY(names->store, lookups[kind], FILTER_VALUES(names->run, names->filter), INTEGER(id));
    if (statement_step(names->store, row)) {
        const char *file = (const char *)sqlite3_column_text(row, 1);
        name.text = printable((const char *)sqlite3_column_text(row, 0));
        name.file = file ? printable(file) : NULL;
        name.line = sqlite3_column_int64(row, 2);
        name.priority = sqlite3_column_int64(row, 3);
        name.is_mutex = kind == NAMED_OBJECT && name.priority;
        name.is_chosen = sqlite3_column_int(row, 4);
    } else {
        name.text = g_strdup(kind == NAMED_CONTEXT && id == CONTEXT_IDLE ? "idle"
                             : kind == NAMED_FUNCTION && id == (int32_t)FUNCTION_OVERFLOW
                                 ? "(paths that did not fit)"
                                 : "(unknown)");
        name.is_chosen = !(kind == NAMED_CONTEXT ? names->filter->thread : names->filter->function);
    }
    sqlite3_reset(row);
    return name;
}

const struct name *name_of_id(struct names *names, enum named kind, int64_t id)
{
    struct name *name = g_hash_table_lookup(names->known[kind], &id);
    if (name)
        return name;
    name = g_new(struct name, 1);
    *name = look_up(names, kind, id);
    g_hash_table_insert(names->known[kind], &name->id, name);
    g_ptr_array_add(names->all, name);
    return name;
}
