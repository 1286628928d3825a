/* Sections that grow move to the end of the file, and all else keeps its offset, so debug
 * information and the segments stay as they are. */
#include "host/elf/rewrite.h"

#include <elfutils/libdwelf.h>

#include "host/elf/probes.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

enum {
    MAX_SEGMENT_ALIGNMENT = 1 << 20,
};

struct output {
    GByteArray *file;
    /* Of Elf32_Shdr. */
    GArray *sections;
};

static Elf32_Shdr *section_at(const struct output *output, size_t index)
{
    return &g_array_index(output->sections, Elf32_Shdr, index);
}

/* The index of the loaded segment that is exactly this section, or -1. */
static int own_segment(const struct image *image, const GElf_Shdr *section, GElf_Phdr *segment)
{
    for (int i = 0; gelf_getphdr(image->elf, i, segment); i++)
        if (segment->p_type == PT_LOAD && segment->p_vaddr == section->sh_addr &&
            segment->p_memsz == section->sh_size && segment->p_align <= MAX_SEGMENT_ALIGNMENT)
            return i;
    return -1;
}

bool image_stub_room(const struct image *image, uint32_t *address, uint32_t *most_bytes)
{
    size_t size;
    const uint8_t *header = image_section(image, STUBS_SECTION, &size);
    GElf_Shdr section;
    GElf_Phdr segment;
    if (size < STUBS_HEADER_BYTES ||
        !gelf_getshdr(image_find_section(image, STUBS_SECTION), &section))
        return false;
    *address = (uint32_t)section.sh_addr;
    *most_bytes = (uint32_t)size;
    if (size > STUBS_HEADER_BYTES)
        return *address % sizeof(uint32_t) == 0;
    if (own_segment(image, &section, &segment) < 0)
        return false;
    uint64_t end = read_word(header + STUBS_END * sizeof(uint32_t));
    /* Whatever the linker script says, nothing else may be overwritten. */
    for (Elf_Scn *other = NULL; (other = elf_nextscn(image->elf, other));)
        if (gelf_getshdr(other, &section) && section.sh_flags & SHF_ALLOC && section.sh_size > 0 &&
            section.sh_addr > *address &&
            !(section.sh_flags & SHF_TLS && section.sh_type == SHT_NOBITS))
            end = MIN(end, section.sh_addr);
    *most_bytes = end > *address ? (uint32_t)(end - *address) : 0;
    return *most_bytes > size && *address % sizeof(uint32_t) == 0;
}

/* Its offset is `residue` modulo `alignment`. */
static uint32_t append(GByteArray *file, const void *bytes, size_t size, uint32_t alignment,
                       uint32_t residue)
{
    guint end = file->len;
    guint offset = end + (residue % alignment + alignment - end % alignment) % alignment;
    g_byte_array_set_size(file, offset);
    memset(file->data + end, 0, offset - end);
    g_byte_array_append(file, bytes, (guint)size);
    return offset;
}

/* Moves a section to the end, with bytes inserted at `at`. */
static void grow_section(struct output *output, size_t index, size_t at, const void *bytes,
                         size_t size)
{
    Elf32_Shdr *section = section_at(output, index);
    g_autofree uint8_t *old = g_memdup2(output->file->data + section->sh_offset, section->sh_size);
    section->sh_offset = append(output->file, old, at, sizeof(uint32_t), 0);
    g_byte_array_append(output->file, bytes, (guint)size);
    g_byte_array_append(output->file, old + at, (guint)(section->sh_size - at));
    section->sh_size += (uint32_t)size;
}

/* Returns the offset of the first. */
static uint32_t add_strings(struct output *output, size_t table, const char *strings, size_t size)
{
    uint32_t offset = section_at(output, table)->sh_size;
    grow_section(output, table, offset, strings, size);
    return offset;
}

static bool has_bytes(const struct output *output, size_t index)
{
    return index > 0 && index < output->sections->len &&
           section_at(output, index)->sh_type != SHT_NOBITS &&
           section_at(output, index)->sh_size > 0;
}

static void add_label(GArray *symbols, size_t name, uint32_t address, size_t section)
{
    Elf32_Sym symbol = {(uint32_t)name, address, .st_shndx = (uint16_t)section};
    g_array_append_val(symbols, symbol);
}

/* So that objdump and gdb read the stubs as what they are, and a fault in one has a name. Local
 * symbols come first, and new ones would renumber the rest under any relocations that the image has
 * kept. */
static void add_symbols(struct output *output, const struct rewrite *rewrite, size_t stubs)
{
    static const char kinds[] = "$a\0$d\0$t";
    size_t table = 0;
    for (size_t i = 0; i < output->sections->len; i++) {
        if (section_at(output, i)->sh_type == SHT_REL || section_at(output, i)->sh_type == SHT_RELA)
            return;
        table = section_at(output, i)->sh_type == SHT_SYMTAB ? i : table;
    }
    const Elf32_Shdr shape = *section_at(output, table);
    if (!has_bytes(output, table) || !has_bytes(output, shape.sh_link) ||
        shape.sh_info > shape.sh_size / sizeof(Elf32_Sym))
        return;
    size_t first_name = section_at(output, shape.sh_link)->sh_size;
    g_autoptr(GString) names = g_string_new_len(kinds, sizeof kinds);
    g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(Elf32_Sym));
    for (guint i = 0; i < rewrite->mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(rewrite->mappings, struct mapping, i);
        size_t letter = (size_t)((const char *)memchr(kinds, mapping->kind, sizeof kinds) - kinds);
        add_label(symbols, first_name + letter - 1, mapping->address, stubs);
    }
    for (guint i = 0; i < rewrite->patches->len; i++) {
        const struct patch *patch = &g_array_index(rewrite->patches, struct patch, i);
        add_label(symbols, first_name + names->len, patch->stub_address, stubs);
        g_string_append_len(g_string_append(names, patch->symbol), ".stub", sizeof ".stub");
    }
    add_strings(output, shape.sh_link, names->str, names->len);
    grow_section(output, table, shape.sh_info * sizeof(Elf32_Sym), symbols->data,
                 symbols->len * sizeof(Elf32_Sym));
    section_at(output, table)->sh_info += symbols->len;
}

static void grow_segment(struct output *output, const struct image *image, const Elf32_Ehdr *header,
                         const GByteArray *stubs)
{
    Elf_Scn *found = image_find_section(image, STUBS_SECTION);
    GElf_Shdr shape;
    GElf_Phdr wide;
    size_t index = (size_t)own_segment(image, gelf_getshdr(found, &shape), &wide);
    Elf32_Phdr segment = elf32_getphdr(image->elf)[index];
    Elf32_Shdr *section = section_at(output, elf_ndxscn(found));
    section->sh_offset = segment.p_offset =
        append(output->file, stubs->data, stubs->len, MAX(segment.p_align, 1), segment.p_vaddr);
    section->sh_size = segment.p_filesz = segment.p_memsz = stubs->len;
    memcpy(output->file->data + header->e_phoff + index * sizeof segment, &segment, sizeof segment);
}

static void add_stubs(struct output *output, const struct image *image, const Elf32_Ehdr *header,
                      const struct rewrite *rewrite)
{
    size_t index = elf_ndxscn(image_find_section(image, STUBS_SECTION));
    const Elf32_Shdr *section = section_at(output, index);
    if (section->sh_size > STUBS_HEADER_BYTES)
        memcpy(output->file->data + section->sh_offset, rewrite->stubs->data, rewrite->stubs->len);
    else
        grow_segment(output, image, header, rewrite->stubs);
    add_symbols(output, rewrite, index);
}

static void add_section(struct output *output, const Elf32_Ehdr *header, const char *name,
                        const void *bytes, size_t size)
{
    Elf32_Shdr section = {.sh_type = SHT_PROGBITS, .sh_size = (uint32_t)size, .sh_addralign = 4};
    section.sh_name = add_strings(output, header->e_shstrndx, name, strlen(name) + 1);
    section.sh_offset = append(output->file, bytes, size, section.sh_addralign, 0);
    g_array_append_val(output->sections, section);
}

static void add_probes(struct output *output, const struct memory *memory, const Elf32_Ehdr *header,
                       const GArray *patches)
{
    g_autofree struct probe *probes = g_new(struct probe, patches->len);
    for (guint i = 0; i < patches->len; i++) {
        const struct patch *patch = &g_array_index(patches, struct patch, i);
        probes[i].word_address = patch->word_address;
        const struct segment *segment = memory_segment(memory, patch->address, sizeof patch->bytes);
        uint8_t *place =
            output->file->data + segment->file_offset + (patch->address - segment->address);
        probes[i].address = patch->address;
        memcpy(probes[i].original, place, sizeof patch->bytes);
        memcpy(place, patch->bytes, sizeof patch->bytes);
    }
    add_section(output, header, PROBES_SECTION, probes, patches->len * sizeof *probes);
}

/* The old id stands for all that is unchanged. The agent reads the new one from memory. */
static void renew_build_id(struct output *output, const struct image *image,
                           const GByteArray *stubs, size_t old_size)
{
    const void *id;
    size_t id_bytes = (size_t)MAX(dwelf_elf_gnu_build_id(image->elf, &id), 0);
    uint8_t digest[32];
    gsize digest_bytes = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(checksum, (const uint8_t *)image->build_id, -1);
    g_checksum_update(checksum, stubs->data, stubs->len);
    g_checksum_get_digest(checksum, digest, &digest_bytes);
    for (size_t i = 1; i < output->sections->len; i++) {
        const Elf32_Shdr *section = section_at(output, i);
        if (section->sh_type != SHT_NOTE || section->sh_offset + section->sh_size > old_size)
            continue;
        uint8_t *place =
            memmem(output->file->data + section->sh_offset, section->sh_size, id, id_bytes);
        if (place)
            memcpy(place, digest, MIN(id_bytes, digest_bytes));
    }
}

bool image_rewrite(const struct image *image, const struct memory *memory,
                   const struct rewrite *rewrite, const char *path, GError **error)
{
    g_autoptr(GMappedFile) input = g_mapped_file_new_from_fd(image->file, false, NULL);
    size_t size = input ? g_mapped_file_get_length(input) : 0;
    const char *original = input ? g_mapped_file_get_contents(input) : NULL;
    Elf32_Ehdr header = *elf32_getehdr(image->elf);
    if (!original || header.e_shentsize != sizeof(Elf32_Shdr) ||
        header.e_phentsize != sizeof(Elf32_Phdr) || header.e_shnum == 0 ||
        header.e_shnum >= SHN_LORESERVE - 2 || header.e_shstrndx >= header.e_shnum)
        return FAIL(error, "%s has headers that are damaged or unusual; link it again",
                    image->path);
    g_autoptr(GByteArray) file = g_byte_array_sized_new((guint)size + 4 * rewrite->stubs->len);
    g_autoptr(GArray) sections = g_array_new(false, false, sizeof(Elf32_Shdr));
    struct output output = {
        g_byte_array_append(file, (const uint8_t *)original, (guint)size),
        g_array_append_vals(sections, original + header.e_shoff, header.e_shnum)};
    renew_build_id(&output, image, rewrite->stubs, size);
    add_probes(&output, memory, &header, rewrite->patches);
    add_section(&output, &header, MOVED_SECTION, rewrite->moved->data,
                rewrite->moved->len * sizeof(struct moved_instruction));
    add_stubs(&output, image, &header, rewrite);
    header.e_shoff =
        append(file, sections->data, sections->len * sizeof(Elf32_Shdr), sizeof(uint32_t), 0);
    header.e_shnum = (uint16_t)sections->len;
    memcpy(file->data, &header, sizeof header);

    /* Replacing a device, such as /dev/null, would destroy it. */
    bool is_special =
        g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR);
    g_autoptr(GError) failure = NULL;
    if (is_special)
        return FAIL(error, "%s is not a plain file; choose another output with -o", path);
    return g_file_set_contents_full(path, (const char *)file->data, file->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT |
                                        G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                    0777, &failure) ||
           FAIL(error, "cannot write %s: %s; choose another output with -o", path,
                failure->message);
}
