/* rtscope emulate. */
#include "host/cli/commands.h"
#include "host/cli/source.h"
#include "host/source/links.h"
#include "host/source/planner.h"

enum {
    MAX_CACHE_BYTES = 64 << 20,
    MAX_WAYS = 64,
    /* A line's words are bits of one number. */
    MAX_LINE_BYTES = 256,
};

static bool read_cache(const char *text, struct plan *plan, GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(text, ":,", -1);
    char *unit;
    guint64 bytes = g_ascii_strtoull(text, &unit, 10);
    guint64 ways = 0;
    guint64 line_bytes = 0;
    if (g_strv_length(parts) == 3 && bytes <= MAX_CACHE_BYTES &&
        g_regex_match_simple("^ ?([km]i?)?b?[:,]", unit, G_REGEX_CASELESS, 0) &&
        g_ascii_string_to_unsigned(parts[1], 10, 1, MAX_WAYS, &ways, NULL) &&
        g_ascii_string_to_unsigned(parts[2], 10, 4, MAX_LINE_BYTES, &line_bytes, NULL)) {
        bytes <<= strpbrk(unit, "kK") ? 10 : strpbrk(unit, "mM") ? 20 : 0;
        plan->cache_sets = bytes <= MAX_CACHE_BYTES && bytes % (ways * line_bytes) == 0 &&
                                   (line_bytes & (line_bytes - 1)) == 0
                               ? (uint32_t)(bytes / ways / line_bytes)
                               : 0;
        plan->cache_ways = (uint32_t)ways;
        plan->line_bytes = (uint32_t)line_bytes;
    }
    return plan->cache_sets > 0 ||
           FAIL(error,
                "--cache %s is no geometry; write size, ways and a line's bytes as in 32k:2:64, "
                "with whole sets, at most 64m and lines of 4 to 256 bytes",
                text);
}

static struct link *open_qemu(const void *request, const struct image *image, GError **error)
{
    (void)image;
    return link_open_qemu(request, error);
}

bool command_emulate(const struct arguments *arguments, GError **error)
{
    const char *const *options = arguments->options;
    g_autoptr(GPtrArray) only = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) skip = g_ptr_array_new_with_free_func(g_free);
    struct wishes wishes = {{only, skip},
                            options[OPTION_START],
                            options[OPTION_STOP],
                            {.lists_blocks = options[OPTION_BLOCKS]}};
    struct recorder_plan plan = {.open_link = open_qemu};
    int64_t duration_ns = 0;
    if (!gather_patterns(arguments, OPTION_ONLY, only, error) ||
        !gather_patterns(arguments, OPTION_SKIP, skip, error) ||
        !option_time(arguments, OPTION_DURATION, 1, &duration_ns, error) ||
        !option_size(arguments, OPTION_KEEP_EVENTS, &plan.recording.most_event_bytes, error) ||
        (options[OPTION_CACHE] && !read_cache(options[OPTION_CACHE], &wishes.settings, error)))
        return false;
    g_autofree char *path = find_program(arguments->operands[0]);
    g_autoptr(Image) image = image_open_even_if_stripped(path, error);
    if (image && image->is_linux && options[OPTION_CACHE])
        return FAIL(
            error, "--cache models the caches of firmware, and %s is a Linux program; leave it out",
            path);
    g_autoptr(GByteArray) tracing =
        image && (!image->is_linux || image_check_runnable(image, error))
            ? plan_tracing(image, &wishes, error)
            : NULL;
    g_autofree char *version =
        tracing ? qemu_version(image->is_linux          ? QEMU_LINUX_PROGRAM
                               : arguments->own_command ? arguments->own_command[0]
                                                        : QEMU_PROGRAM,
                               error)
                : NULL;
    if (!version)
        return false;
    g_autofree char *source = g_strchomp(g_strconcat("QEMU ", version, NULL));
    plan.link_argument = &(struct qemu_request){image, 0, tracing, arguments->own_command};
    plan.duration_us = (duration_ns + 999) / 1000;
    plan.recording.image = image;
    plan.recording.tracing = tracing;
    plan.recording.source = source;
    return record_into(arguments, &plan, error);
}
