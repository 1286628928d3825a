/* The commands that the daemon carries out, and the two that it does if it holds the database. */
#include "host/daemon/control.h"

#include "host/cli/commands.h"

static bool ask_daemon(const struct arguments *arguments, const char *last_word, GError **error)
{
    const char *words[4] = {arguments->command};
    for (size_t i = 0; i < arguments->operand_count; i++)
        words[1 + i] = arguments->operands[i];
    words[1 + arguments->operand_count] = last_word;
    g_autofree char *reply = control_ask(database_path(arguments), words, error);
    if (reply)
        fputs(reply, stdout);
    return reply;
}

bool command_control(const struct arguments *arguments, GError **error)
{
    return ask_daemon(arguments, NULL, error);
}

bool command_status(const struct arguments *arguments, GError **error)
{
    struct report report;
    return read_report_options(arguments, &report, error) &&
           ask_daemon(arguments, format_names[report.format], error);
}

bool command_edit_runs(const struct arguments *arguments, GError **error)
{
    if (ask_daemon(arguments, NULL, error))
        return true;
    if ((*error)->code != CONTROL_ERROR_NO_DAEMON)
        return false;
    g_clear_error(error);
    if (!g_file_test(database_path(arguments), G_FILE_TEST_EXISTS))
        return FAIL(error, "there is no database %s; name it with --db", database_path(arguments));
    g_autoptr(Store) store = store_open(database_path(arguments), STORE_WRITE, error);
    char *const *names = arguments->operands;
    return store &&
           (arguments->operand_count == 2 ? store_rename_run(store, names[0], names[1], error)
                                          : store_delete_run(store, names[0], error));
}
