/* A firmware has the agent, and its linker script sets room aside for the stubs. */
#include <elfutils/libdwelf.h>

#include "host/elf/rewrite.h"

enum {
    MAX_SEGMENT_ALIGNMENT = 1 << 20,
};

/* The index of the loaded segment that is exactly this section, or -1. */
static int own_segment(const struct image *image, const GElf_Shdr *section)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && segment.p_vaddr == section->sh_addr &&
            segment.p_memsz == section->sh_size && segment.p_align <= MAX_SEGMENT_ALIGNMENT)
            return i;
    return -1;
}

/* Whatever the linker script says, nothing else may be overwritten. */
static uint32_t room_after(const struct image *image, uint64_t address)
{
    uint64_t end = image_stubs_header(image, STUBS_END);
    GElf_Shdr section;
    for (Elf_Scn *other = NULL; (other = elf_nextscn(image->elf, other));)
        if (gelf_getshdr(other, &section) && section.sh_flags & SHF_ALLOC && section.sh_size > 0 &&
            section.sh_addr > address &&
            !(section.sh_flags & SHF_TLS && section.sh_type == SHT_NOBITS))
            end = MIN(end, section.sh_addr);
    return end > address ? (uint32_t)(end - address) : 0;
}

static bool find_room(const struct image *image, struct rewrite *rewrite, uint32_t *most_bytes,
                      GError **error)
{
    size_t size;
    const uint8_t *header = image_section(image, STUBS_SECTION, &size);
    GElf_Shdr section = {0};
    gelf_getshdr(image_find_section(image, STUBS_SECTION), &section);
    rewrite->address = (uint32_t)section.sh_addr;
    *most_bytes = size == STUBS_HEADER_BYTES && own_segment(image, &section) >= 0
                      ? room_after(image, section.sh_addr)
                      : (uint32_t)size;
    if (!image_check_agent(image, error))
        return false;
    if (*most_bytes <= STUBS_HEADER_BYTES || rewrite->address % sizeof(uint32_t) != 0)
        return FAIL(error,
                    "%s has no room for stubs; build the agent with RTS_WITH_ELF_PROBES, and "
                    "reserve " STUBS_SECTION
                    " in the linker script up to rts_stubs_end (docs/instrument.md)",
                    image->path);
    g_byte_array_append(rewrite->stubs, header, STUBS_HEADER_BYTES);
    return true;
}

/* The agent reads it from memory. */
static void renew_build_id(struct output *output, const struct image *image,
                           const uint8_t identity[IDENTITY_BYTES])
{
    const void *id;
    size_t id_bytes = (size_t)MAX(dwelf_elf_gnu_build_id(image->elf, &id), 0);
    for (size_t i = 1; i < output->sections->len; i++) {
        const GElf_Shdr *section = output_section(output, i);
        uint8_t *place =
            section->sh_type == SHT_NOTE
                ? memmem(output->file->data + section->sh_offset, section->sh_size, id, id_bytes)
                : NULL;
        if (place)
            memcpy(place, identity, MIN(id_bytes, IDENTITY_BYTES));
    }
}

static size_t add_stubs(struct output *output, const struct image *image, struct rewrite *rewrite,
                        const uint8_t identity[IDENTITY_BYTES], GError **error)
{
    (void)error;
    const GByteArray *stubs = rewrite->stubs;
    size_t index = elf_ndxscn(image_find_section(image, STUBS_SECTION));
    GElf_Shdr *section = output_section(output, index);
    renew_build_id(output, image, identity);
    if (section->sh_size > STUBS_HEADER_BYTES) {
        memcpy(output->file->data + section->sh_offset, stubs->data, stubs->len);
        return index;
    }
    GElf_Phdr *segment = output_segment(output, (size_t)own_segment(image, section));
    section->sh_offset = segment->p_offset =
        output_append(output, stubs->data, stubs->len, MAX(segment->p_align, 1), segment->p_vaddr);
    section->sh_size = segment->p_filesz = segment->p_memsz = stubs->len;
    return index;
}

const struct stub_home firmware_home = {find_room, add_stubs};
