#include "host/emulate/qemu.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/elf/probes.h"

#define PROGRAM "qemu-system-arm"
#define LINK_NAME "link"
#define FINEST_CLOCK_HZ UINT64_C(1000000000)

/* The descriptors that QEMU gets. */
enum {
    FIRST_OUTPUT_DESCRIPTOR = 3,
    PLUGIN_DESCRIPTOR = FIRST_OUTPUT_DESCRIPTOR + QEMU_MESSAGES,
    IMAGE_DESCRIPTOR,
    INPUT_DESCRIPTOR,
    PASSED_DESCRIPTORS = INPUT_DESCRIPTOR + 1 - FIRST_OUTPUT_DESCRIPTOR,
};

static const struct board {
    const char *name, *machine, *cpu;
    uint64_t ram_start, ram_end;
} boards[] = {
    {"virt", "virt", "cortex-a15", 0x40000000, 0x48000000},
};

struct build {
    const struct board *board;
    unsigned cores;
    bool uses_virtio;
};

extern const char turns_plugin_start[], turns_plugin_end[];

static bool read_build(const struct image *image, struct build *build, GError **error)
{
    size_t size;
    const char *bytes = image_section(image, ".rts_board", &size);
    g_autofree char *note = g_strndup(bytes ? bytes : "", size);
    g_auto(GStrv) words = g_strsplit(note, " ", -1);
    guint64 cores;
    if (g_strv_length(words) < 3 || !g_ascii_string_to_unsigned(words[1], 10, 1, 64, &cores, NULL))
        return FAIL(error,
                    "%s does not name its board; build it with make firmware, or start QEMU "
                    "yourself and use --connect",
                    image->path);
    *build = (struct build){NULL, (unsigned)cores, strcmp(words[2], "virtio") == 0};
    for (size_t i = 0; i < G_N_ELEMENTS(boards); i++)
        if (strcmp(words[0], boards[i].name) == 0)
            build->board = &boards[i];
    return build->board ||
           FAIL(error, "%s is for the board %s, which this rtscope cannot start; use --connect",
                image->path, words[0]);
}

G_GNUC_PRINTF(3, 4)
static void add_option(GPtrArray *command, const char *option, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(command, g_strdup(option));
    g_ptr_array_add(command, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

/* False if any lies outside the board's RAM. */
static bool append_sites(GString *out, const struct image *image, const struct board *board,
                         const char *section, const char *key)
{
    size_t size;
    const uint8_t *sites = image_section(image, section, &size);
    bool is_in_ram = size > 0;
    for (size_t offset = 0; offset + sizeof(uint32_t) <= size; offset += sizeof(uint32_t)) {
        uint32_t site = read_word(sites + offset) & ~1U;
        is_in_ram &= site >= board->ram_start && site < board->ram_end;
        g_string_append_printf(out, ",%s=%" PRIu32, key, site);
    }
    return is_in_ram;
}

/* The plugin writes there, so nothing may lead it out of the guest's memory. */
static void append_sum_clocks(GString *out, const struct image *image, const struct build *build,
                              uint64_t clock_hz)
{
    size_t size;
    const uint8_t *places = image_section(image, ".rts_clocks", &size);
    g_autoptr(GString) sites = g_string_new(NULL);
    if (size < 2 * sizeof(uint32_t) ||
        !append_sites(sites, image, build->board, ".rts_sum_stamps", "sum"))
        return;
    uint64_t first = read_word(places);
    uint64_t stride = read_word(places + sizeof(uint32_t));
    if (first >= build->board->ram_start &&
        first + build->cores * stride + 4 * sizeof(uint64_t) <= build->board->ram_end)
        g_string_append_printf(out, "%s,clock=%" PRIu64 ",stride=%" PRIu64 ",tick=%" PRIu64,
                               sites->str, first, stride, FINEST_CLOCK_HZ / clock_hz);
}

static void add_plugin(GPtrArray *command, const struct image *image, const struct build *build,
                       uint64_t clock_hz)
{
    const struct function_symbol *flush = image_function_named(image, "rts_queue_frame");
    const struct function_symbol *open = image_function_named(image, "rts_ring_open");
    g_autoptr(GString) sites = g_string_new(NULL);
    /* Without them nothing can be corrected, and the run says that its clock is shared. */
    if (!flush || !open || !append_sites(sites, image, build->board, ".rts_stamps", "stamp"))
        return;
    append_sum_clocks(sites, image, build, clock_hz);
    add_option(command, "-plugin", "/proc/self/fd/%d,out=%d,flush=%" PRIu64 ",open=%" PRIu64 "%s",
               PLUGIN_DESCRIPTOR, FIRST_OUTPUT_DESCRIPTOR + QEMU_TURNS, flush->address,
               open->address, sites->str);
}

static GPtrArray *command_for(const struct image *image, const struct build *build,
                              uint64_t clock_hz)
{
    GPtrArray *command = g_ptr_array_new_null_terminated(0, g_free, true);
    g_ptr_array_add(command, g_strdup(PROGRAM));
    g_ptr_array_add(command, g_strdup("-nodefaults"));
    g_ptr_array_add(command, g_strdup("-no-user-config"));
    add_option(command, "-machine", "%s", build->board->machine);
    add_option(command, "-cpu", "%s,cntfrq=%" PRIu64, build->board->cpu, clock_hz);
    add_option(command, "-smp", "%u", build->cores);
    add_option(command, "-display", "none");
    add_option(command, "-icount", "shift=0,sleep=off");
    add_option(command, "-kernel", "/proc/self/fd/%d", IMAGE_DESCRIPTOR);
    add_option(command, "-chardev", "pipe,id=trace,path=" LINK_NAME);
    if (build->uses_virtio) {
        add_option(command, "-device", "virtio-serial-device");
        add_option(command, "-device", "virtserialport,chardev=trace,nr=1");
        add_option(command, "-serial", "file:/proc/self/fd/%d",
                   FIRST_OUTPUT_DESCRIPTOR + QEMU_CONSOLE);
    } else {
        add_option(command, "-serial", "chardev:trace");
    }
    if (build->cores > 1)
        add_plugin(command, image, build, clock_hz);
    return command;
}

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
} link_ends[] = {{LINK_NAME ".in", INPUT_DESCRIPTOR},
                 {LINK_NAME ".out", FIRST_OUTPUT_DESCRIPTOR + QEMU_TRACE}};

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
}

static bool spawn(struct qemu *qemu, const struct image *image, GPtrArray *command, GError **error)
{
    int plugin = memfd_create("rtscope-plugin", MFD_CLOEXEC);
    ssize_t plugin_bytes = (ssize_t)((uintptr_t)turns_plugin_end - (uintptr_t)turns_plugin_start);
    bool has_plugin = write(plugin, turns_plugin_start, (size_t)plugin_bytes) == plugin_bytes;
    int cause = errno;
    const int sources[PASSED_DESCRIPTORS] = {qemu->outputs[QEMU_TRACE],
                                             qemu->outputs[QEMU_TURNS],
                                             qemu->outputs[QEMU_CONSOLE],
                                             plugin,
                                             image->file,
                                             qemu->input[0]};
    int targets[PASSED_DESCRIPTORS];
    for (int i = 0; i < PASSED_DESCRIPTORS; i++)
        targets[i] = FIRST_OUTPUT_DESCRIPTOR + i;

    g_autoptr(GError) failure = NULL;
    int messages = qemu->outputs[QEMU_MESSAGES];
    bool has_started =
        has_plugin && g_spawn_async_with_pipes_and_fds(
                          qemu->folder, (const char *const *)command->pdata, NULL,
                          G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, end_with_parent, NULL,
                          -1, messages, messages, sources, targets, PASSED_DESCRIPTORS,
                          &qemu->process, NULL, NULL, NULL, &failure);
    close(plugin);
    if (!has_plugin)
        return FAIL(error,
                    "cannot unpack the QEMU plugin: %s; free some memory or raise the limit "
                    "on file size",
                    g_strerror(cause));
    if (g_error_matches(failure, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
        return FAIL(error,
                    PROGRAM " is not on the PATH; install it (on Debian: apt install " PROGRAM ")");
    return has_started ||
           FAIL(error, "cannot start " PROGRAM ": %s; check its installation", failure->message);
}

struct qemu *qemu_start(const struct image *image, uint64_t clock_hz, GError **error)
{
    clock_hz = clock_hz ? clock_hz : FINEST_CLOCK_HZ;
    /* QEMU rounds a tick to whole nanoseconds, and still reports the rate that was asked for. */
    if (FINEST_CLOCK_HZ % clock_hz != 0 || clock_hz < 1000000)
        return FAIL_NULL(error,
                         "QEMU cannot keep a clock of %" PRIu64 " Hz; choose one from 1 MHz "
                         "whose tick is a whole number of nanoseconds, such as 62500000",
                         clock_hz);
    struct build build;
    if (!read_build(image, &build, error))
        return NULL;
    g_autoptr(GPtrArray) command = command_for(image, &build, clock_hz);
    struct qemu *qemu = g_new(struct qemu, 1);
    *qemu = (struct qemu){.has_exited = true, .outputs = {-1, -1, -1, -1}, .input = {-1, -1}};
    if (!make_outputs(qemu, error) || !make_link(qemu, error) ||
        !spawn(qemu, image, command, error)) {
        qemu_free(qemu);
        return NULL;
    }
    qemu->has_exited = false;
    return qemu;
}

bool qemu_has_exited(struct qemu *qemu)
{
    if (!qemu->has_exited)
        qemu->has_exited = waitpid(qemu->process, &qemu->wait_status, WNOHANG) != 0;
    return qemu->has_exited;
}

void qemu_stop(struct qemu *qemu)
{
    if (qemu->has_exited)
        return;
    kill(qemu->process, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(qemu->process, NULL, 0));
    qemu->has_exited = true;
}

void qemu_free(struct qemu *qemu)
{
    qemu_stop(qemu);
    for (unsigned i = 0; i < QEMU_OUTPUTS; i++)
        if (qemu->outputs[i] >= 0)
            close(qemu->outputs[i]);
    for (unsigned i = 0; i < G_N_ELEMENTS(qemu->input); i++)
        if (qemu->input[i] >= 0)
            close(qemu->input[i]);
    qemu_remove_folder(qemu);
    g_free(qemu);
}

bool qemu_check_exit(const struct qemu *qemu, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (g_spawn_check_wait_status(qemu->wait_status, &failure))
        return true;
    char words[512] = "";
    if (pread(qemu->outputs[QEMU_MESSAGES], words, sizeof words - 1, 0) <= 0)
        g_strlcpy(words, failure->message, sizeof words);
    return FAIL(error, PROGRAM " failed (%s); rtscope needs QEMU 7.2 with plugins, as in Debian 12",
                g_strdelimit(g_strstrip(words), "\n", ' '));
}
