#include "host/elf/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>

#include "host/elf/probes.h"

#define DEBUG_FOLDER "/usr/lib/debug"

static bool is_of_same_build(const struct image *image, Elf *candidate)
{
    g_autofree char *build_id = elf_build_id(candidate);
    GElf_Word checksum;
    size_t size;
    if (image->build_id || !dwelf_elf_gnu_debuglink(image->elf, &checksum))
        return image->build_id && g_strcmp0(build_id, image->build_id) == 0;
    const char *bytes = elf_rawfile(candidate, &size);
    return bytes && libdeflate_crc32(0, bytes, size) == checksum;
}

/* Takes over the path. */
static void try_file(struct image *image, char *path)
{
    int file = image->debug_path || !g_file_test(path, G_FILE_TEST_IS_REGULAR)
                   ? -1
                   : open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = file >= 0 ? elf_begin(file, ELF_C_READ_MMAP_PRIVATE, NULL) : NULL;
    if (elf && is_of_same_build(image, elf) && elf_section_of_type(elf, SHT_SYMTAB)) {
        image->debug_path = g_steal_pointer(&path);
        image->described = g_steal_pointer(&elf);
    }
    elf_end(elf);
    if (file >= 0)
        close(file);
    g_free(path);
}

void image_find_debug_file(struct image *image)
{
    size_t size;
    const char *noted = image_section(image, DEBUG_FILE_SECTION, &size);
    if (noted)
        try_file(image, g_strndup(noted, size));

    g_autofree char *real_path = realpath(image->path, NULL);
    g_autofree char *folder = g_path_get_dirname(real_path ? real_path : image->path);
    const char *link = dwelf_elf_gnu_debuglink(image->elf, &(GElf_Word){0});
    if (link) {
        try_file(image, g_build_filename(folder, link, NULL));
        try_file(image, g_build_filename(folder, ".debug", link, NULL));
        try_file(image, g_build_filename(DEBUG_FOLDER, folder, link, NULL));
    }
    if (image->build_id)
        try_file(image, g_strdup_printf(DEBUG_FOLDER "/.build-id/%.2s/%s.debug", image->build_id,
                                        image->build_id + 2));
    try_file(image, g_strconcat(real_path ? real_path : image->path, ".debug", NULL));
}
