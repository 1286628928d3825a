/* rtscope kit: writes the agent into a user's tree. */
#include <errno.h>
#include <stdio.h>

#include "host/cli/commands.h"

/* F(symbol, file, whether it is the user's to edit, purpose) */
#define KIT_FILES(F)                                                                      \
    F(port, "rts_port.h", true, "fill in the clock, an interrupt and the link")           \
    F(config, "rts_config.h", true, "the settings")                                       \
    F(script, "rtscope.ld", true, "for the linker; it expects a region FLASH")            \
    F(make, "rtscope.mk", false, "for Make")                                              \
    F(cmake, "rtscope.cmake", false, "for CMake")                                         \
    F(header, "rtscope.h", false, "include it, and call rts_start() early in main")       \
    F(freertos, "rtscope_freertos.h", false, "include it at the end of FreeRTOSConfig.h") \
    F(agent, "rtscope.c", false, "the agent")                                             \
    F(subject, "rtscope_subject.c", false, "what it measures its probes on")

#define EMBED(symbol, file, is_users, purpose)                           \
    __asm__(".pushsection .rodata\nkit_" #symbol ": .incbin \"kit/" file \
            "\"\n.byte 0\n.popsection");                                 \
    extern const char kit_##symbol[];
KIT_FILES(EMBED)

#define DESCRIBE(symbol, file, is_users, purpose) {file, kit_##symbol, purpose, is_users},
static const struct kit_file {
    const char *name, *text, *purpose;
    bool is_users;
} files[] = {KIT_FILES(DESCRIBE)};

bool command_kit(const struct arguments *arguments, GError **error)
{
    const char *folder = arguments->operands[0];
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return FAIL(error, "cannot make the folder %s: %s; choose another", folder,
                    g_strerror(errno));
    for (const struct kit_file *file = files; file < files + G_N_ELEMENTS(files); file++) {
        g_autofree char *path = g_build_filename(folder, file->name, NULL);
        g_autoptr(GError) failure = NULL;
        bool is_kept = file->is_users && g_file_test(path, G_FILE_TEST_EXISTS);
        if (!is_kept && !g_file_set_contents(path, file->text, -1, &failure))
            return FAIL(error, "cannot write %s: %s; choose another folder", path,
                        failure->message);
        printf("%-20s %s\n", file->name, is_kept ? "kept as it was" : file->purpose);
    }
    return true;
}
