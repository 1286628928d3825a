/* rtscope record. Standard output is the firmware's console; its own words go to standard error. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/cli/commands.h"
#include "host/daemon/recorder.h"
#include "host/report/table.h"
#include "host/report/text.h"

static volatile sig_atomic_t should_stop;
static bool shows_progress, has_stored_run;
/* The progress line would overwrite the start of the console's line. */
static bool console_is_inside_line;

static void stop_soon(int number)
{
    (void)number;
    should_stop = true;
}

static void clear_progress(void)
{
    if (shows_progress)
        fputs("\r\033[K", stderr);
    shows_progress = false;
}

static void print_console(const void *text, size_t size)
{
    if (size == 0)
        return;
    clear_progress();
    fwrite(text, 1, size, stdout);
    /* A console that nobody reads must not end the recording. */
    fflush(stdout);
    clearerr(stdout);
    console_is_inside_line = ((const char *)text)[size - 1] != '\n' && isatty(STDOUT_FILENO);
}

static void print_progress(const struct recording *recording)
{
    if (!isatty(STDERR_FILENO) || console_is_inside_line || !recording->player)
        return;
    g_autoptr(GString) line = g_string_new("\rRecording: ");
    g_autofree char *size = g_format_size((guint64)recording->run.wire_bytes);
    append_duration(line, recording->player->now_ns);
    g_string_append_printf(line, ", %s, ", size);
    append_count(line, profile_tally(recording->player->profile)->lost_events);
    fprintf(stderr, "%s events lost. Ctrl-C stops.\033[K", line->str);
    shows_progress = true;
}

static void print_stored(const struct recording *recording)
{
    has_stored_run = true;
    clear_progress();
    g_autoptr(GString) line = g_string_new(console_is_inside_line ? "\n" : "");
    append_printable(g_string_append(line, "Recorded run "), recording->run.name);
    append_duration(g_string_append(line, ": "), recording->run.elapsed_ns);
    append_run_state(g_string_append(line, ", "), &recording->run);
    if (profile_tally(recording->player->profile)->too_deep_calls > 0)
        g_string_append_printf(line, " (calls nested deeper than %d, the limit)", MAX_CALL_DEPTH);
    if (profile_tally(recording->player->profile)->skipped_calls > 0)
        g_string_append(
            line, " (calls ran deeper than the shadow stack, or on a stack that is no thread's)");
    fprintf(stderr, "%s.\n", line->str);
}

static bool check_options(const struct arguments *arguments, GError **error)
{
    const char *const *options = arguments->options;
    if (!!options[OPTION_QEMU] + !!options[OPTION_CONNECT] + !!options[OPTION_INPUT] != 1)
        return FAIL(error, "record needs exactly one source; give --qemu, --connect or --input");
    if (options[OPTION_CLOCK] && !options[OPTION_QEMU])
        return FAIL(
            error, "--clock sets the clock of --qemu; leave it out, as a firmware reports its own");
    if (options[OPTION_RUN] &&
        (!*options[OPTION_RUN] || !g_utf8_validate(options[OPTION_RUN], -1, NULL)))
        return FAIL(error, "the name after --run is empty or not UTF-8; choose another");
    return true;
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
        is_same_file(path, arguments->options[OPTION_INPUT]))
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

static struct link *open_source(const struct arguments *arguments, const struct image *image,
                                GError **error)
{
    if (arguments->options[OPTION_INPUT])
        return link_open_file(arguments->options[OPTION_INPUT], error);
    if (arguments->options[OPTION_CONNECT])
        return link_open_socket(arguments->options[OPTION_CONNECT], error);
    int64_t clock_hz = 0;
    if (!option_integer(arguments, OPTION_CLOCK, 1000000, 1000000000, &clock_hz, error))
        return NULL;
    return link_open_qemu(image, (uint64_t)clock_hz, error);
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
    const struct sigaction stop = {.sa_handler = stop_soon, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &stop, NULL);
    sigaction(SIGTERM, &stop, NULL);
    /* Unless nohup has asked to carry on. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
        sigaction(SIGHUP, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);
}

bool command_record(const struct arguments *arguments, GError **error)
{
    int64_t duration_ns = 0;
    if (!check_options(arguments, error) ||
        !option_time(arguments, OPTION_DURATION, 1, &duration_ns, error))
        return false;
    g_autoptr(Image) image = image_open(arguments->operands[0], error);
    if (!image || !image_check_agent(image, error))
        return false;
    g_autoptr(Store) store = store_open(database_path(arguments), STORE_WRITE, error);
    if (!store)
        return false;
    g_autofree char *name = run_name(arguments);
    if (arguments->options[OPTION_RUN] && store_has_run(store, name))
        return FAIL(error, "%s already has a run named %s; choose another name with --run",
                    database_path(arguments), name);
    g_autoptr(Link) link = open_source(arguments, image, error);
    if (!link)
        return false;
    struct recorder_plan plan = {
        .recording = {store, image, name, link->name, duration_ns},
        .link = link,
        .should_stop = &should_stop,
        .listener = {print_console, print_progress, print_stored},
    };
    g_autofree char *draft = NULL;
    if (!open_raw(arguments, &plan, &draft, error))
        return false;
    catch_signals();
    bool is_fine = recorder_run(&plan, error);
    clear_progress();
    if (plan.raw)
        fclose(plan.raw);
    if (draft && !has_stored_run)
        unlink(draft);
    else if (draft && rename(draft, plan.raw_path) != 0 && is_fine)
        return FAIL(error, "cannot replace %s: %s; the capture is in %s", plan.raw_path,
                    g_strerror(errno), draft);
    return is_fine;
}
