#include "host/emulate/command.h"

#include <inttypes.h>

#include "host/elf/probes.h"
#include "host/emulate/boards.h"
#include "host/emulate/plan.h"

#define REPEATABLE_CLOCK "shift=0,sleep=off"
/* With the other, QEMU 7.2 skips every second SysTick while the firmware sleeps. */
#define SLEEPING_CLOCK "shift=0"

G_GNUC_PRINTF(3, 4)
static void add_option(GPtrArray *command, const char *option, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(command, g_strdup(option));
    g_ptr_array_add(command, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static bool append_sites(GString *out, const struct image *image, const char *section,
                         const char *key)
{
    size_t size;
    const uint8_t *sites = image_section(image, section, &size);
    for (size_t offset = 0; offset + sizeof(uint32_t) <= size; offset += sizeof(uint32_t))
        g_string_append_printf(out, ",%s=%" PRIu32, key, read_word(sites + offset) & ~1U);
    return size > 0;
}

static void append_sum_clocks(GString *out, const struct image *image)
{
    size_t size;
    const uint8_t *places = image_section(image, ".rts_clocks", &size);
    if (size >= 2 * sizeof(uint32_t) && append_sites(out, image, ".rts_sum_stamps", "sum"))
        g_string_append_printf(out, ",clock=%" PRIu32 ",stride=%" PRIu32, read_word(places),
                               read_word(places + sizeof(uint32_t)));
}

static void add_turns(GPtrArray *command, const struct image *image)
{
    const struct function_symbol *flush = image_function_named(image, "rts_queue_frame");
    const struct function_symbol *open = image_function_named(image, "rts_ring_open");
    g_autoptr(GString) sites = g_string_new(NULL);
    /* Without them nothing can be corrected, and the run says that its clock is shared. */
    if (!flush || !open || !append_sites(sites, image, ".rts_stamps", "stamp"))
        return;
    append_sum_clocks(sites, image);
    add_option(command, "-plugin", "/proc/self/fd/%d,out=%d,flush=%" PRIu64 ",open=%" PRIu64 "%s",
               PLUGIN_DESCRIPTOR, QEMU_TRACE_DESCRIPTOR + QEMU_TURNS, flush->address, open->address,
               sites->str);
}

static void add_tracer(GPtrArray *command)
{
    add_option(command, "-plugin", "/proc/self/fd/%d,plan=/proc/self/fd/%d", PLUGIN_DESCRIPTOR,
               PLAN_DESCRIPTOR);
}

/* While the emulator traces, what an agent sends goes nowhere. */
static void add_board(GPtrArray *command, const struct build *build, uint64_t clock_hz,
                      bool is_traced)
{
    g_ptr_array_add(command, g_strdup(QEMU_PROGRAM));
    g_ptr_array_add(command, g_strdup("-nodefaults"));
    g_ptr_array_add(command, g_strdup("-no-user-config"));
    add_option(command, "-machine", "%s", build->board->machine);
    if (build->board->cpu) {
        add_option(command, "-cpu", "%s,cntfrq=%" PRIu64, build->board->cpu, clock_hz);
        add_option(command, "-smp", "%u", build->cores);
    } else {
        g_ptr_array_add(command, g_strdup("-semihosting"));
    }
    add_option(command, "-display", "none");
    add_option(command, "-icount", REPEATABLE_CLOCK);
    add_option(command, "-kernel", "/proc/self/fd/%d", IMAGE_DESCRIPTOR);
    if (is_traced)
        add_option(command, "-chardev", "file,id=trace,path=/dev/null");
    if (build->uses_virtio) {
        /* Otherwise newer QEMUs serve the queue on another thread, and no run repeats. */
        add_option(command, "-global", "virtio-mmio.ioeventfd=off");
        add_option(command, "-device", "virtio-serial-device");
        add_option(command, "-device", "virtserialport,chardev=trace,nr=1");
    }
    if (build->uses_virtio || (is_traced && !build->uses_uart))
        add_option(command, "-serial", "file:/proc/self/fd/%d",
                   QEMU_TRACE_DESCRIPTOR + QEMU_CONSOLE);
    else
        add_option(command, "-serial", "chardev:trace");
}

static bool has_option(char *const *words, const char *pattern)
{
    for (; *words; words++)
        if (g_regex_match_simple(pattern, *words, 0, 0))
            return true;
    return false;
}

/* The plugin needs all cores on one thread. */
static void add_own_command(GPtrArray *command, char *const *words, const char *clock)
{
    for (char *const *word = words; *word; word++)
        g_ptr_array_add(command, g_strdup(*word));
    if (!has_option(words, "^--?icount$"))
        add_option(command, "-icount", "%s", clock);
    if (!has_option(words, "^(--?(kernel|bios|pflash|drive)$|loader,)"))
        add_option(command, "-kernel", "/proc/self/fd/%d", IMAGE_DESCRIPTOR);
    if (!has_option(words, "^--?(display|nographic|vnc)$"))
        add_option(command, "-display", "none");
}

static bool has_several_cores(const struct image *image)
{
    size_t size;
    const uint8_t *places = image_section(image, ".rts_clocks", &size);
    return size >= 3 * sizeof(uint32_t) && read_word(places + 2 * sizeof(uint32_t)) > 1;
}

static bool check_board(const struct qemu_request *request, const struct build *build,
                        uint64_t clock_hz, GError **error)
{
    if (build->uses_rtt && !request->plan)
        return FAIL(error,
                    "%s has LINK=rtt, which only a debug probe reads; use --connect to the probe's "
                    "port, or build it with another LINK",
                    request->image->path);
    if (!build->board->cpu && clock_hz != build->board->finest_clock_hz)
        return FAIL(error, "the clock of %s always runs at %" PRIu64 " Hz; leave out --clock",
                    build->board->name, build->board->finest_clock_hz);
    /* QEMU rounds a tick to whole nanoseconds, and still reports the rate that was asked for. */
    return (build->board->finest_clock_hz % clock_hz == 0 && clock_hz >= 1000000) ||
           FAIL(error,
                "QEMU cannot keep a clock of %" PRIu64 " Hz; choose one from 1 MHz "
                "whose tick is a whole number of nanoseconds, such as 62500000",
                clock_hz);
}

GPtrArray *qemu_command(const struct qemu_request *request, const char *folder, GError **error)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new_null_terminated(0, g_free, true);
    struct build build = {0};
    if (request->own_command) {
        add_own_command(command, request->own_command,
                        request->plan ? REPEATABLE_CLOCK : SLEEPING_CLOCK);
        if (!request->plan && !has_option(request->own_command, "chardev[:=]trace(,|$)"))
            add_option(command, "-serial", "chardev:trace");
    } else {
        if (!read_build(request->image, &build, "give QEMU's command after --", error))
            return NULL;
        uint64_t clock_hz = request->clock_hz ? request->clock_hz : build.board->finest_clock_hz;
        if (!check_board(request, &build, clock_hz, error))
            return NULL;
        add_board(command, &build, clock_hz, request->plan);
    }
    if (request->plan) {
        add_tracer(command);
        return g_steal_pointer(&command);
    }
    /* In an option's value a comma is written twice. */
    g_autoptr(GString) path = g_string_new(folder);
    g_string_replace(path, ",", ",,", 0);
    add_option(command, "-chardev", "pipe,id=trace,path=%s/" LINK_NAME, path->str);
    if (has_several_cores(request->image))
        add_turns(command, request->image);
    return g_steal_pointer(&command);
}

/* The program gets the environment as it was. */
GPtrArray *qemu_program_command(const struct qemu_request *request, const char *plugin,
                                const char *plan)
{
    GPtrArray *command = g_ptr_array_new_null_terminated(0, g_free, true);
    g_ptr_array_add(command, g_strdup(QEMU_LINUX_PROGRAM));
    add_option(command, "-plugin", "%s,plan=%s", plugin, plan);
    add_option(command, "-U", PLUGIN_VERSION_VARIABLE);
    if (g_getenv("LD_PRELOAD"))
        add_option(command, "-E", "LD_PRELOAD=%s", g_getenv("LD_PRELOAD"));
    else
        add_option(command, "-U", "LD_PRELOAD");
    add_option(command, "--", "%s", request->image->path);
    for (char *const *word = request->own_command; word && *word; word++)
        g_ptr_array_add(command, g_strdup(*word));
    return command;
}
