#include "host/cli/bundle.h"

#include <errno.h>
#include <libdeflate.h>

extern const char bundled_files[];

static const char *after(const char *text)
{
    return text + strlen(text) + 1;
}

const char *bundled_text(const char *path)
{
    const char *file = bundled_files;
    for (; strcmp(file, path) != 0; file = after(after(file)))
        g_assert(*file);
    return after(file);
}

uint32_t bundle_checksum(void)
{
    const char *end = bundled_files;
    while (*end)
        end = after(after(end));
    return libdeflate_crc32(0, bundled_files, (size_t)(end - bundled_files));
}

bool write_text_file(const char *path, const char *text, enum replacing replacing, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(GError) failure = NULL;
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return FAIL(error, "cannot make the folder %s: %s; choose another", folder,
                    g_strerror(errno));
    return (replacing == KEEP_FILES && g_file_test(path, G_FILE_TEST_EXISTS)) ||
           g_file_set_contents(path, text, -1, &failure) ||
           FAIL(error, "cannot write %s: %s; choose another folder", path, failure->message);
}

bool unpack_bundle(const char *prefix, const char *folder, enum replacing replacing, GError **error)
{
    for (const char *file = bundled_files; *file; file = after(after(file))) {
        g_autofree char *path = g_str_has_prefix(file, prefix)
                                    ? g_build_filename(folder, file + strlen(prefix), NULL)
                                    : NULL;
        if (path && !write_text_file(path, after(file), replacing, error))
            return false;
    }
    return true;
}
