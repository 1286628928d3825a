/* rtscope record and rtscope daemon. Standard output is the firmware's console; its own words go to
 * standard error. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/cli/commands.h"
#include "host/cli/source.h"
#include "host/daemon/control.h"
#include "host/daemon/recorder.h"
#include "host/report/table.h"
#include "host/text/terminal.h"
#include "host/text/text.h"

static volatile sig_atomic_t should_stop;
static bool has_stored_run, shares_terminal;
/* The progress line would overwrite the start of the console's line. */
static bool console_is_inside_line;

/* The terminal's Ctrl-C reaches a Linux program too, and it decides what that means. */
static void stop_soon(int number, siginfo_t *origin, void *context)
{
    (void)context;
    if (!shares_terminal || number != SIGINT || origin->si_code != SI_KERNEL)
        should_stop = true;
}

static void print_console(const void *text, size_t size)
{
    if (size == 0)
        return;
    progress_clear();
    fwrite(text, 1, size, stdout);
    /* A console that nobody reads must not end the recording. */
    fflush(stdout);
    clearerr(stdout);
    console_is_inside_line = ((const char *)text)[size - 1] != '\n' && isatty(STDOUT_FILENO);
}

static void print_progress(const struct recording *recording)
{
    if (console_is_inside_line || shares_terminal || !recording->player)
        return;
    g_autoptr(GString) line = g_string_new("Recording: ");
    g_autofree char *size = g_format_size((guint64)recording->run.wire_bytes);
    bool is_totals = recording->run.mode == RTS_MODE_TOTALS;
    append_duration(line, is_totals ? recording->run.elapsed_ns : recording->player->now_ns);
    g_string_append_printf(line, ", %s, ", size);
    append_count(line, is_totals ? recording->run.lost_events
                                 : profile_tally(recording->player->profile)->lost_events);
    progress_show(g_string_append(line, " events lost. Ctrl-C stops.")->str);
}

static void print_stored(const struct recording *recording)
{
    has_stored_run = true;
    progress_clear();
    g_autoptr(GString) line = g_string_new(console_is_inside_line ? "\n" : "");
    append_printable(g_string_append(line, "Recorded run "), recording->run.name);
    if (recording->run.is_agentless)
        append_phrase(line, ": %c instructions under %n", recording->run.elapsed_ns,
                      recording->plan->source);
    else
        append_phrase(line, ": %t", recording->run.elapsed_ns);
    append_run_state(g_string_append(line, ", "), &recording->run);
    if (recording->plan->image->is_linux && recording->run.end == RUN_FAULT)
        g_string_append_printf(line, " (signal %d, %s)", recording->run.exit_status,
                               g_strsignal(recording->run.exit_status));
    else if (recording->plan->image->is_linux && recording->run.end == RUN_EXIT &&
             recording->run.exit_status == 0)
        g_string_append(line, ", exit status 0");
    if (profile_tally(recording->player->profile)->too_deep_calls > 0)
        g_string_append_printf(line, " (calls nested deeper than %d, the limit)", MAX_CALL_DEPTH);
    if (profile_tally(recording->player->profile)->skipped_calls > 0 ||
        recording->totals_loss.skipped_calls > 0)
        g_string_append(
            line, " (calls ran deeper than the shadow stack, or on a stack that is no thread's)");
    fprintf(stderr, "%s.\n", line->str);
}

static void print_notice(const char *message)
{
    progress_clear();
    g_autofree char *text = printable(message);
    fprintf(stderr, "rtscope: %s\n", text);
}

/* An earlier capture is replaced only by one that gave a run: until then the bytes go to `*draft`.
 */
static bool open_raw(const struct arguments *arguments, struct recorder_plan *plan, char **draft,
                     GError **error)
{
    const char *path = plan->raw_path = arguments->options[OPTION_SAVE_RAW];
    if (!path)
        return true;
    if (is_same_file(path, arguments->operands[0]) ||
        is_same_file(path, database_path(arguments)) ||
        is_same_file(path, arguments->options[OPTION_INPUT]) ||
        is_same_file(path, arguments->options[OPTION_RAM_DUMP]))
        return FAIL(error,
                    "--save-raw would overwrite %s, which this recording uses; choose another file",
                    path);
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0)
        *draft = g_strdup_printf("%s.%d", path, getpid());
    plan->raw = fopen(*draft ? *draft : path, *draft ? "wbxe" : "wbe");
    return plan->raw || FAIL(error, "cannot write to %s: %s; choose another --save-raw", path,
                             g_strerror(errno));
}

static char *run_name(const struct arguments *arguments)
{
    if (arguments->options[OPTION_RUN])
        return g_strdup(arguments->options[OPTION_RUN]);
    char *name = g_filename_display_basename(arguments->operands[0]);
    char *extension = strrchr(name, '.');
    if (extension && extension != name)
        *extension = '\0';
    return name;
}

static void catch_signals(void)
{
    const struct sigaction stop = {.sa_sigaction = stop_soon, .sa_flags = SA_RESTART | SA_SIGINFO};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    /* Unless nohup has asked to carry on. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
        sigaction(SIGHUP, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
}

static bool close_raw(const struct recorder_plan *plan, const char *draft, GError **error)
{
    if (plan->raw)
        fclose(plan->raw);
    if (draft && !has_stored_run)
        unlink(draft);
    else if (draft && rename(draft, plan->raw_path) != 0)
        return FAIL(error, "cannot replace %s: %s; the capture is in %s", plan->raw_path,
                    g_strerror(errno), draft);
    return true;
}

bool record_into(const struct arguments *arguments, struct recorder_plan *plan, GError **error)
{
    bool is_daemon = strcmp(arguments->command, "daemon") == 0;
    shares_terminal =
        plan->recording.image->is_linux && !is_daemon && !arguments->options[OPTION_INPUT];
    plan->control = -1;
    plan->should_stop = &should_stop;
    plan->listener =
        (struct recorder_listener){print_console, print_progress, print_stored, print_notice};
    g_autoptr(Store) store = store_open(database_path(arguments), STORE_WRITE, error);
    g_autofree char *name = run_name(arguments);
    g_autofree char *draft = NULL;
    if (!store || (arguments->options[OPTION_RUN] && !store_check_new_name(store, name, error)))
        return false;
    plan->recording.store = store;
    plan->recording.name = name;
    catch_signals();
    if (is_daemon && (plan->control = control_listen(database_path(arguments), error)) < 0)
        return false;
    bool is_fine = open_raw(arguments, plan, &draft, error) && recorder_run(plan, error);
    progress_clear();
    if (is_daemon)
        control_close(plan->control, database_path(arguments));
    return close_raw(plan, draft, is_fine ? error : NULL) && is_fine;
}

bool command_record(const struct arguments *arguments, GError **error)
{
    struct recorder_plan plan = {
        .recording.source = source_name(arguments),
        .recording.is_emulated = arguments->options[OPTION_QEMU],
        .open_link = open_source,
        .link_argument = arguments,
    };
    if (!check_source(arguments, error) ||
        !option_time(arguments, OPTION_DURATION, 1, &plan.recording.duration_ns, error) ||
        !option_size(arguments, OPTION_KEEP_EVENTS, &plan.recording.most_event_bytes, error) ||
        !(plan.recording.image = open_source_image(arguments, error)))
        return false;
    bool is_fine = record_into(arguments, &plan, error);
    image_close(plan.recording.image);
    return is_fine;
}
