#include "host/emulate/command.h"

#include <inttypes.h>

#include "host/elf/probes.h"
#include "host/emulate/boards.h"

#define FINEST_CLOCK_HZ UINT64_C(1000000000)
#define REPEATABLE_CLOCK "shift=0,sleep=off"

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

static void add_turns(GPtrArray *command, const struct image *image, const struct build *build,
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
               PLUGIN_DESCRIPTOR, QEMU_TRACE_DESCRIPTOR + QEMU_TURNS, flush->address, open->address,
               sites->str);
}

static void add_tracer(GPtrArray *command)
{
    add_option(command, "-plugin", "/proc/self/fd/%d,plan=%d", PLUGIN_DESCRIPTOR, PLAN_DESCRIPTOR);
}

/* While the emulator traces, what an agent sends goes nowhere. */
static void add_board(GPtrArray *command, const struct build *build, uint64_t clock_hz,
                      bool is_traced)
{
    g_ptr_array_add(command, g_strdup(QEMU_PROGRAM));
    g_ptr_array_add(command, g_strdup("-nodefaults"));
    g_ptr_array_add(command, g_strdup("-no-user-config"));
    add_option(command, "-machine", "%s", build->board->machine);
    add_option(command, "-cpu", "%s,cntfrq=%" PRIu64, build->board->cpu, clock_hz);
    add_option(command, "-smp", "%u", build->cores);
    add_option(command, "-display", "none");
    add_option(command, "-icount", REPEATABLE_CLOCK);
    add_option(command, "-kernel", "/proc/self/fd/%d", IMAGE_DESCRIPTOR);
    add_option(command, "-chardev",
               is_traced ? "file,id=trace,path=/dev/null" : "pipe,id=trace,path=" LINK_NAME);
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
static void add_own_command(GPtrArray *command, char *const *words)
{
    for (char *const *word = words; *word; word++)
        g_ptr_array_add(command, g_strdup(*word));
    if (!has_option(words, "^--?icount$"))
        add_option(command, "-icount", REPEATABLE_CLOCK);
    if (!has_option(words, "^(--?(kernel|bios|pflash|drive)$|loader,)"))
        add_option(command, "-kernel", "/proc/self/fd/%d", IMAGE_DESCRIPTOR);
    if (!has_option(words, "^--?(display|nographic|vnc)$"))
        add_option(command, "-display", "none");
}

GPtrArray *qemu_command(const struct qemu_request *request, GError **error)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new_null_terminated(0, g_free, true);
    uint64_t clock_hz = request->clock_hz ? request->clock_hz : FINEST_CLOCK_HZ;
    /* QEMU rounds a tick to whole nanoseconds, and still reports the rate that was asked for. */
    if (FINEST_CLOCK_HZ % clock_hz != 0 || clock_hz < 1000000)
        return FAIL_NULL(error,
                         "QEMU cannot keep a clock of %" PRIu64 " Hz; choose one from 1 MHz "
                         "whose tick is a whole number of nanoseconds, such as 62500000",
                         clock_hz);
    struct build build = {0};
    if (request->own_command)
        add_own_command(command, request->own_command);
    else if (read_build(request->image, &build,
                        request->plan ? "give QEMU's command after --"
                                      : "start QEMU yourself and use --connect",
                        error))
        add_board(command, &build, clock_hz, request->plan);
    else
        return NULL;
    if (request->plan)
        add_tracer(command);
    else if (build.cores > 1)
        add_turns(command, request->image, &build, clock_hz);
    return g_steal_pointer(&command);
}
