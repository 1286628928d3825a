#include "host/elf/imports.h"

#include "host/elf/probes.h"

enum {
    /* call *POINTER(%rip), and jmp likewise. */
    INDIRECT = 0xff,
    CALL_THROUGH = 0x15,
    JUMP_THROUGH = 0x25,
    INSTRUCTION_BYTES = 6,
    ENTRY_BYTES = 16,
};

/* A static program's pointers are named after the function that chooses where they lead. */
static const char *name_of_resolver(const GArray *resolvers, uint64_t address)
{
    const struct function_symbol *resolver = symbol_at(resolvers, address);
    while (resolver && resolver != (const void *)resolvers->data &&
           resolver[-1].address == resolver->address)
        resolver--;
    return resolver ? resolver->symbol : NULL;
}

static void read_relocations(const struct image *image, Elf_Scn *section, const GElf_Shdr *shape,
                             const GArray *resolvers, GHashTable *names)
{
    Elf_Scn *table = elf_getscn(image->elf, shape->sh_link);
    GElf_Shdr table_shape = {0};
    gelf_getshdr(table, &table_shape);
    Elf_Data *relocations = elf_getdata(section, NULL);
    Elf_Data *symbols = elf_getdata(table, NULL);
    GElf_Rela relocation;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
        uint64_t type = GELF_R_TYPE(relocation.r_info);
        const char *name = NULL;
        GElf_Sym symbol;
        if (type == R_X86_64_IRELATIVE)
            name = name_of_resolver(resolvers, (uint64_t)relocation.r_addend);
        else if ((type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) &&
                 gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
            name = elf_strptr(image->elf, table_shape.sh_link, symbol.st_name);
        if (name && *name)
            g_hash_table_insert(names, GSIZE_TO_POINTER(relocation.r_offset), (char *)name);
    }
}

static void add_import(struct image *image, const char *name, enum function_kind kind,
                       uint64_t address, uint64_t size)
{
    g_autofree char *symbol = g_strconcat(name, kind == IMPORT_ENTRY ? "@plt" : "@got", NULL);
    struct function_symbol import = {address, size, g_string_chunk_insert(image->names, symbol),
                                     .kind = kind};
    g_array_append_val(image->function_symbols, import);
}

/* Bytes that only look like such an instruction would have to hit a pointer exactly. */
static void read_code(struct image *image, Elf_Scn *section, const GElf_Shdr *shape, bool is_table,
                      GHashTable *names, GHashTable *added)
{
    const Elf_Data *data = elf_rawdata(section, NULL);
    const uint8_t *bytes = data ? data->d_buf : NULL;
    uint64_t entry_bytes = shape->sh_entsize ? shape->sh_entsize : ENTRY_BYTES;
    /* A static program's table does not say that its entries are short. */
    if (bytes && data->d_size >= ENTRY_BYTES && shape->sh_entsize == 0 && bytes[0] == INDIRECT &&
        bytes[1] == JUMP_THROUGH && bytes[ENTRY_BYTES / 2] == INDIRECT)
        entry_bytes /= 2;
    for (size_t at = 0; bytes && at + INSTRUCTION_BYTES <= data->d_size; at++) {
        if (bytes[at] != INDIRECT ||
            (bytes[at + 1] != JUMP_THROUGH && bytes[at + 1] != CALL_THROUGH))
            continue;
        uint64_t pointer = shape->sh_addr + at + INSTRUCTION_BYTES +
                           (uint64_t)(int64_t)(int32_t)read_word(bytes + at + 2);
        const char *name = g_hash_table_lookup(names, GSIZE_TO_POINTER(pointer));
        if (name && is_table)
            add_import(image, name, IMPORT_ENTRY, shape->sh_addr + at - at % entry_bytes,
                       entry_bytes);
        else if (name && g_hash_table_add(added, GSIZE_TO_POINTER(pointer)))
            add_import(image, name, IMPORT_POINTER, pointer, sizeof pointer);
    }
}

void image_add_imports(struct image *image)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) resolvers = image_symbols_of_type(image, STT_GNU_IFUNC);
    GElf_Shdr shape;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
        if (gelf_getshdr(section, &shape) && shape.sh_type == SHT_RELA &&
            shape.sh_flags & SHF_ALLOC)
            read_relocations(image, section, &shape, resolvers, names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const char *name = elf_section_name(image->elf, section);
        if (gelf_getshdr(section, &shape) && shape.sh_flags & SHF_EXECINSTR &&
            strcmp(name, STUBS_SECTION) != 0 && strcmp(name, KERNEL_SECTION) != 0)
            read_code(image, section, &shape,
                      g_str_has_prefix(name, ".plt") || strcmp(name, ".iplt") == 0, names, added);
    }
}
