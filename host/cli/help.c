#include "host/cli/help.h"

#include "host/text/terminal.h"
#include "host/version.h"

#define PURPOSE "shows where the time goes in multicore firmware"

static char *usage_of(const struct command *command)
{
    return g_strconcat("rtscope ", command->name, command->operand ? " " : "",
                       command->operand ? command->operand : "",
                       command->options ? " [OPTIONS]" : "", NULL);
}

static char *option_usage(enum option_number option)
{
    return g_strconcat("--", option_descriptions[option].name,
                       option_descriptions[option].value ? " " : NULL,
                       option_descriptions[option].value, NULL);
}

void print_overview(void)
{
    puts("rtscope " PURPOSE ".\n\nUsage: rtscope COMMAND [OPTIONS]");
    for (size_t i = 0; i < command_count; i++) {
        if (i == 0 || commands[i].topic != commands[i - 1].topic) {
            putchar('\n');
            print_styled_line(stdout, STYLE_HEADING, topic_titles[commands[i].topic]);
        }
        print_wrapped(stdout, (size_t)printf("  %-11s ", commands[i].name), commands[i].purpose);
    }
    putchar('\n');
    print_wrapped(stdout, 0,
                  "rtscope COMMAND --help lists a command's options, and rtscope --version gives "
                  "the version.");
}

void print_command_help(const struct command *command)
{
    g_autofree char *usage = usage_of(command);
    g_autofree char *purpose = g_strconcat(command->purpose, ".", NULL);
    print_wrapped(stdout, 0, purpose);
    printf("\nUsage: %s\n%s", usage, command->options ? "\n" : "");
    for (enum option_number option = 0; option < OPTION_COUNT; option++) {
        g_autofree char *words = option_usage(option);
        if (command->options >> option & 1)
            print_wrapped(stdout, (size_t)printf("  %-24s ", words),
                          option_descriptions[option].help);
    }
    printf("\nExample: rtscope %s %s\n", command->name, command->example);
}

/* A line of text after a line of requests. Hyphens and quotes stay what a user has to type. */
static void print_roff(const char *requests, const char *text)
{
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    g_string_replace(escaped, "'", "\\(aq", 0);
    printf("%s\\&%s\n", requests, escaped->str);
}

static void print_command_entry(const struct command *command)
{
    g_autofree char *usage = usage_of(command);
    g_autofree char *purpose = g_strconcat(command->purpose, ".", NULL);
    g_autofree char *example =
        g_strjoin(" ", "Example: rtscope", command->name, command->example, NULL);
    g_autoptr(GString) options = g_string_new("Options:");
    for (enum option_number option = 0; option < OPTION_COUNT; option++)
        if (command->options >> option & 1)
            g_string_append_printf(options, " --%s", option_descriptions[option].name);
    print_roff(".TP 4\n.B\n", usage);
    print_roff("", purpose);
    if (command->options)
        print_roff(".br\n", options->str);
    print_roff(".br\n", example);
}

bool command_manual(const struct arguments *arguments, GError **error)
{
    (void)arguments;
    (void)error;
    puts(".TH RTSCOPE 1 \"\" \"rtscope " RTSCOPE_VERSION
         "\"\n.nh\n.ad l\n.SH NAME\nrtscope \\- " PURPOSE);
    print_roff(".SH SYNOPSIS\n", "rtscope COMMAND [OPTIONS]");
    print_roff(".br\n", "rtscope --help | --version");
    print_roff(
        ".SH DESCRIPTION\n",
        "An agent in the firmware records calls, context switches and interrupts on every core. "
        "rtscope "
        "stores each run in an SQLite file, and reports on the latest unless --run names another. "
        "A TIME is a number with ns, us, ms or s.");
    puts(".SH COMMANDS");
    for (size_t i = 0; i < command_count; i++) {
        if (i == 0 || commands[i].topic != commands[i - 1].topic)
            print_roff(".SS\n", topic_titles[commands[i].topic]);
        print_command_entry(&commands[i]);
    }
    puts(".SH OPTIONS");
    for (enum option_number option = 0; option < OPTION_COUNT; option++) {
        g_autofree char *words = option_usage(option);
        print_roff(".TP 4\n.B\n", words);
        print_roff("", option_descriptions[option].help);
    }
    print_roff(".SH EXIT STATUS\n", "0 when done; 1 if check, diff or selftest finds a fault; 2 "
                                    "after an error, which is one line on standard error.");
    print_roff(".SH ENVIRONMENT\n.TP 4\n.B NO_COLOR\n",
               "Unless empty, text on a terminal has no colour or weight.");
    print_roff(".SH SEE ALSO\n",
               "The whole manual, in share/doc/rtscope below the prefix of the installation.");
    return true;
}
