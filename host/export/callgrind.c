/* Self times and edges in Callgrind's format, for KCachegrind. */
#include "host/export/export.h"
#include "host/text/text.h"

struct place {
    int64_t address, line;
    char *name, *file;
};

static void free_place(void *pointer)
{
    struct place *place = pointer;
    g_free(place->name);
    g_free(place->file);
    g_free(place);
}

/* With its number before it, a name that starts with a bracket is not taken for one. */
static void write_place(FILE *out, const char *prefix, const struct place *place)
{
    fprintf(out, "%sfl=%s\n%sfn=(%" G_GINT64_FORMAT ") %s\n", prefix, place->file, prefix,
            place->address + 1, place->name);
}

/* Edges need the places of functions that the filter leaves out. */
static bool find_places(const struct report *report, GHashTable *places, GError **error)
{
    g_autoptr(Rows) rows = query_functions(report->store, report->run, &NO_FILTER, error);
    while (rows && rows_next(rows)) {
        struct value file = rows_get(rows, "file");
        struct place *place = g_new(struct place, 1);
        *place = (struct place){rows_get(rows, "address").integer, rows_get(rows, "line").integer,
                                printable(rows_get(rows, "name").text),
                                printable(file.type == VALUE_TEXT ? file.text : "???")};
        g_hash_table_replace(places, &place->address, place);
    }
    return rows && rows_check(rows, error);
}

static const struct place *place_in(GHashTable *places, const struct rows *rows, const char *column)
{
    struct value address = rows_get(rows, column);
    return address.type == VALUE_NULL ? NULL : g_hash_table_lookup(places, &address.integer);
}

static bool write_functions(const struct report *report, GHashTable *places, GError **error)
{
    g_autoptr(Rows) rows = query_functions(report->store, report->run, &report->filter, error);
    while (rows && rows_next(rows)) {
        const struct place *place = place_in(places, rows, "address");
        if (!place)
            continue;
        write_place(report->out, "", place);
        fprintf(report->out, "%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n\n", place->line,
                rows_get(rows, "self_ns").integer);
    }
    return rows && rows_check(rows, error);
}

/* A reader takes a function's calls and inclusive time from its callers, so a root needs one. */
static bool write_edges(const struct report *report, GHashTable *places, GError **error)
{
    static const struct place root = {UINT32_MAX, 0, "(threads and interrupts)", "???"};
    g_autoptr(Rows) rows = query_edges(report->store, report->run, &report->filter, error);
    while (rows && rows_next(rows)) {
        const struct place *caller = place_in(places, rows, "caller_address");
        const struct place *callee = place_in(places, rows, "callee_address");
        int64_t calls = rows_get(rows, "calls").integer;
        /* After a count of 0, readers take the time for the caller's own. */
        if (!callee || calls == 0)
            continue;
        caller = caller ? caller : &root;
        write_place(report->out, "", caller);
        write_place(report->out, "c", callee);
        fprintf(report->out,
                "calls=%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n%" G_GINT64_FORMAT
                " %" G_GINT64_FORMAT "\n\n",
                calls, callee->line, caller->line, rows_get(rows, "total_ns").integer);
    }
    return rows && rows_check(rows, error);
}

bool export_callgrind(const struct report *report, GError **error)
{
    if (report->is_of_samples)
        return FAIL(error, "callgrind needs counts of calls, which samples lack; choose pprof");
    g_autoptr(GHashTable) places =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_place);
    g_autofree char *name = printable(report->run->name);
    fprintf(report->out,
            "# callgrind format\nversion: 1\ncreator: rtscope\ncmd: %s\n"
            "event: ns : CPU time in nanoseconds\nevents: ns\n\n",
            name);
    return find_places(report, places, error) && write_functions(report, places, error) &&
           write_edges(report, places, error);
}
