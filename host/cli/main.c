/* Finds the command, runs it, and turns its error into one line and an exit status. */
#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>

#include "host/cli/help.h"
#include "host/store/replay.h"
#include "host/text/terminal.h"
#include "host/text/text.h"
#include "host/version.h"

enum {
    EXIT_VERDICT = 1,
    EXIT_ERROR = 2,
    FIRST_PROGRESS_US = G_USEC_PER_SEC / 2,
    PROGRESS_SPACING_US = G_USEC_PER_SEC / 10,
};

/* What ends soon shows none. */
static void show_replay(const struct run *run, int64_t now_ns)
{
    static int64_t due_us;
    int64_t now_us = g_get_monotonic_time();
    if (due_us == 0)
        due_us = now_us + FIRST_PROGRESS_US;
    if (!run) {
        progress_clear();
    } else if (now_us >= due_us) {
        g_autoptr(GString) line = g_string_new(NULL);
        append_phrase(line, "Reading the events of run %n: at %t of %t", run->name, now_ns,
                      run->elapsed_ns);
        progress_show(line->str);
        due_us = now_us + PROGRESS_SPACING_US;
    }
}

static bool run_command(int count, char **words, GError **error)
{
    const struct command *command = find_command(words[0], error);
    g_auto(Arguments) arguments = {0};
    if (!command ||
        !parse_arguments(count, words, command->options | WITH(HELP), &arguments, error))
        return false;
    if (arguments.options[OPTION_HELP]) {
        print_command_help(command);
        return true;
    }
    g_auto(GStrv) operands = g_strsplit(command->operand ? command->operand : "", " ", -1);
    size_t wanted = g_strv_length(operands);
    if (arguments.operand_count < wanted && operands[arguments.operand_count][0] != '[')
        return FAIL(error, "%s needs %s, as in: rtscope %s %s", command->name, command->operand,
                    command->name, command->example);
    if (arguments.operand_count > wanted && !(wanted > 0 && strstr(operands[wanted - 1], "...")))
        return FAIL(error, "%s does not expect %s; see rtscope %s --help", command->name,
                    arguments.operands[wanted], command->name);
    replay_progress = command->topic == REPORTS || command->topic == RUNS ? show_replay : NULL;
    return command->run(&arguments, error);
}

static bool run(int count, char **words, GError **error)
{
    if (count == 0)
        return FAIL(error, "no command was given; rtscope --help lists them");
    if (strcmp(words[0], "--version") == 0) {
        puts("rtscope " RTSCOPE_VERSION);
        return true;
    }
    if (!g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, words[0]))
        return run_command(count, words, error);
    if (count > 1)
        return run_command(2, (char *[]){words[1], "--help", NULL}, error);
    print_overview();
    return true;
}

int main(int count, char **words)
{
    /* Only the character set: numbers keep their point. */
    setlocale(LC_CTYPE, "");
    /* A limit on file size then shows as an error of the write. */
    signal(SIGXFSZ, SIG_IGN);
    /* Left alone, glibc raises this, and the sums' arrays fragment a long recording's heap. */
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    g_autoptr(GError) error = NULL;
    if (run(count - 1, words + 1, &error) && (fflush(stdout) != 0 || ferror(stdout)))
        (void)FAIL(&error, "cannot write the output: %s; send it somewhere with room",
                   g_strerror(errno));
    if (!error)
        return EXIT_SUCCESS;
    progress_clear();
    fflush(stdout);
    g_autofree char *message = printable(error->message);
    fprintf(stderr, "rtscope: %s\n", message);
    return error->code == ERROR_IS_VERDICT ? EXIT_VERDICT : EXIT_ERROR;
}
