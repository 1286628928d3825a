/* rtscope export. */
#include "host/export/export.h"

#include "host/analysis/deadlines.h"
#include "host/cli/commands.h"
#include "host/cli/draft.h"
#include "host/text/spelling.h"
#include "host/text/text.h"
#include "host/web/page.h"

#define FILTERS (WITH(FROM) | WITH(TO) | WITH(THREAD) | WITH(CORE) | WITH(FUNCTION))
#define OF_SUMS (FILTERS | WITH(RAW) | WITH(SAMPLES))

struct request {
    struct arguments arguments;
    const struct format_of_export *format;
    bool is_of_samples;
};

static bool write_run(const struct request *request, const struct draft *draft, GError **error);
static bool write_dot(const struct request *request, const struct draft *draft, GError **error);
static bool write_page(const struct request *request, const struct draft *draft, GError **error);

static const struct format_of_export {
    const char *name;
    /* The command whose reading of the run it shares. */
    const char *like;
    uint64_t options;
    bool (*write)(const struct request *request, const struct draft *draft, GError **error);
    /* For write_run; NULL for the one that fills a folder. */
    report_function *export;
} formats[] = {
    {"html", "summary",
     WITH(FROM) | WITH(TO) | WITH(SAMPLES) | WITH(STATIC) | WITH(DEADLINE) | WITH(BASE), write_page,
     NULL},
    {"perfetto", "replay", FILTERS, write_run, export_perfetto},
    {"ctf", "replay", FILTERS, write_run, NULL},
    {"pprof", "graph", OF_SUMS, write_run, export_pprof},
    {"callgrind", "graph", OF_SUMS, write_run, export_callgrind},
    {"folded", "graph", OF_SUMS, write_run, export_folded},
    {"dot", "graph", OF_SUMS | WITH(STATIC), write_dot, NULL},
    {"lcov", "export", 0, write_run, export_lcov},
};

static struct store *open_for(const struct request *request, const struct draft *draft,
                              struct report *report, struct run *run, GError **error)
{
    if (!read_report_options(&request->arguments, report, error))
        return NULL;
    report->out = draft->file;
    report->is_of_samples = request->is_of_samples;
    g_autoptr(Store) store = open_run(&request->arguments, report, run, true, error);
    return store && (!request->is_of_samples || check_sampled(run, error)) ? g_steal_pointer(&store)
                                                                           : NULL;
}

static bool write_run(const struct request *request, const struct draft *draft, GError **error)
{
    struct report report;
    g_auto(Run) run = {0};
    g_autoptr(Store) store = open_for(request, draft, &report, &run, error);
    return store && (draft->file ? request->format->export(&report, error)
                                 : export_ctf(&report, draft->path, error));
}

static bool write_sampled_dot(const struct request *request, const struct draft *draft,
                              GError **error)
{
    struct report report;
    g_auto(Run) run = {0};
    g_autoptr(Store) store = open_for(request, draft, &report, &run, error);
    report.format = FORMAT_DOT;
    report.filter.by = BY_EDGE;
    return store && report_samples(&report, error);
}

static bool write_dot(const struct request *request, const struct draft *draft, GError **error)
{
    if (request->is_of_samples)
        return write_sampled_dot(request, draft, error);
    struct report report;
    if (!read_report_options(&request->arguments, &report, error))
        return false;
    report.out = draft->file;
    report.format = FORMAT_DOT;
    return print_graph(&request->arguments, report, error);
}

static bool write_page(const struct request *request, const struct draft *draft, GError **error)
{
    const struct arguments *arguments = &request->arguments;
    struct request of_calls = *request;
    of_calls.is_of_samples = false;
    struct report report;
    g_auto(Run) run = {0};
    g_autoptr(Store) store = open_for(&of_calls, draft, &report, &run, error);
    g_autoptr(GArray) deadlines = deadlines_new();
    report.deadlines = deadlines;
    report.is_of_samples = request->is_of_samples;
    return store && (!report.is_of_samples || check_sampled(&run, error)) &&
           read_deadlines(arguments, &report, deadlines, error) &&
           export_page(&report,
                       &(struct page_sources){database_path(arguments),
                                              arguments->options[OPTION_BASE],
                                              arguments->options[OPTION_STATIC]},
                       error);
}

GPtrArray *list_exports(void)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_ptr_array_add(names, (char *)formats[i].name);
    return names;
}

static const struct format_of_export *find_format(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strcasecmp(formats[i].name, name) == 0)
            return &formats[i];
    g_autoptr(GPtrArray) all = list_exports();
    g_autofree char *advice = spelling_choices(name, all);
    return FAIL_NULL(error, "there is no export %s%s", name, advice);
}

static bool check_options(const struct arguments *arguments, const struct format_of_export *format,
                          GError **error)
{
    const char *path = arguments->options[OPTION_OUTPUT];
    uint64_t allowed = format->options | WITH(OUTPUT) | WITH(RUN) | WITH(DB);
    for (enum option_number option = 0; option < OPTION_COUNT; option++)
        if (arguments->options[option] && !(allowed >> option & 1))
            return FAIL(error, "--%s does not apply to %s; leave it out",
                        option_descriptions[option].name, format->name);
    if (!path)
        return FAIL(error,
                    "export needs a file to write; give -o FILE, or -o - for standard output");
    return !(is_same_file(path, database_path(arguments)) ||
             is_same_file(path, arguments->options[OPTION_STATIC])) ||
           FAIL(error, "-o %s would overwrite the database or the image; choose another file",
                path);
}

/* Any fault is told when the run is opened in earnest. */
static bool has_only_samples(const struct arguments *arguments)
{
    g_autoptr(Store) store = store_open(database_path(arguments), STORE_READ, NULL);
    g_auto(Run) run = {0};
    return store && store_find_run(store, arguments->options[OPTION_RUN], &run, NULL) &&
           run.sample_rate > 0 && !store_has_calls(store, &run);
}

/* Most formats have no place for it. */
static void tell_if_incomplete(const struct request *request)
{
    const struct arguments *arguments = &request->arguments;
    g_autoptr(Store) store = store_open(database_path(arguments), STORE_READ, NULL);
    g_auto(Run) run = {0};
    if (!store || !store_find_run(store, arguments->options[OPTION_RUN], &run, NULL))
        return;
    if (request->is_of_samples)
        run_rely_on_notes(&run, run.lost_samples);
    else if (strcmp(arguments->command, "replay") == 0)
        run_rely_on_events(&run);
    g_autoptr(GString) text = g_string_new(NULL);
    append_phrase(text, "Run %n is ", run.name);
    append_run_state(text, &run);
    if (!run.is_complete)
        fprintf(stderr, "%s.\n", text->str);
}

bool command_export(const struct arguments *arguments, GError **error)
{
    const struct format_of_export *format = find_format(arguments->operands[0], error);
    if (!format || !check_options(arguments, format, error))
        return false;
    struct request request = {*arguments, format, arguments->options[OPTION_SAMPLES]};
    if (format->options & WITH(SAMPLES) &&
        (format->write == write_page || !arguments->options[OPTION_STATIC]))
        request.is_of_samples |= has_only_samples(arguments);
    request.arguments.command =
        request.is_of_samples && format->write != write_page ? "samples" : format->like;
    struct draft draft;
    bool is_folder = format->write == write_run && !format->export;
    if (!draft_open(&draft, arguments->options[OPTION_OUTPUT], is_folder, error) ||
        !draft_close(&draft, format->write(&request, &draft, error), error))
        return false;
    if (!arguments->options[OPTION_STATIC] || arguments->options[OPTION_RUN])
        tell_if_incomplete(&request);
    return true;
}
