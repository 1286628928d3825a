/* rtscope graph: of a run, of an image, or the one laid over the other. */
#include "host/cli/commands.h"
#include "host/outline/outline.h"

static bool print_static(const struct arguments *arguments, const struct report *report,
                         GError **error)
{
    g_autoptr(Image) image = image_open(arguments->options[OPTION_STATIC], error);
    g_autoptr(Program) program = image ? program_read(image, error) : NULL;
    struct static_view view = {arguments->options[OPTION_STACK],
                               arguments->options[OPTION_NEVER_RAN]};
    return program && report_static_graph(report, program, view, error);
}

bool print_graph(const struct arguments *arguments, struct report report, GError **error)
{
    const char *const *options = arguments->options;
    if (!options[OPTION_STATIC] && (options[OPTION_STACK] || options[OPTION_NEVER_RAN]))
        return FAIL(error, "--stack and --never-ran read an image; add --static FIRMWARE.elf");
    if (options[OPTION_STATIC] && options[OPTION_BY])
        return FAIL(error, "--by splits a run's edges, not an image's; leave it out");
    bool is_tree = !options[OPTION_STATIC] && graph_is_tree(&report);
    if (options[OPTION_DEPTH] && !is_tree)
        return FAIL(error, "--depth cuts the tree, and this is a list of edges; leave it out");

    bool wants_run = !options[OPTION_STATIC] || options[OPTION_RUN] || options[OPTION_NEVER_RAN] ||
                     options[OPTION_THREAD] || options[OPTION_CORE] || options[OPTION_FROM] ||
                     options[OPTION_TO];
    if (!wants_run)
        return print_static(arguments, &report, error);
    /* An image has functions that the run never saw. */
    const char *function =
        options[OPTION_STATIC] ? g_steal_pointer(&report.filter.function) : report.filter.function;
    g_auto(Run) run = {0};
    g_autoptr(Store) store = open_run(arguments, &report, &run, is_tree, error);
    report.filter.function = function;
    return store && (options[OPTION_STATIC] ? print_static(arguments, &report, error)
                                            : report_graph(&report, error));
}

bool command_graph(const struct arguments *arguments, GError **error)
{
    struct report report;
    return read_report_options(arguments, &report, error) && print_graph(arguments, report, error);
}
