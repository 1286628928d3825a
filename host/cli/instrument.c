/* rtscope instrument. */
#include "host/analysis/lines.h"
#include "host/cli/budget.h"
#include "host/cli/commands.h"
#include "host/instrument/stubs.h"
#include "host/outline/outline.h"

static bool read_patterns(const char *path, GPtrArray *patterns, GError **error)
{
    g_auto(GStrv) lines = read_lines(path, "a pattern", error);
    for (char **line = lines; line && *line; line++)
        if (**line)
            g_ptr_array_add(patterns, g_strdup(*line));
    return lines;
}

bool gather_patterns(const struct arguments *arguments, enum option_number option,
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
