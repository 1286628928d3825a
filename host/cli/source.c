#include "host/cli/source.h"

#include "host/source/links.h"

enum {
    DEFAULT_BAUD = 115200,
};

static const char *find_sources(const struct arguments *arguments, unsigned *count)
{
    static const enum option_number sources[] = {OPTION_QEMU,  OPTION_SERIAL,   OPTION_CONNECT,
                                                 OPTION_INPUT, OPTION_RAM_DUMP, OPTION_EXEC};
    const char *name = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
        const char *value = arguments->options[sources[i]];
        *count += value != NULL;
        if (value)
            name = sources[i] == OPTION_QEMU   ? "QEMU"
                   : sources[i] == OPTION_EXEC ? "Linux"
                   : strcmp(value, "-") == 0   ? "standard input"
                                               : value;
    }
    return name;
}

const char *source_name(const struct arguments *arguments)
{
    return find_sources(arguments, &(unsigned){0});
}

bool check_source(const struct arguments *arguments, GError **error)
{
    const char *const *options = arguments->options;
    unsigned sources = 0;
    find_sources(arguments, &sources);
    if (sources != 1)
        return FAIL(error,
                    "%s needs exactly one source; give --qemu, --serial, --connect, --input, "
                    "--ram-dump or --exec",
                    arguments->command);
    if (options[OPTION_BAUD] && !options[OPTION_SERIAL])
        return FAIL(
            error,
            "--baud is the rate of --serial; leave it out, or pace QEMU's UART with make BAUD=N");
    if (arguments->own_command && !options[OPTION_EXEC] &&
        (!options[OPTION_QEMU] || options[OPTION_CLOCK]))
        return FAIL(error, "what follows -- is the arguments for --exec, or the command for "
                           "--qemu, which sets its own clock; "
                           "give one of those alone before it");
    if (options[OPTION_CLOCK] && !options[OPTION_QEMU])
        return FAIL(
            error, "--clock sets the clock of --qemu; leave it out, as a firmware reports its own");
    return true;
}

struct link *open_source(const void *argument, const struct image *image, GError **error)
{
    const struct arguments *arguments = argument;
    int64_t baud = DEFAULT_BAUD;
    if (arguments->options[OPTION_EXEC])
        return link_open_process(image, arguments->own_command, error);
    if (arguments->options[OPTION_SERIAL])
        return option_integer(arguments, OPTION_BAUD, 50, INT32_MAX, &baud, error)
                   ? link_open_serial(arguments->options[OPTION_SERIAL], (int)baud, error)
                   : NULL;
    if (arguments->options[OPTION_RAM_DUMP])
        return link_open_ram_dump(arguments->options[OPTION_RAM_DUMP], error);
    if (arguments->options[OPTION_INPUT])
        return link_open_file(arguments->options[OPTION_INPUT], error);
    if (arguments->options[OPTION_CONNECT])
        return link_open_socket(arguments->options[OPTION_CONNECT], error);
    int64_t clock_hz = 0;
    if (!option_integer(arguments, OPTION_CLOCK, 1000000, 1000000000, &clock_hz, error))
        return NULL;
    return link_open_qemu(
        &(struct qemu_request){image, (uint64_t)clock_hz, NULL, arguments->own_command}, error);
}

char *find_program(const char *name)
{
    char *found = g_file_test(name, G_FILE_TEST_EXISTS) ? NULL : g_find_program_in_path(name);
    return found ? found : g_strdup(name);
}

struct image *open_source_image(const struct arguments *arguments, GError **error)
{
    const char *const *options = arguments->options;
    const char *path = arguments->operands[0];
    g_autofree char *found = options[OPTION_EXEC] ? find_program(path) : NULL;
    g_autoptr(Image) image = image_open_even_if_stripped(found ? found : path, error);
    if (!image)
        return NULL;
    if (image->is_linux && !options[OPTION_EXEC] && !options[OPTION_INPUT])
        return FAIL_NULL(
            error, "%s is a program for x86-64 Linux; run it with rtscope record --exec", path);
    if (!image->is_linux && options[OPTION_EXEC])
        return FAIL_NULL(
            error, "%s is firmware for ARM, and --exec runs Linux programs; use --qemu", path);
    return image->is_linux || (image_check_symbols(image, error) && image_check_agent(image, error))
               ? g_steal_pointer(&image)
               : NULL;
}
