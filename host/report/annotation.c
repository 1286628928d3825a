/* A function's source and instructions, each with its samples or its executions. */
#include "host/report/listing.h"
#include "host/store/executions.h"
#include "host/store/samples.h"
#include "host/text/text.h"

enum {
    FUNCTION,
    ADDRESS,
    INSTRUCTION,
    SOURCE_FILE,
    LINE,
    SAMPLES,
    PERCENT,
    COLUMNS,
};

struct printer {
    /* From a file to its lines; none if it cannot be read. */
    GHashTable *sources;
    /* From "function, file and line" to their samples. */
    GHashTable *line_samples;
};

static const char *source_line(struct printer *printer, const char *file, int64_t line)
{
    GPtrArray *lines = g_hash_table_lookup(printer->sources, file);
    if (!lines) {
        g_autofree char *text = NULL;
        bool is_read = g_file_test(file, G_FILE_TEST_IS_REGULAR) &&
                       g_file_get_contents(file, &text, NULL, NULL);
        g_auto(GStrv) split = g_strsplit(is_read ? text : "", "\n", -1);
        lines = g_ptr_array_new_with_free_func(g_free);
        for (char **each = split; *each; each++)
            g_ptr_array_add(lines, g_strdup(g_strdelimit(g_strstrip(*each), "\t", ' ')));
        g_hash_table_insert(printer->sources, (void *)file, lines);
    }
    return line >= 1 && line <= lines->len ? lines->pdata[line - 1] : "";
}

static char *key_of(const struct value *row)
{
    return g_strdup_printf("%s\n%s\n%" G_GINT64_FORMAT, row[FUNCTION].text,
                           row[SOURCE_FILE].type ? row[SOURCE_FILE].text : "", row[LINE].integer);
}

/* A line's samples stand where it first appears. */
static void append_line(struct printer *printer, const struct value *row, const char *key,
                        GString *text)
{
    int64_t samples = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(printer->line_samples, key));
    g_autofree char *count = samples ? cell_text(COLUMN_COUNT, &INTEGER(samples)) : g_strdup("");
    g_autofree char *name = g_path_get_basename(row[SOURCE_FILE].text);
    g_hash_table_remove(printer->line_samples, key);
    g_string_append_printf(text, "%13s  ", count);
    append_printable(text, name);
    g_string_append_printf(text, ":%" G_GINT64_FORMAT "  ", row[LINE].integer);
    append_printable(text, source_line(printer, row[SOURCE_FILE].text, row[LINE].integer));
    g_string_append_c(text, '\n');
}

static void append_instruction(const struct value *row, GString *text)
{
    g_autofree char *count = cell_text(COLUMN_COUNT, &row[SAMPLES]);
    g_autofree char *percent = cell_text(COLUMN_PERCENT, &row[PERCENT]);
    bool has_any = row[SAMPLES].integer > 0;
    g_string_append_printf(text, "%13s  %13s %6s  %08" G_GINT64_MODIFIER "x  ", "",
                           has_any ? count : "", has_any ? percent : "", row[ADDRESS].integer);
    append_printable(text, row[INSTRUCTION].text);
    g_string_append_c(text, '\n');
}

static void print_text(const struct report *report, const struct listing *listing)
{
    g_autoptr(GHashTable) sources =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) line_samples =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct printer printer = {sources, line_samples};
    const struct value *first = (const void *)listing->cells->data;
    const struct value *end = first + listing->cells->len;
    for (const struct value *row = first; row < end; row += COLUMNS) {
        char *key = key_of(row);
        g_hash_table_insert(line_samples, key,
                            (char *)g_hash_table_lookup(line_samples, key) + row[SAMPLES].integer);
    }
    print_heading(report);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *last_key = NULL;
    for (const struct value *row = first; row < end; row += COLUMNS) {
        char *key = key_of(row);
        if (row == first || strcmp(row[FUNCTION].text, row[FUNCTION - COLUMNS].text) != 0)
            append_phrase(text, "%n\n      of line  of instruction\n", row[FUNCTION].text);
        if (row[SOURCE_FILE].type && row[LINE].type && g_strcmp0(key, last_key) != 0)
            append_line(&printer, row, key, text);
        append_instruction(row, text);
        g_free(last_key);
        last_key = key;
    }
    fputs(text->str, report->out);
}

bool report_annotation(const struct report *report, GError **error)
{
    bool is_exact = report->run->is_agentless;
    const char *const names[COLUMNS] = {"function", "address", "instruction",
                                        "file",     "line",    is_exact ? "executions" : "samples",
                                        "percent"};
    if (is_exact ? !check_whole_run(report, error) : !check_sampled(report->run, error))
        return false;
    g_autoptr(Rows) rows = (is_exact ? query_executions : query_annotation)(
        report->store, report->run, &report->filter, error);
    g_auto(Listing) listing;
    listing_init(&listing, names, COLUMNS, COLUMNS);
    while (rows && rows_next(rows)) {
        struct value values[COLUMNS];
        for (size_t i = 0; i < COLUMNS; i++)
            values[i] = rows->values[i].type == VALUE_TEXT
                            ? listing_keep(&listing, rows->values[i].text)
                            : rows->values[i];
        listing_add(&listing, values);
    }
    if (!rows || !rows_check(rows, error))
        return false;
    if (listing.cells->len == 0)
        return is_exact
                   ? FAIL(error, "run %s never executed %s; rtscope functions lists what it did",
                          report->run->name, report->filter.function)
                   : FAIL(error,
                          "no sample of run %s fell in %s itself; rtscope samples lists the "
                          "functions that have some",
                          report->run->name, report->filter.function);
    if (report->format != FORMAT_TABLE)
        return listing_print(&listing, report, INT64_MAX, error);
    print_text(report, &listing);
    return true;
}
