#include "host/emulate/boards.h"

static const struct board boards[] = {
    {"virt", "virt", "cortex-a15", 1000000000},
    {"mps2-an521", "mps2-an521", NULL, 20000000},
};

bool read_build(const struct image *image, struct build *build, const char *way_out, GError **error)
{
    size_t size;
    const char *bytes = image_section(image, ".rts_board", &size);
    g_autofree char *note = g_strndup(bytes ? bytes : "", size);
    g_auto(GStrv) words = g_strsplit(note, " ", -1);
    guint64 cores;
    if (g_strv_length(words) < 3 || !g_ascii_string_to_unsigned(words[1], 10, 1, 64, &cores, NULL))
        return FAIL(error, "%s does not name its board; build it with make firmware, or %s",
                    image->path, way_out);
    *build = (struct build){NULL, (unsigned)cores, strcmp(words[2], "virtio") == 0,
                            strcmp(words[2], "uart") == 0, strcmp(words[2], "rtt") == 0};
    for (size_t i = 0; i < G_N_ELEMENTS(boards); i++)
        if (strcmp(words[0], boards[i].name) == 0)
            build->board = &boards[i];
    return build->board ||
           FAIL(error, "%s is for the board %s, which this rtscope cannot start; %s", image->path,
                words[0], way_out);
}
