#include "host/report/listing.h"

void listing_init(struct listing *listing, const char *const *names, size_t column_count,
                  size_t text_column_count)
{
    *listing = (struct listing){names,
                                column_count,
                                text_column_count,
                                g_array_new(false, false, sizeof(struct value)),
                                g_string_chunk_new(65536),
                                NULL,
                                false};
}

void listing_clear(struct listing *listing)
{
    g_array_unref(listing->cells);
    g_string_chunk_free(listing->texts);
}

void listing_add(struct listing *listing, const struct value *row)
{
    g_array_append_vals(listing->cells, row, (guint)listing->column_count);
}

struct value listing_keep(struct listing *listing, const char *text)
{
    return text_value(text ? g_string_chunk_insert(listing->texts, text) : NULL);
}

/* Numbers falling, text rising, null last. */
static int compare_rows(const void *first, const void *second, void *column)
{
    const struct value *a = *(const struct value *const *)first + GPOINTER_TO_SIZE(column);
    const struct value *b = *(const struct value *const *)second + GPOINTER_TO_SIZE(column);
    if (a->type == VALUE_NULL || b->type == VALUE_NULL)
        return (a->type == VALUE_NULL) - (b->type == VALUE_NULL);
    if (a->type == VALUE_REAL)
        return (a->real < b->real) - (a->real > b->real);
    return a->type == VALUE_TEXT ? strcmp(a->text, b->text)
                                 : (a->integer < b->integer) - (a->integer > b->integer);
}

bool listing_print(const struct listing *listing, const struct report *report, int64_t default_rows,
                   GError **error)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    for (size_t cell = 0; cell < listing->cells->len; cell += listing->column_count)
        g_ptr_array_add(rows, &g_array_index(listing->cells, struct value, cell));
    size_t sort_column;
    if (report->filter.sort) {
        if (!find_sort_column(listing->names, listing->column_count, report->filter.sort,
                              &sort_column, error))
            return false;
        g_ptr_array_sort_with_data(rows, compare_rows, GSIZE_TO_POINTER(sort_column));
    }

    size_t count =
        report->format == FORMAT_TABLE ? listing->text_column_count : listing->column_count;
    g_autofree struct column *columns = g_new(struct column, count);
    for (size_t i = 0; i < count; i++)
        columns[i] = column_named(listing->names[i]);
    int64_t shown = MIN(row_limit(report, default_rows), rows->len);
    struct table table;
    if (!listing->is_headless)
        print_heading(report);
    table_begin(&table, report->out, report->format, report->run->id ? report->run : NULL, columns,
                count);
    table.sorted_by = report->filter.sort;
    for (int64_t i = 0; i < shown; i++)
        table_row(&table, rows->pdata[i]);
    table.aside = listing->aside;
    table_end(&table);
    print_shortened_note(report, shown, rows->len, "rows");
    return true;
}
