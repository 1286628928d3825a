/* rtscope export. The file is replaced only by a whole export. */
#include "host/export/export.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/cli/commands.h"

static const struct format_of_export {
    const char *name;
    report_function *write;
} formats[] = {
    {"lcov", export_lcov},
};

static const struct format_of_export *find_format(const char *name, GError **error)
{
    g_autoptr(GString) all = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strcasecmp(formats[i].name, name) == 0)
            return &formats[i];
        g_string_append_printf(all, "%s%s", i ? ", " : "", formats[i].name);
    }
    return FAIL_NULL(error, "there is no export %s; choose one of %s", name, all->str);
}

static bool write_file(const struct format_of_export *format, struct report *report,
                       const char *path, GError **error)
{
    struct stat status;
    bool is_in_place = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
    g_autofree char *draft =
        is_in_place ? g_strdup(path) : g_strdup_printf("%s.%d", path, getpid());
    report->out = fopen(draft, is_in_place ? "we" : "wxe");
    bool is_fine = report->out && format->write(report, error);
    is_fine = report->out && !(ferror(report->out) | fclose(report->out)) && is_fine &&
              (is_in_place || rename(draft, path) == 0);
    if (!is_fine && !*error)
        (void)FAIL(error, "cannot write %s: %s; choose another -o", path, g_strerror(errno));
    if (!is_fine && !is_in_place && report->out)
        unlink(draft);
    return is_fine;
}

bool command_export(const struct arguments *arguments, GError **error)
{
    const struct format_of_export *format = find_format(arguments->operands[0], error);
    const char *path = arguments->options[OPTION_OUTPUT];
    struct report report;
    if (!format || !read_report_options(arguments, &report, error))
        return false;
    if (!path)
        return FAIL(error,
                    "export needs a file to write; give -o FILE, or -o - for standard output");
    if (is_same_file(path, database_path(arguments)))
        return FAIL(error, "-o %s would overwrite the database; choose another file", path);
    g_auto(Run) run = {0};
    g_autoptr(Store) store = open_run(arguments, &report, &run, true, error);
    return store && (strcmp(path, "-") == 0 ? format->write(&report, error)
                                            : write_file(format, &report, path, error));
}
