/* rtscope instrument. */
#include "host/cli/budget.h"
#include "host/cli/commands.h"
#include "host/instrument/stubs.h"
#include "host/report/image_reports.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A pattern on each line; blank lines, and what follows a #, do not count. */
static bool read_patterns(const char *path, GPtrArray *patterns, GError **error)
{
    g_autofree char *text = NULL;
    size_t size;
    g_autoptr(GError) failure = NULL;
    if (!g_file_get_contents(path, &text, &size, &failure))
        return FAIL(error, "%s; name a file of patterns after the @", failure->message);
    if (!g_utf8_validate(text, (gssize)size, NULL))
        return FAIL(error, "%s is not UTF-8 text; save it as that, with a pattern on each line",
                    path);
    g_auto(GStrv) lines = g_strsplit_set(
        text + (g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0), "\r\n", -1);
    for (char **line = lines; *line; line++) {
        (*line)[strcspn(*line, "#")] = '\0';
        if (*g_strstrip(*line))
            g_ptr_array_add(patterns, g_strdup(*line));
    }
    return true;
}

static bool gather_patterns(const struct arguments *arguments, enum option_number option,
                            GPtrArray *patterns, GError **error)
{
    const GPtrArray *given = arguments->repeated[option];
    for (guint i = 0; given && i < given->len; i++) {
        const char *pattern = given->pdata[i];
        if (pattern[0] != '@')
            g_ptr_array_add(patterns, g_strdup(pattern));
        else if (!read_patterns(pattern + 1, patterns, error))
            return false;
    }
    /* No pattern at all would mean every function. */
    return !given || patterns->len > 0 || option != OPTION_ONLY ||
           FAIL(error, "the files after --only hold no pattern; write one on each line");
}

bool command_instrument(const struct arguments *arguments, GError **error)
{
    const char *input = arguments->operands[0];
    const char *output = arguments->options[OPTION_OUTPUT];
    if (!output)
        return FAIL(error, "instrument needs a file to write; give -o OUT.elf");
    if (is_same_file(output, input))
        return FAIL(error, "-o %s would overwrite the input; choose another file", output);
    g_autoptr(GPtrArray) only = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) skip = g_ptr_array_new_with_free_func(g_free);
    struct report report;
    if (!read_report_options(arguments, &report, error) ||
        !gather_patterns(arguments, OPTION_ONLY, only, error) ||
        !gather_patterns(arguments, OPTION_SKIP, skip, error))
        return false;

    g_autoptr(Image) image = image_open(input, error);
    g_autoptr(Program) program = image ? program_read(image, error) : NULL;
    if (!program || !check_instrumentable(program, error))
        return false;
    struct verdict *verdicts = choose_probes(program, &(struct choice){only, skip}, error);
    g_autoptr(GString) outcome = g_string_new(NULL);
    bool is_fine = verdicts && apply_budget(arguments, program, verdicts, outcome, error) &&
                   write_probed_image(program, verdicts, output, error) &&
                   report_probes(&report, program, verdicts, error);
    if (is_fine && report.format == FORMAT_TABLE)
        fputs(outcome->str, stdout);
    verdicts_free(verdicts, program->routine_count);
    return is_fine;
}
