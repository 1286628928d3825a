/* Coverage as an lcov tracefile. genhtml stops at a source that is missing, as the toolchain's are,
 * so those are left out. */
#include "host/export/export.h"
#include "host/store/executions.h"
#include "host/text/text.h"

struct record {
    /* NULL between two files. */
    char *file;
    bool is_written;
    /* Of functions, and of lines. */
    int64_t found[2], hit[2];
};

static void end_record(FILE *out, struct record *record)
{
    if (record->is_written)
        fprintf(out,
                "FNF:%" G_GINT64_FORMAT "\nFNH:%" G_GINT64_FORMAT "\nLF:%" G_GINT64_FORMAT
                "\nLH:%" G_GINT64_FORMAT "\nend_of_record\n",
                record->found[0], record->hit[0], record->found[1], record->hit[1]);
    g_free(record->file);
    *record = (struct record){0};
}

static void write_row(FILE *out, const struct rows *rows, struct record *record)
{
    int64_t line = rows_get(rows, "line").integer;
    int64_t count = rows_get(rows, "count").integer;
    bool is_line = rows_get(rows, "name").type == VALUE_NULL;
    record->found[is_line]++;
    record->hit[is_line] += count > 0;
    if (is_line) {
        fprintf(out, "DA:%" G_GINT64_FORMAT ",%" G_GINT64_FORMAT "\n", line, count);
        return;
    }
    /* A comma would end the name, and genhtml passes some of it to its pages as it is. */
    g_autofree char *name = g_strdelimit(
        g_strdelimit(g_strdelimit(printable(rows_get(rows, "name").text), ",", ';'), "<", '['), ">",
        ']');
    fprintf(out, "FN:%" G_GINT64_FORMAT ",%s\nFNDA:%" G_GINT64_FORMAT ",%s\n", line, name, count,
            name);
}

bool export_lcov(const struct report *report, GError **error)
{
    g_autoptr(Rows) rows = check_agentless(report->run, error)
                               ? query_coverage(report->store, report->run, &report->filter, error)
                               : NULL;
    struct record record = {0};
    bool has_any = false;
    while (rows && rows_next(rows)) {
        const char *file = rows_get(rows, "file").text;
        if (g_strcmp0(file, record.file) != 0) {
            end_record(report->out, &record);
            record.file = g_strdup(file);
            record.is_written = !strchr(file, '\n') && g_file_test(file, G_FILE_TEST_IS_REGULAR);
            has_any |= record.is_written;
            if (record.is_written)
                fprintf(report->out, "TN:\nSF:%s\n", file);
        }
        if (record.is_written)
            write_row(report->out, rows, &record);
    }
    end_record(report->out, &record);
    return rows && rows_check(rows, error) &&
           (has_any || FAIL(error,
                            "none of the sources of run %s is here; build with -g, and export "
                            "where the image was built",
                            report->run->name));
}
