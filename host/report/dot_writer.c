/* Rows that are edges, of a run, its samples or an image, as a graph for Graphviz. */
#include "host/report/table.h"
#include "host/text/text.h"

static struct value cell(const struct table *table, const struct value *values, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (strcmp(table->columns[i].name, name) == 0)
            return values[i];
    return NULL_VALUE;
}

/* Graphviz reads both backslashes and HTML's entities in a label. */
static void append_quoted(GString *line, const char *text)
{
    g_autoptr(GString) shown = g_string_new(NULL);
    append_printable(shown, text);
    g_string_replace(shown, "\\", "\\\\", 0);
    g_string_replace(shown, "\"", "\\\"", 0);
    g_string_replace(shown, "&", "&amp;", 0);
    g_string_append_printf(line, "\"%s\"", shown->str);
}

/* The address tells apart functions of one name. */
static void append_node(GString *line, struct value name, struct value address, const char *missing)
{
    const char *label = name.type == VALUE_TEXT ? name.text : missing;
    g_string_append(line, "{");
    if (address.type == VALUE_INTEGER)
        g_string_append_printf(line, "f%" G_GINT64_MODIFIER "x", address.integer);
    else
        append_quoted(line, label);
    append_quoted(g_string_append(line, " [label="), label);
    g_string_append(line, name.type == VALUE_TEXT ? "]}" : " shape=plain]}");
}

static void begin(struct table *table, const struct run *run)
{
    (void)run;
    fputs("digraph calls {\nrankdir=LR\nnode [shape=box fontname=sans]\nedge [fontname=sans]\n",
          table->out);
}

static void row(struct table *table, const struct value *values)
{
    struct value samples = cell(table, values, "samples");
    struct value calls = cell(table, values, "calls");
    struct value total = cell(table, values, "total_ns");
    GString *line = g_string_truncate(table->line, 0);
    append_node(line, cell(table, values, "caller"), cell(table, values, "caller_address"),
                "(threads and interrupts)");
    append_node(g_string_append(line, " -> "),
                cell(table, values, samples.type == VALUE_NULL ? "callee" : "name"),
                cell(table, values, "callee_address"), "(indirect)");
    g_string_append(line, " [label=\"");
    if (samples.type != VALUE_NULL)
        append_phrase(line, "%c samples", samples.integer);
    if (calls.type != VALUE_NULL)
        append_phrase(line, calls.integer == 1 ? "%c call" : "%c calls", calls.integer);
    if (total.type != VALUE_NULL)
        append_phrase(line, "\\n%t", total.integer);
    bool never_ran = calls.type != VALUE_NULL && calls.integer == 0 && total.type == VALUE_NULL;
    fprintf(table->out, "%s\"%s]\n", line->str, never_ran ? " style=dashed" : "");
}

static void end(struct table *table)
{
    fputs("}\n", table->out);
}

const struct table_writer dot_writer = {begin, row, end};
