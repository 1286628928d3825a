#include "host/elf/output.h"

G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

enum {
    MOST_NEW_SECTIONS = 8,
};

static bool is_wide(const struct output *output)
{
    return output->header.e_ident[EI_CLASS] == ELFCLASS64;
}

bool output_open(struct output *output, const struct image *image, GError **error)
{
    g_autoptr(GMappedFile) input = g_mapped_file_new_from_fd(image->file, false, NULL);
    size_t size = input ? g_mapped_file_get_length(input) : 0;
    *output = (struct output){g_byte_array_sized_new((guint)(size + size / 4)),
                              .sections = g_array_new(false, false, sizeof(GElf_Shdr)),
                              .segments = g_array_new(false, false, sizeof(GElf_Phdr))};
    const GElf_Ehdr *header = gelf_getehdr(image->elf, &output->header);
    for (GElf_Shdr section; gelf_getshdr(elf_getscn(image->elf, output->sections->len), &section);)
        g_array_append_val(output->sections, section);
    for (GElf_Phdr segment; gelf_getphdr(image->elf, (int)output->segments->len, &segment);)
        g_array_append_val(output->segments, segment);
    if (size == 0 || header->e_shentsize != gelf_fsize(image->elf, ELF_T_SHDR, 1, EV_CURRENT) ||
        header->e_phentsize != gelf_fsize(image->elf, ELF_T_PHDR, 1, EV_CURRENT) ||
        header->e_shnum != output->sections->len || header->e_phnum != output->segments->len ||
        header->e_shnum >= SHN_LORESERVE - MOST_NEW_SECTIONS ||
        header->e_shstrndx >= header->e_shnum)
        return FAIL(error, "%s has headers that are damaged or unusual; link it again",
                    image->path);
    g_byte_array_append(output->file, (const uint8_t *)g_mapped_file_get_contents(input),
                        (guint)size);
    return true;
}

void output_clear(struct output *output)
{
    g_byte_array_unref(output->file);
    g_array_unref(output->sections);
    g_array_unref(output->segments);
}

uint32_t output_append(struct output *output, const void *bytes, size_t size, uint64_t alignment,
                       uint64_t residue)
{
    GByteArray *file = output->file;
    guint end = file->len;
    guint offset = end + (guint)((residue % alignment + alignment - end % alignment) % alignment);
    g_byte_array_set_size(file, offset);
    memset(file->data + end, 0, offset - end);
    g_byte_array_append(file, bytes, (guint)size);
    return offset;
}

/* Moves a section to the end, with bytes inserted at `at`. */
static void grow_section(struct output *output, size_t index, size_t at, const void *bytes,
                         size_t size)
{
    GElf_Shdr *section = output_section(output, index);
    g_autofree uint8_t *old = g_memdup2(output->file->data + section->sh_offset, section->sh_size);
    section->sh_offset = output_append(output, old, at, sizeof(uint64_t), 0);
    g_byte_array_append(output->file, bytes, (guint)size);
    g_byte_array_append(output->file, old + at, (guint)(section->sh_size - at));
    section->sh_size += size;
}

/* Returns the offset of the first. */
static uint32_t add_strings(struct output *output, size_t table, const char *strings, size_t size)
{
    uint32_t offset = (uint32_t)output_section(output, table)->sh_size;
    grow_section(output, table, offset, strings, size);
    return offset;
}

size_t output_add_shape(struct output *output, const char *name, GElf_Shdr shape)
{
    shape.sh_name = add_strings(output, output->header.e_shstrndx, name, strlen(name) + 1);
    return g_array_append_val(output->sections, shape)->len - 1;
}

size_t output_add_section(struct output *output, const char *name, const void *bytes, size_t size)
{
    GElf_Shdr shape = {.sh_type = SHT_PROGBITS, .sh_size = size, .sh_addralign = sizeof(uint32_t)};
    shape.sh_offset = output_append(output, bytes, size, shape.sh_addralign, 0);
    return output_add_shape(output, name, shape);
}

static bool has_bytes(const struct output *output, size_t index)
{
    return index > 0 && index < output->sections->len &&
           output_section(output, index)->sh_type != SHT_NOBITS &&
           output_section(output, index)->sh_size > 0;
}

/* Local symbols come first, and new ones would renumber the rest under any relocations that the
 * file has kept. */
static size_t find_open_table(const struct output *output)
{
    size_t table = 0;
    for (size_t i = 0; i < output->sections->len; i++) {
        const GElf_Shdr *section = output_section(output, i);
        if ((section->sh_type == SHT_REL || section->sh_type == SHT_RELA) &&
            !(section->sh_flags & SHF_ALLOC))
            return 0;
        table = section->sh_type == SHT_SYMTAB ? i : table;
    }
    return table;
}

void output_add_labels(struct output *output, const GArray *labels, size_t section)
{
    const size_t symbol_bytes = is_wide(output) ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
    size_t table = find_open_table(output);
    const GElf_Shdr shape = *output_section(output, table);
    if (!has_bytes(output, table) || !has_bytes(output, shape.sh_link) ||
        shape.sh_info > shape.sh_size / symbol_bytes)
        return;
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GByteArray) symbols = g_byte_array_new();
    for (guint i = 0; i < labels->len; i++) {
        const struct label *label = &g_array_index(labels, struct label, i);
        uint32_t name = (uint32_t)(output_section(output, shape.sh_link)->sh_size + names->len);
        const Elf64_Sym wide = {name, .st_shndx = (uint16_t)section, .st_value = label->address};
        const Elf32_Sym narrow = {name, label->address, .st_shndx = (uint16_t)section};
        g_byte_array_append(symbols, is_wide(output) ? (const void *)&wide : &narrow,
                            (guint)symbol_bytes);
        g_string_append_c(g_string_append(names, label->name), '\0');
    }
    add_strings(output, shape.sh_link, names->str, names->len);
    grow_section(output, table, shape.sh_info * symbol_bytes, symbols->data, symbols->len);
    output_section(output, table)->sh_info += labels->len;
}

static void put_narrow_headers(struct output *output)
{
    for (guint i = 0; i < output->segments->len; i++) {
        const GElf_Phdr *wide = output_segment(output, i);
        Elf32_Phdr segment = {wide->p_type,   wide->p_offset, wide->p_vaddr, wide->p_paddr,
                              wide->p_filesz, wide->p_memsz,  wide->p_flags, wide->p_align};
        memcpy(output->file->data + output->header.e_phoff + i * sizeof segment, &segment,
               sizeof segment);
    }
    Elf32_Ehdr header;
    memcpy(&header, output->file->data, sizeof header);
    header.e_shoff = output_append(output, NULL, 0, sizeof(uint32_t), 0);
    header.e_shnum = (uint16_t)output->sections->len;
    for (guint i = 0; i < output->sections->len; i++) {
        const GElf_Shdr *wide = output_section(output, i);
        Elf32_Shdr section = {wide->sh_name,      wide->sh_type,   wide->sh_flags, wide->sh_addr,
                              wide->sh_offset,    wide->sh_size,   wide->sh_link,  wide->sh_info,
                              wide->sh_addralign, wide->sh_entsize};
        g_byte_array_append(output->file, (const uint8_t *)&section, sizeof section);
    }
    memcpy(output->file->data, &header, sizeof header);
}

static void put_wide_headers(struct output *output)
{
    memcpy(output->file->data + output->header.e_phoff, output->segments->data,
           output->segments->len * sizeof(GElf_Phdr));
    output->header.e_shoff =
        output_append(output, output->sections->data, output->sections->len * sizeof(GElf_Shdr),
                      sizeof(uint64_t), 0);
    output->header.e_shnum = (uint16_t)output->sections->len;
    memcpy(output->file->data, &output->header, sizeof output->header);
}

bool output_save(struct output *output, const char *path, GError **error)
{
    (is_wide(output) ? put_wide_headers : put_narrow_headers)(output);
    /* Replacing a device, such as /dev/null, would destroy it. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return FAIL(error, "%s is not a plain file; choose another output with -o", path);
    g_autoptr(GError) failure = NULL;
    return g_file_set_contents_full(path, (const char *)output->file->data, output->file->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT |
                                        G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                    0777, &failure) ||
           FAIL(error, "cannot write %s: %s; choose another output with -o", path,
                failure->message);
}
