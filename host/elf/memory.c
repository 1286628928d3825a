#include "host/elf/memory.h"

#include "host/elf/probes.h"
#include "host/search.h"

enum {
    UNWIND_ENTRY_BYTES = 8,
    CANNOT_UNWIND = 1,
};

static void add_segment(struct memory *memory, Elf_Scn *section, const GElf_Shdr *shape,
                        const char *name)
{
    const Elf_Data *data = elf_rawdata(section, NULL);
    if (!data || !data->d_buf || shape->sh_addr + data->d_size > UINT32_MAX ||
        strcmp(name, STUBS_SECTION) == 0)
        return;
    struct segment segment = {
        (uint32_t)shape->sh_addr,
        (uint32_t)data->d_size,
        g_memdup2(data->d_buf, data->d_size),
        shape->sh_offset,
        name,
        shape->sh_flags & SHF_EXECINSTR,
        shape->sh_flags & SHF_WRITE,
    };
    g_array_append_val(memory->segments, segment);
}

static void add_mappings(struct memory *memory, Elf *elf, Elf_Scn *section, const GElf_Shdr *shape)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = symbol.st_info == GELF_ST_INFO(STB_LOCAL, STT_NOTYPE)
                               ? elf_strptr(elf, shape->sh_link, symbol.st_name)
                               : NULL;
        GElf_Shdr home;
        if (name && name[0] == '$' && name[1] && strchr("atd", name[1]) &&
            (!name[2] || name[2] == '.') && gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) &&
            home.sh_flags & SHF_EXECINSTR)
            g_array_append_val(memory->mappings,
                               ((struct mapping){(uint32_t)symbol.st_value, name[1]}));
    }
}

void memory_patch(struct memory *memory, const struct patch *patch)
{
    uint8_t *place = (uint8_t *)memory_bytes(memory, patch->address, patch->size);
    if (place)
        memcpy(place, patch->bytes, MIN(patch->size, sizeof patch->bytes));
}

struct memory *memory_load(const struct image *image)
{
    struct memory *memory = g_new(struct memory, 1);
    memory->segments = g_array_new(false, false, sizeof(struct segment));
    memory->mappings = g_array_new(false, false, sizeof(struct mapping));
    if (image->is_linux)
        g_array_append_val(memory->mappings, ((struct mapping){0, 'x'}));
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr shape;
        if (!gelf_getshdr(section, &shape))
            continue;
        if (shape.sh_type == SHT_SYMTAB && !image->is_linux)
            add_mappings(memory, image->elf, section, &shape);
        else if (shape.sh_flags & SHF_ALLOC && shape.sh_type != SHT_NOBITS)
            add_segment(memory, section, &shape, elf_section_name(image->elf, section));
    }
    g_array_sort(memory->segments, compare_addresses);
    g_array_sort(memory->mappings, compare_addresses);
    return memory;
}

void memory_free(struct memory *memory)
{
    for (guint i = 0; i < memory->segments->len; i++)
        g_free(g_array_index(memory->segments, struct segment, i).bytes);
    g_array_unref(memory->segments);
    g_array_unref(memory->mappings);
    g_free(memory);
}

const struct segment *memory_segment(const struct memory *memory, uint32_t address, uint32_t size)
{
    size_t count = COUNT_UP_TO(memory->segments, struct segment, address);
    const struct segment *segment =
        count ? &g_array_index(memory->segments, struct segment, count - 1) : NULL;
    return segment && (uint64_t)address - segment->address + size <= segment->size ? segment : NULL;
}

const uint8_t *memory_bytes(const struct memory *memory, uint32_t address, uint32_t size)
{
    const struct segment *segment = memory_segment(memory, address, size);
    return segment ? segment->bytes + (address - segment->address) : NULL;
}

char memory_kind(const struct memory *memory, uint32_t address, uint32_t *end)
{
    const struct mapping *mappings = (const void *)memory->mappings->data;
    size_t count = COUNT_UP_TO(memory->mappings, struct mapping, address);
    *end = count < memory->mappings->len ? mappings[count].address : UINT32_MAX;
    return count ? mappings[count - 1].kind : 'd';
}

/* The table is sorted. An entry has the code's distance in 31 bits, and then how to unwind it. */
static bool table_can_unwind(const struct segment *table, uint32_t address)
{
    uint32_t count = 0;
    for (uint32_t end = table->size / UNWIND_ENTRY_BYTES; count < end;) {
        uint32_t middle = count + (end - count) / 2;
        uint32_t distance = read_word(table->bytes + middle * UNWIND_ENTRY_BYTES);
        if (table->address + middle * UNWIND_ENTRY_BYTES +
                (distance | (distance & 1U << 30) << 1) <=
            address)
            count = middle + 1;
        else
            end = middle;
    }
    return count > 0 && read_word(table->bytes + count * UNWIND_ENTRY_BYTES - 4) != CANNOT_UNWIND;
}

bool memory_can_unwind(const struct memory *memory, uint32_t address)
{
    for (guint i = 0; i < memory->segments->len; i++) {
        const struct segment *segment = &g_array_index(memory->segments, struct segment, i);
        if (g_str_has_prefix(segment->name, ".ARM.exidx") && table_can_unwind(segment, address))
            return true;
    }
    return false;
}
