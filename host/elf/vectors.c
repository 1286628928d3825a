#include "host/elf/vectors.h"

#include "host/elf/probes.h"

enum {
    FIRST_IRQ = 16,
    MAX_VECTORS = 512,
};

static bool is_thumb_code(const struct image *image, uint32_t pointer)
{
    GElf_Shdr shape;
    for (Elf_Scn *section = NULL; pointer % 2 && (section = elf_nextscn(image->elf, section));)
        if (gelf_getshdr(section, &shape) && shape.sh_flags & SHF_EXECINSTR &&
            pointer - shape.sh_addr < shape.sh_size)
            return true;
    return false;
}

static void read_table(const struct image *image, const uint8_t *bytes, size_t size,
                       GArray *handlers)
{
    uint32_t reset = read_word(bytes + sizeof(uint32_t));
    g_array_set_size(handlers, 2);
    for (size_t number = 2; number < MIN(size / sizeof(uint32_t), MAX_VECTORS); number++) {
        uint32_t pointer = read_word(bytes + number * sizeof(uint32_t));
        bool is_code = is_thumb_code(image, pointer);
        /* Some makers keep a checksum among the first sixteen. */
        if (!is_code && pointer != 0 && number >= FIRST_IRQ)
            break;
        uint32_t address = is_code && pointer != reset ? pointer & ~1U : 0;
        g_array_append_val(handlers, address);
    }
}

/* It starts a section, with the stack pointer and the image's entry. */
GArray *image_handlers(const struct image *image)
{
    GArray *handlers = g_array_new(false, true, sizeof(uint32_t));
    GElf_Ehdr header;
    GElf_Shdr shape;
    gelf_getehdr(image->elf, &header);
    for (Elf_Scn *section = NULL;
         handlers->len == 0 && (section = elf_nextscn(image->elf, section));) {
        const Elf_Data *data = gelf_getshdr(section, &shape) && shape.sh_flags & SHF_ALLOC
                                   ? elf_rawdata(section, NULL)
                                   : NULL;
        if (data && data->d_buf && data->d_size >= 4 * sizeof(uint32_t) &&
            read_word((const uint8_t *)data->d_buf + sizeof(uint32_t)) == (header.e_entry | 1))
            read_table(image, data->d_buf, data->d_size, handlers);
    }
    return handlers;
}
