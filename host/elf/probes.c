#include "host/elf/probes.h"

static int compare_with_moved(const void *address, const void *entry)
{
    struct moved_instruction moved;
    memcpy(&moved, entry, sizeof moved);
    return (*(const uint32_t *)address >= moved.end) - (*(const uint32_t *)address < moved.start);
}

uint32_t image_origin_of(const struct image *image, uint32_t address)
{
    const size_t size = sizeof(struct moved_instruction);
    const uint8_t *entry = image->moved ? bsearch(&address, image->moved, image->moved_bytes / size,
                                                  size, compare_with_moved)
                                        : NULL;
    return entry ? read_word(entry + offsetof(struct moved_instruction, origin)) : address;
}

struct address_range image_kernel(const struct image *image)
{
    GElf_Shdr section;
    if (gelf_getshdr(image_find_section(image, KERNEL_SECTION), &section))
        return (struct address_range){(uint32_t)section.sh_addr,
                                      (uint32_t)(section.sh_addr + section.sh_size)};
    return (struct address_range){image_stubs_header(image, STUBS_KERNEL_START),
                                  image_stubs_header(image, STUBS_KERNEL_END)};
}

void image_undo_probes(const struct image *image)
{
    size_t size;
    const uint8_t *originals = image_section(image, ORIGINALS_SECTION, &size);
    GElf_Shdr shape;
    for (Elf_Scn *section = NULL; originals && (section = elf_nextscn(image->elf, section));) {
        const Elf_Data *code = gelf_getshdr(section, &shape) && shape.sh_flags & SHF_EXECINSTR
                                   ? elf_rawdata(section, NULL)
                                   : NULL;
        struct patch patch;
        for (size_t at = 0; code && code->d_buf && at + sizeof patch <= size; at += sizeof patch) {
            memcpy(&patch, originals + at, sizeof patch);
            uint64_t offset = patch.address - shape.sh_addr;
            if (offset < code->d_size &&
                patch.size <= MIN(code->d_size - offset, sizeof patch.bytes))
                memcpy((uint8_t *)code->d_buf + offset, patch.bytes, patch.size);
        }
    }
}
