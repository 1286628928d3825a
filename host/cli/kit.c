/* rtscope kit: writes the agent into a user's tree. */
#include "host/cli/bundle.h"
#include "host/cli/commands.h"

static const struct kit_file {
    const char *name;
    enum replacing replacing;
    const char *purpose;
} files[] = {
    {"rts_port.h", KEEP_FILES, "fill in the clock, an interrupt and the link"},
    {"rts_config.h", KEEP_FILES, "the settings"},
    {"rtscope.ld", KEEP_FILES, "for the linker; it expects a region FLASH"},
    {"rtscope.mk", REPLACE_FILES, "for Make"},
    {"rtscope.cmake", REPLACE_FILES, "for CMake"},
    {"rtscope.h", REPLACE_FILES, "include it, and call rts_start() early in main"},
    {"rtscope_freertos.h", REPLACE_FILES, "include it at the end of FreeRTOSConfig.h"},
    {"rtscope.c", REPLACE_FILES, "the agent"},
    {"rtscope_subject.c", REPLACE_FILES, "what it measures its probes on"},
};

bool command_kit(const struct arguments *arguments, GError **error)
{
    for (const struct kit_file *file = files; file < files + G_N_ELEMENTS(files); file++) {
        g_autofree char *source = g_strconcat("kit/", file->name, NULL);
        g_autofree char *path = g_build_filename(arguments->operands[0], file->name, NULL);
        bool is_kept = file->replacing == KEEP_FILES && g_file_test(path, G_FILE_TEST_EXISTS);
        if (!write_text_file(path, bundled_text(source), file->replacing, error))
            return false;
        printf("%-20s %s\n", file->name, is_kept ? "kept as it was" : file->purpose);
    }
    return true;
}
