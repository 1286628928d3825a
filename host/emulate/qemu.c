#include "host/emulate/qemu.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/emulate/command.h"
#include "host/emulate/plan.h"

enum {
    /* After it has been asked to end. */
    PATIENCE_US = 20 * G_USEC_PER_SEC,
};

extern const char plugin_start[], plugin_end[];

static bool make_outputs(struct qemu *qemu, GError **error)
{
    for (unsigned i = 0; i < QEMU_OUTPUTS; i++) {
        g_autofree char *path = NULL;
        qemu->outputs[i] = g_file_open_tmp("rtscope-XXXXXX", &path, NULL);
        if (qemu->outputs[i] < 0)
            return FAIL(error,
                        "cannot make a file for QEMU in %s: %s; set TMPDIR to a folder with "
                        "room",
                        g_get_tmp_dir(), g_strerror(errno));
        unlink(path);
    }
    return true;
}

/* QEMU's pipe device reads NAME.in and writes NAME.out, which may be a plain file. */
static const struct {
    const char *name;
    int descriptor;
} link_ends[] = {{LINK_NAME ".in", INPUT_DESCRIPTOR}, {LINK_NAME ".out", QEMU_TRACE_DESCRIPTOR}};

static bool make_link(struct qemu *qemu, GError **error)
{
    qemu->folder = g_dir_make_tmp("rtscope-XXXXXX", NULL);
    bool is_fine = qemu->folder && pipe2(qemu->input, O_CLOEXEC | O_NONBLOCK) == 0;
    for (size_t i = 0; is_fine && i < G_N_ELEMENTS(link_ends); i++) {
        g_autofree char *path = g_build_filename(qemu->folder, link_ends[i].name, NULL);
        g_autofree char *target = g_strdup_printf("/proc/self/fd/%d", link_ends[i].descriptor);
        is_fine = symlink(target, path) == 0;
    }
    return is_fine || FAIL(error, "cannot make a folder for QEMU in %s: %s; set TMPDIR to another",
                           g_get_tmp_dir(), g_strerror(errno));
}

void qemu_remove_folder(struct qemu *qemu)
{
    for (size_t i = 0; qemu->folder && i < G_N_ELEMENTS(link_ends); i++) {
        g_autofree char *path = g_build_filename(qemu->folder, link_ends[i].name, NULL);
        unlink(path);
    }
    if (qemu->folder)
        rmdir(qemu->folder);
    g_clear_pointer(&qemu->folder, g_free);
}

static void end_with_parent(void *unused)
{
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
}

static int memory_file(const void *bytes, size_t size, GError **error)
{
    int file = memfd_create("rtscope-plugin", MFD_CLOEXEC);
    if (write(file, bytes, size) == (ssize_t)size)
        return file;
    (void)FAIL(
        error,
        "cannot unpack the QEMU plugin: %s; free some memory or raise the limit on file size",
        g_strerror(errno));
    close(file);
    return -1;
}

static bool explain_spawn(const char *program, const GError *failure, GError **error)
{
    if (g_error_matches(failure, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
        return FAIL(error, "%s is not on the PATH; install it (on Debian: apt install %s)", program,
                    strcmp(program, QEMU_LINUX_PROGRAM) == 0 ? "qemu-user" : QEMU_PROGRAM);
    return FAIL(error, "cannot start %s: %s; check its installation", program, failure->message);
}

/* All that the command prints. NULL if it does not start. */
static char *output_of(const char *const *command, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *out = NULL;
    g_autofree char *messages = NULL;
    if (!g_spawn_sync(NULL, (char **)command, NULL,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDIN_FROM_DEV_NULL, end_with_parent, NULL,
                      &out, &messages, NULL, &failure))
        return explain_spawn(command[0], failure, error), NULL;
    return g_strchomp(g_strconcat(out, messages, NULL));
}

/* The pattern's first group, or "". */
static char *find_in(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : g_strdup("");
}

char *qemu_version(const char *program, GError **error)
{
    g_autofree char *output = output_of((const char *[]){program, "--version", NULL}, error);
    return output ? find_in(output, "version ([0-9.]+)") : NULL;
}

/* With no arguments the plugin claims version 0 and fails. A QEMU that needs more says how much. */
static char **environment_for_plugin(const char *program, int plugin, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), plugin);
    const char *const system[] = {program, "-machine", "none", "-nodefaults", "-display",
                                  "none",  "-plugin",  path,   NULL};
    const char *const user[] = {program, "-plugin", path, "/proc/self/exe", NULL};
    g_autofree char *output =
        output_of(strcmp(program, QEMU_LINUX_PROGRAM) == 0 ? user : system, error);
    if (!output)
        return NULL;
    g_autofree char *least =
        find_in(output, "(?:minimum version of|install returned error code) ([0-9]+)");
    if (!*least)
        return FAIL_NULL(error,
                         "%s does not load plugins (it says: %.200s); use a QEMU from 7.2 on that "
                         "is built with --enable-plugins, as Debian's is",
                         program, output);
    return g_environ_setenv(g_get_environ(), PLUGIN_VERSION_VARIABLE, least, true);
}

static bool spawn(struct qemu *qemu, const struct qemu_request *request, GPtrArray *command,
                  const int files[2], GError **error)
{
    const char *const *words = (const char *const *)command->pdata;
    g_auto(GStrv) environment = NULL;
    if (g_strv_contains(words, "-plugin") &&
        !(environment = environment_for_plugin(words[0], files[0], error)))
        return false;
    const int sources[PASSED_DESCRIPTORS] = {qemu->outputs[QEMU_TRACE],
                                             qemu->outputs[QEMU_TURNS],
                                             qemu->outputs[QEMU_CONSOLE],
                                             files[0],
                                             request->image->file,
                                             qemu->input[0],
                                             files[1]};
    int targets[PASSED_DESCRIPTORS];
    for (int i = 0; i < PASSED_DESCRIPTORS; i++)
        targets[i] = QEMU_TRACE_DESCRIPTOR + i;
    /* A user's own command keeps its outputs. */
    int messages = request->own_command ? -1 : qemu->outputs[QEMU_MESSAGES];
    g_autoptr(GError) failure = NULL;
    return g_spawn_async_with_pipes_and_fds(NULL, words, (const char *const *)environment,
                                            G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                            end_with_parent, NULL, -1, messages, messages, sources,
                                            targets, PASSED_DESCRIPTORS, &qemu->process, NULL, NULL,
                                            NULL, &failure) ||
           explain_spawn(words[0], failure, error);
}

/* The program shares QEMU's descriptors, so QEMU reaches all files through rtscope's. */
static bool spawn_for_program(struct qemu *qemu, const struct qemu_request *request, GError **error)
{
    char output_path[sizeof(struct plan){0}.output_path] = "";
    g_snprintf(output_path, sizeof output_path, "/proc/%d/fd/%d", getpid(),
               qemu->outputs[QEMU_TRACE]);
    g_auto(GStrv) environment = environment_for_plugin(QEMU_LINUX_PROGRAM, qemu->files[0], error);
    if (!environment)
        return false;
    if (pwrite(qemu->files[1], output_path, sizeof output_path,
               offsetof(struct plan, output_path)) < 0)
        return FAIL(error, "cannot pass the plan to QEMU: %s; free some memory", g_strerror(errno));
    g_autofree char *plugin = g_strdup_printf("/proc/%d/fd/%d", getpid(), qemu->files[0]);
    g_autofree char *plan = g_strdup_printf("/proc/%d/fd/%d", getpid(), qemu->files[1]);
    g_autoptr(GPtrArray) command = qemu_program_command(request, plugin, plan);
    environment = g_environ_setenv(environment, "LD_PRELOAD", plugin, true);
    g_autoptr(GError) failure = NULL;
    return g_spawn_async(NULL, (char **)command->pdata, environment,
                         G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                             G_SPAWN_CHILD_INHERITS_STDIN,
                         end_with_parent, NULL, &qemu->process, &failure) ||
           explain_spawn(QEMU_LINUX_PROGRAM, failure, error);
}

struct qemu *qemu_start(const struct qemu_request *request, GError **error)
{
    g_autoptr(GPtrArray) command = NULL;
    struct qemu *qemu = g_new(struct qemu, 1);
    *qemu = (struct qemu){.has_exited = true,
                          .outputs = {-1, -1, -1, -1},
                          .input = {-1, -1},
                          .files = {-1, -1},
                          .is_traced = request->plan,
                          .runs_program = request->image->is_linux};
    int *files = qemu->files;
    bool has_started =
        make_outputs(qemu, error) &&
        (qemu->runs_program ||
         (make_link(qemu, error) && (command = qemu_command(request, qemu->folder, error)))) &&
        (files[0] = memory_file(plugin_start, (uintptr_t)plugin_end - (uintptr_t)plugin_start,
                                error)) >= 0 &&
        (files[1] = memory_file(request->plan ? request->plan->data : NULL,
                                request->plan ? request->plan->len : 0, error)) >= 0 &&
        (command ? spawn(qemu, request, command, files, error)
                 : spawn_for_program(qemu, request, error));
    qemu->has_exited = !has_started;
    if (!has_started)
        g_clear_pointer(&qemu, qemu_free);
    return qemu;
}

bool qemu_has_exited(struct qemu *qemu)
{
    if (!qemu->has_exited)
        qemu->has_exited = waitpid(qemu->process, &qemu->wait_status, WNOHANG) != 0;
    return qemu->has_exited;
}

static void kill_at_once(struct qemu *qemu)
{
    if (qemu->has_exited)
        return;
    kill(qemu->process, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(qemu->process, NULL, 0));
    qemu->has_exited = true;
}

void qemu_stop(struct qemu *qemu)
{
    int64_t now_us = g_get_monotonic_time();
    if (qemu->is_traced && !qemu->has_exited && qemu->asked_to_end_us == 0) {
        qemu->asked_to_end_us = now_us;
        kill(qemu->process, SIGTERM);
    } else if (!qemu->is_traced || now_us - qemu->asked_to_end_us > PATIENCE_US) {
        kill_at_once(qemu);
    }
}

static void close_all(const int *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (files[i] >= 0)
            close(files[i]);
}

void qemu_free(struct qemu *qemu)
{
    kill_at_once(qemu);
    close_all(qemu->outputs, QEMU_OUTPUTS);
    close_all(qemu->input, G_N_ELEMENTS(qemu->input));
    close_all(qemu->files, G_N_ELEMENTS(qemu->files));
    qemu_remove_folder(qemu);
    g_free(qemu);
}

bool qemu_check_exit(const struct qemu *qemu, GError **error)
{
    g_autoptr(GError) failure = NULL;
    /* A firmware may choose QEMU's exit status. */
    if (g_spawn_check_wait_status(qemu->wait_status, &failure) ||
        (qemu->is_traced && (WIFEXITED(qemu->wait_status) || qemu->runs_program) &&
         lseek(qemu->outputs[QEMU_TRACE], 0, SEEK_END) > 0))
        return true;
    char words[512] = "";
    if (pread(qemu->outputs[QEMU_MESSAGES], words, sizeof words - 1, 0) <= 0)
        g_strlcpy(words, failure->message, sizeof words);
    return FAIL(error, "QEMU failed (%s); check its installation, and any options that you gave it",
                g_strdelimit(g_strstrip(words), "\n", ' '));
}
