#include "host/cli/options.h"

#include <getopt.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/text/spelling.h"

#define REPEATABLE (WITH(ONLY) | WITH(SKIP) | WITH(DEADLINE))

enum {
    /* Above any short option. */
    FIRST_OPTION_CODE = 256,
};

#define OPTION_DESCRIPTION(NAME, name, value, help) {name, value, help},
const struct option_description option_descriptions[OPTION_COUNT] = {OPTIONS(OPTION_DESCRIPTION)};

GPtrArray *list_options(uint64_t allowed)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (enum option_number option = 0; option < OPTION_COUNT; option++)
        if (allowed >> option & 1)
            g_ptr_array_add(names, g_strconcat("--", option_descriptions[option].name, NULL));
    return names;
}

static bool refuse_option(const char *command, const char *word, uint64_t allowed, GError **error)
{
    g_autoptr(GPtrArray) names = list_options(allowed);
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    g_autofree char *hint = spelling_hint(name, names);
    return FAIL(error, "%s has no option %s%s; see rtscope %s --help", command, word, hint,
                command);
}

bool parse_arguments(int count, char **words, uint64_t allowed, struct arguments *arguments,
                     GError **error)
{
    struct option known[OPTION_COUNT + 1] = {0};
    for (int i = 0, next = 0; i < OPTION_COUNT; i++)
        if (allowed >> i & 1)
            known[next++] =
                (struct option){option_descriptions[i].name, option_descriptions[i].value != NULL,
                                NULL, FIRST_OPTION_CODE + i};
    *arguments = (struct arguments){.command = words[0]};
    for (int i = 1; allowed & (WITH(START) | WITH(QEMU)) && i < count; i++) {
        if (strcmp(words[i], "--") == 0) {
            arguments->own_command = i + 1 < count ? words + i + 1 : NULL;
            count = i;
        }
    }
    optind = 0;
    for (int code; (code = getopt_long(count, words, allowed & WITH(OUTPUT) ? ":ho:" : ":h", known,
                                       NULL)) != -1;) {
        if (code == ':')
            return FAIL(error, "%s needs a value; see rtscope %s --help", words[optind - 1],
                        words[0]);
        if (code == '?' && optopt > 0 && optopt < FIRST_OPTION_CODE)
            return FAIL(error, "%s has no option -%c; see rtscope %s --help", words[0], optopt,
                        words[0]);
        if (code == '?')
            return refuse_option(words[0], words[optind - 1], allowed, error);
        int option = code == 'h'   ? OPTION_HELP
                     : code == 'o' ? OPTION_OUTPUT
                                   : code - FIRST_OPTION_CODE;
        if (REPEATABLE >> option & 1) {
            if (!arguments->repeated[option])
                arguments->repeated[option] = g_ptr_array_new();
            g_ptr_array_add(arguments->repeated[option], optarg);
            continue;
        }
        if (arguments->options[option])
            return FAIL(error, "--%s is given twice; give it once",
                        option_descriptions[option].name);
        arguments->options[option] = optarg ? optarg : "";
    }
    arguments->operands = words + optind;
    arguments->operand_count = (size_t)(count - optind);
    return true;
}

void arguments_clear(struct arguments *arguments)
{
    for (unsigned i = 0; i < OPTION_COUNT; i++)
        g_clear_pointer(&arguments->repeated[i], g_ptr_array_unref);
}

bool option_size(const struct arguments *arguments, enum option_number option, int64_t *bytes,
                 GError **error)
{
    static const struct unit units[] = {
        {"B", 1},    {"k", 1e3L},  {"kB", 1e3L},     {"M", 1e6L},      {"MB", 1e6L},
        {"G", 1e9L}, {"GB", 1e9L}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}};
    const char *text = arguments->options[option];
    long double value = (long double)*bytes;
    if (text && (parse_quantity(text, units, G_N_ELEMENTS(units), &value) < 0 || value < 1))
        return FAIL(error,
                    "--%s %s is not a size above 0; write a number and its unit, as in 500MB",
                    option_descriptions[option].name, text);
    *bytes = (int64_t)value;
    return true;
}

bool option_time(const struct arguments *arguments, enum option_number option, int64_t least_ns,
                 int64_t *value, GError **error)
{
    const char *text = arguments->options[option];
    return !text || (parse_time(text, value) && *value >= least_ns) ||
           FAIL(error,
                "--%s %s is not a time%s; write a number and its unit (ns, us, ms or s), as "
                "in 2.5ms",
                option_descriptions[option].name, text, least_ns ? " above 0" : "");
}

bool option_integer(const struct arguments *arguments, enum option_number option, int64_t least,
                    int64_t most, int64_t *value, GError **error)
{
    const char *text = arguments->options[option];
    return !text || g_ascii_string_to_signed(text, 10, least, most, value, NULL) ||
           FAIL(error,
                "--%s %s is out of range; give a whole number from %" G_GINT64_FORMAT
                " to %" G_GINT64_FORMAT,
                option_descriptions[option].name, text, least, most);
}

bool option_choice(const struct arguments *arguments, enum option_number option,
                   const char *const *choices, unsigned count, unsigned *value, GError **error)
{
    const char *text = arguments->options[option];
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (unsigned i = 0; text && i < count; i++) {
        if (!choices[i])
            continue;
        if (g_ascii_strcasecmp(text, choices[i]) == 0) {
            *value = i;
            return true;
        }
        g_ptr_array_add(all, (char *)choices[i]);
    }
    g_autofree char *advice = text ? spelling_choices(text, all) : NULL;
    return !text ||
           FAIL(error, "--%s %s is not known%s", option_descriptions[option].name, text, advice);
}

const char *database_path(const struct arguments *arguments)
{
    return arguments->options[OPTION_DB] ? arguments->options[OPTION_DB] : "rtscope.db";
}

bool is_same_file(const char *path, const char *other)
{
    struct stat a;
    struct stat b;
    return other && stat(path, &a) == 0 && S_ISREG(a.st_mode) &&
           (strcmp(other, "-") == 0 ? fstat(STDIN_FILENO, &b) : stat(other, &b)) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
