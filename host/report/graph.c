/* The dynamic call graph: its edges, or as text a tree of call paths under each thread. */
#include "host/report/report.h"
#include "host/text/text.h"

enum {
    DEFAULT_PATHS = 60,
    /* Deeper levels show their depth as a number. */
    MAX_DRAWN_DEPTH = 40,
};

static const struct layout edges_layout = {
    query_edges,
    "total_ns calls core thread thread_id caller callee",
    .default_rows = 60,
};

/* What drawing needs to know of each node of the tree. */
struct branch {
    int64_t callees_ns;
    /* Its total, but never more than its parent's: so the heaviest nodes form a tree. */
    int64_t weight_ns;
    uint32_t depth;
    uint32_t first_shown, next_shown;
};

struct drawing {
    const struct report *report;
    struct path_tree tree;
    GPtrArray *root_names;
    struct branch *branches;
};

/* Threads, and the stand-in for unknown callers, have no calls: their time is their callees'. */
static bool is_heading(const struct drawing *drawing, uint32_t index)
{
    const struct path_node *node = &drawing->tree.nodes[index];
    return node->parent == PATH_ROOT || node->function == FUNCTION_UNKNOWN;
}

static void measure(struct drawing *drawing)
{
    struct path_node *nodes = drawing->tree.nodes;
    struct branch *branches = drawing->branches;
    for (uint32_t i = drawing->tree.count - 1; i >= PATH_FIRST_NODE; i--) {
        if (is_heading(drawing, i))
            nodes[i].total_ns = branches[i].callees_ns;
        branches[nodes[i].parent].callees_ns += nodes[i].total_ns;
    }
    branches[PATH_ROOT].weight_ns = INT64_MAX;
    for (uint32_t i = PATH_FIRST_NODE; i < drawing->tree.count; i++) {
        const struct branch *parent = &branches[nodes[i].parent];
        branches[i].depth = parent->depth + 1;
        branches[i].weight_ns = MIN(nodes[i].total_ns, parent->weight_ns);
    }
}

static int compare_weights(const void *first, const void *second, void *argument)
{
    const struct branch *branches = argument;
    uint32_t a = *(const uint32_t *)first;
    uint32_t b = *(const uint32_t *)second;
    if (branches[a].weight_ns != branches[b].weight_ns)
        return branches[a].weight_ns > branches[b].weight_ns ? -1 : 1;
    return (a > b) - (a < b);
}

/* Links the heaviest nodes to their parents, heaviest first. Returns how many it could choose from.
 */
static int64_t choose_shown(struct drawing *drawing, int64_t limit, int64_t *shown)
{
    struct branch *branches = drawing->branches;
    int64_t most_depth = drawing->report->depth ? drawing->report->depth + 1 : INT64_MAX;
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(uint32_t));
    int64_t least_ns = INT64_MIN;
    int64_t eligible = 0;
    for (uint32_t i = PATH_FIRST_NODE; i < drawing->tree.count; i++) {
        if (branches[i].depth > most_depth)
            continue;
        eligible++;
        if (branches[i].weight_ns > least_ns)
            g_array_append_val(chosen, i);
        /* Trimming as it goes is far cheaper than sorting all. */
        if (chosen->len / 2 > limit) {
            g_array_sort_with_data(chosen, compare_weights, branches);
            g_array_set_size(chosen, (guint)limit);
            least_ns = branches[g_array_index(chosen, uint32_t, limit - 1)].weight_ns;
        }
    }
    g_array_sort_with_data(chosen, compare_weights, branches);
    *shown = MIN(limit, chosen->len);
    for (int64_t rank = *shown - 1; rank >= 0; rank--) {
        uint32_t index = g_array_index(chosen, uint32_t, rank);
        struct branch *parent = &branches[drawing->tree.nodes[index].parent];
        branches[index].next_shown = parent->first_shown;
        parent->first_shown = index;
    }
    return eligible;
}

static void draw_lines(const struct drawing *drawing, uint32_t index, GString *label)
{
    const struct branch *branches = drawing->branches;
    if (branches[index].depth > MAX_DRAWN_DEPTH) {
        g_string_append_printf(label, "%*s[%u] ", 2 * MAX_DRAWN_DEPTH, "",
                               branches[index].depth - 1);
        return;
    }
    for (uint32_t at = index; branches[at].depth > 1; at = drawing->tree.nodes[at].parent) {
        if (at == index)
            g_string_prepend(label,
                             branches[at].next_shown ? glyph("├ ", "+ ") : glyph("└ ", "` "));
        else
            g_string_prepend(label, branches[at].next_shown ? glyph("│ ", "| ") : "  ");
    }
}

static char *name_of(const struct drawing *drawing, const struct path_node *node)
{
    if (node->parent == PATH_ROOT)
        return g_strdup(drawing->root_names->pdata[node->function]);
    if (node->function == FUNCTION_OVERFLOW)
        return g_strdup("(paths that did not fit)");
    return query_function_name(drawing->report->store, drawing->report->run, node->function);
}

static void draw_node(const struct drawing *drawing, struct table *table, uint32_t index)
{
    const struct path_node *node = &drawing->tree.nodes[index];
    g_autoptr(GString) label = g_string_new(NULL);
    g_autofree char *name = name_of(drawing, node);
    draw_lines(drawing, index, label);
    int64_t self_ns = MAX(node->total_ns - drawing->branches[index].callees_ns, 0);
    bool is_call = !is_heading(drawing, index);
    table_row(table,
              (const struct value[]){
                  INTEGER(MAX(node->total_ns, 0)),
                  !is_call ? text_value("")
                           : INTEGER_IF(drawing->report->run->mode != RTS_MODE_TOTALS, self_ns),
                  is_call ? INTEGER(node->calls) : text_value(""),
                  text_value(g_string_append(label, name)->str)});
}

/* Without recursion, as a tree may be very deep. */
static uint32_t next_in_preorder(const struct drawing *drawing, uint32_t index)
{
    if (drawing->branches[index].first_shown)
        return drawing->branches[index].first_shown;
    while (index != PATH_ROOT && !drawing->branches[index].next_shown)
        index = drawing->tree.nodes[index].parent;
    return drawing->branches[index].next_shown;
}

static void draw_tree(struct drawing *drawing)
{
    const struct report *report = drawing->report;
    measure(drawing);
    int64_t shown;
    int64_t eligible = choose_shown(drawing, row_limit(report, DEFAULT_PATHS), &shown);

    const struct column columns[] = {column_named("total_ns"), column_named("self_ns"),
                                     column_named("calls"), column_named("function")};
    struct table table;
    print_heading(report);
    table_begin(&table, report->out, FORMAT_TABLE, report->run, columns, G_N_ELEMENTS(columns));
    for (uint32_t index = PATH_ROOT; (index = next_in_preorder(drawing, index));)
        draw_node(drawing, &table, index);
    table_end(&table);
    print_if_unprobed(report);
    if (report->run->mode == RTS_MODE_TOTALS)
        fputs("\nTotals have edges and no paths: a function's callees are shown once, for all of "
              "its callers.\n",
              report->out);
    print_shortened_note(report, shown, eligible, "call paths, those with the most time");
}

bool graph_is_tree(const struct report *report)
{
    const struct filter *filter = &report->filter;
    return report->format == FORMAT_TABLE && !filter->function && !filter->sort &&
           filter->by != BY_CORE;
}

bool report_graph(const struct report *report, GError **error)
{
    if (!graph_is_tree(report))
        return print_report(report, &edges_layout, error);
    g_autoptr(GPtrArray) root_names = g_ptr_array_new_with_free_func(g_free);
    struct drawing drawing = {.report = report, .root_names = root_names};
    query_paths(report->store, report->run, &report->filter, &drawing.tree, root_names);
    drawing.branches = g_new0(struct branch, drawing.tree.count);
    if (store_check(report->store, NULL))
        draw_tree(&drawing);
    g_free(drawing.branches);
    path_tree_clear(&drawing.tree, NULL);
    return store_check(report->store, error);
}
