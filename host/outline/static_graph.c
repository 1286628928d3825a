/* The call graph as the image has it, the stack that it may need, and what of it a run never
 * reached. */
#include "host/elf/sources.h"
#include "host/instrument/stack_depth.h"
#include "host/instrument/stubs.h"
#include "host/outline/outline.h"
#include "host/report/listing.h"
#include "host/text/pattern.h"

enum {
    DEFAULT_ROWS = 60,
    MAX_PATH_NAMES = 12,
};

struct graph {
    const struct report *report;
    const struct program *program;
    struct static_view view;
    struct listing listing;
    const char **names;
    bool *is_chosen;
    /* The rest only with a run. */
    bool *is_probed;
    int64_t *calls;
    /* From a caller's index << 32 | a callee's to their calls, as int64_t pairs. */
    GHashTable *edge_calls;
};

static bool name_routines(struct graph *graph, GError **error)
{
    const char *pattern = graph->report->filter.function;
    const struct program *program = graph->program;
    for (uint32_t i = 0; i < program->routine_count; i++) {
        g_autofree char *name = readable_name(program->routines[i].symbol->symbol);
        graph->names[i] = listing_keep(&graph->listing, name).text;
        const char *file = pattern && pattern_is_for_files(pattern)
                               ? image_source_of(program->image, program->routines[i].address).file
                               : NULL;
        graph->is_chosen[i] = !pattern || function_matches(pattern, name, file);
    }
    if (memchr(graph->is_chosen, true, program->routine_count))
        return true;
    g_autofree char *hint = image_spelling_hint(program->image, pattern ? pattern : "");
    return FAIL(error, "no function of %s matches %s%s; it may be inlined or misspelt",
                program->image->path, pattern, hint);
}

static uint32_t routine_in(const struct graph *graph, const struct rows *rows, const char *column)
{
    struct value address = rows_get(rows, column);
    return address.type == VALUE_INTEGER && address.integer <= UINT32_MAX
               ? program_routine_at(graph->program, (uint32_t)address.integer)
               : NO_ROUTINE;
}

static bool read_run(struct graph *graph, GError **error)
{
    const struct report *report = graph->report;
    const struct image *image = graph->program->image;
    if (!image->build_id || !g_str_has_prefix(image->build_id, report->run->build_id))
        return FAIL(
            error,
            "run %s is not of %s (build id %s, the run has %s); pass the ELF that was recorded",
            report->run->name, image->path, image->build_id ? image->build_id : "none",
            report->run->build_id);
    struct filter filter = {.thread = report->filter.thread, .core = report->filter.core};
    g_autoptr(Rows) rows = query_edges(report->store, report->run, &filter, error);
    while (rows && rows_next(rows)) {
        uint32_t callee = routine_in(graph, rows, "callee_address");
        const int64_t edge[] = {
            (int64_t)((uint64_t)routine_in(graph, rows, "caller_address") << 32 | callee),
            rows_get(rows, "calls").integer};
        if (callee != NO_ROUTINE)
            graph->calls[callee] += edge[1];
        g_hash_table_add(graph->edge_calls, g_memdup2(edge, sizeof edge));
    }
    return rows && rows_check(rows, error);
}

/* Null where the run could not have seen it. */
static struct value calls_of_edge(const struct graph *graph, uint32_t caller,
                                  const struct site *site)
{
    if (!graph->is_probed || !graph->is_probed[caller])
        return NULL_VALUE;
    int64_t key = (int64_t)((uint64_t)caller << 32 | site->callee);
    const int64_t *edge = g_hash_table_lookup(graph->edge_calls, &key);
    if (site->is_to_entry && graph->is_probed[site->callee])
        return INTEGER(edge ? edge[1] : 0);
    return INTEGER_IF(graph->calls[caller] == 0, 0);
}

static bool is_wanted(const struct graph *graph, struct value calls)
{
    return !graph->view.only_never_ran || (calls.type == VALUE_INTEGER && calls.integer == 0);
}

static int compare_sites(const void *first, const void *second)
{
    const struct site *a = first;
    const struct site *b = second;
    return a->callee != b->callee ? (a->callee > b->callee) - (a->callee < b->callee)
                                  : (int)a->kind - (int)b->kind;
}

static void add_edges_of(struct graph *graph, uint32_t caller, GArray *sites)
{
    static const char *const kinds[SITE_KINDS] = {"call", "tail", "indirect"};
    const struct routine *routines = graph->program->routines;
    g_array_set_size(sites, 0);
    g_array_append_vals(sites, routine_sites(graph->program, &routines[caller]),
                        routines[caller].site_count);
    g_array_sort(sites, compare_sites);
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = &g_array_index(sites, struct site, i);
        bool is_known = site->callee != NO_ROUTINE;
        struct value calls = calls_of_edge(graph, caller, site);
        bool stays_inside =
            is_known && site->kind == SITE_TAIL &&
            (routines[site->callee].is_cold || (routines[caller].is_cold && !site->is_to_entry));
        if ((i > 0 && compare_sites(site - 1, site) == 0) || stays_inside ||
            !is_wanted(graph, calls) ||
            !(graph->is_chosen[caller] || (is_known && graph->is_chosen[site->callee])))
            continue;
        const struct value row[] = {calls,
                                    text_value(kinds[site->kind]),
                                    text_value(graph->names[caller]),
                                    text_value(is_known ? graph->names[site->callee] : NULL),
                                    INTEGER(routines[caller].address),
                                    INTEGER_IF(is_known, routines[site->callee].address)};
        listing_add(&graph->listing, row + !graph->is_probed);
    }
}

static void add_edges(struct graph *graph)
{
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct site));
    for (uint32_t i = 0; i < graph->program->routine_count; i++)
        if (!graph->program->routines[i].is_veneer)
            add_edges_of(graph, i, sites);
}

static struct value describe_doubts(struct graph *graph, const struct stack_depth *depth)
{
    static const char *const doubts[DOUBTS] = {"recursion through", "an indirect call in",
                                               "a variable frame in"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (enum doubt doubt = 0; doubt < DOUBTS; doubt++)
        if (depth->doubted_in[doubt] != NO_ROUTINE)
            g_string_append_printf(text, "%s%s %s", text->len ? "; " : "", doubts[doubt],
                                   graph->names[depth->doubted_in[doubt]]);
    return listing_keep(&graph->listing, text->len ? text->str : NULL);
}

static struct value describe_path(struct graph *graph, const struct stack_depth *depths,
                                  uint32_t index)
{
    g_autoptr(GString) text = g_string_new(graph->names[index]);
    for (unsigned count = 1;
         (index = depths[index].deepest_callee) != NO_ROUTINE && count <= MAX_PATH_NAMES; count++)
        g_string_append(g_string_append(text, " > "),
                        count < MAX_PATH_NAMES ? graph->names[index] : "...");
    return listing_keep(&graph->listing, text->str);
}

static void add_functions(struct graph *graph)
{
    g_autofree struct stack_depth *depths = find_stack_depths(graph->program);
    for (uint32_t i = 0; i < graph->program->routine_count; i++) {
        struct value calls = INTEGER_IF(graph->is_probed && graph->is_probed[i], graph->calls[i]);
        const struct routine *routine = &graph->program->routines[i];
        if (!graph->is_chosen[i] || routine->is_veneer || routine->is_cold ||
            is_cost_subject(routine) || !is_wanted(graph, calls))
            continue;
        struct value doubts = describe_doubts(graph, &depths[i]);
        const struct value row[] = {calls,
                                    INTEGER(depths[i].stack_bytes),
                                    INTEGER(depths[i].frame_bytes),
                                    INTEGER(doubts.type != VALUE_NULL),
                                    text_value(graph->names[i]),
                                    doubts,
                                    describe_path(graph, depths, i),
                                    INTEGER(routine->address)};
        listing_add(&graph->listing, row + !graph->is_probed);
    }
}

bool report_static_graph(const struct report *report, const struct program *program,
                         struct static_view view, GError **error)
{
    /* The first column is there only with a run. */
    static const char *const edge_columns[] = {"calls",  "kind",           "caller",
                                               "callee", "caller_address", "callee_address"};
    static const char *const function_columns[] = {"calls",        "stack_bytes", "frame_bytes",
                                                   "lower_bound",  "name",        "because",
                                                   "deepest_path", "address"};
    size_t skipped = report->run->id == 0;
    size_t count =
        (view.lists_functions ? G_N_ELEMENTS(function_columns) : G_N_ELEMENTS(edge_columns)) -
        skipped;
    g_autofree const char **names = g_new(const char *, program->routine_count);
    g_autofree bool *is_chosen = g_new(bool, program->routine_count);
    g_autofree bool *is_probed = skipped ? NULL : find_probed_routines(program);
    g_autofree int64_t *calls = g_new0(int64_t, program->routine_count);
    g_autoptr(GHashTable) edge_calls =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    struct graph graph = {report,    program,   view,  {0},       names,
                          is_chosen, is_probed, calls, edge_calls};
    /* The paths are wide, so text has them only for chosen functions. */
    size_t hidden = view.lists_functions && report->filter.function ? 1 : 2;
    listing_init(&graph.listing, (view.lists_functions ? function_columns : edge_columns) + skipped,
                 count, count - hidden);

    bool is_fine = name_routines(&graph, error) && (skipped || read_run(&graph, error));
    if (is_fine)
        (view.lists_functions ? add_functions : add_edges)(&graph);
    struct report sorted = *report;
    if (view.lists_functions && !sorted.filter.sort)
        sorted.filter.sort = "stack_bytes";
    is_fine = is_fine && listing_print(&graph.listing, &sorted, DEFAULT_ROWS, error);
    listing_clear(&graph.listing);
    return is_fine;
}
