#include "host/elf/image.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <libiberty/demangle.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/elf/probes.h"
#include "host/elf/sources.h"

#define MAX_ELF_BYTES (INT64_C(2) << 30)
#define MAX_FUNCTIONS 1000000

static bool is_cut_off(Elf *elf, const GElf_Ehdr *header, uint64_t file_bytes)
{
    if (header->e_shoff + (uint64_t)header->e_shnum * header->e_shentsize > file_bytes)
        return true;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr shape;
        if (!gelf_getshdr(section, &shape) ||
            (shape.sh_type != SHT_NOBITS && shape.sh_offset + shape.sh_size > file_bytes))
            return true;
    }
    return false;
}

static bool open_elf(struct image *image, GError **error)
{
    const char *path = image->path;
    struct stat status;
    image->file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (image->file < 0 || fstat(image->file, &status) != 0)
        return FAIL(error, "cannot open %s: %s; pass the firmware's ELF file", path,
                    g_strerror(errno));
    if (status.st_size > MAX_ELF_BYTES)
        return FAIL(error, "%s is larger than 2 GiB, the limit for an ELF file; pass a smaller one",
                    path);
    elf_version(EV_CURRENT);
    image->elf = S_ISREG(status.st_mode) ? elf_begin(image->file, ELF_C_READ, NULL) : NULL;
    GElf_Ehdr header;
    if (!gelf_getehdr(image->elf, &header))
        return FAIL(error,
                    "%s is not an ELF file, or only the start of one; pass the linker's "
                    "output, not a .bin or .hex made from it",
                    path);
    if (header.e_machine != EM_ARM || header.e_ident[EI_CLASS] != ELFCLASS32 ||
        header.e_ident[EI_DATA] != ELFDATA2LSB) {
        const char *machine = dwelf_elf_e_machine_string(header.e_machine);
        return FAIL(error, "%s is built for %s%s; pass firmware for 32-bit little-endian ARM", path,
                    header.e_ident[EI_DATA] == ELFDATA2MSB ? "big-endian " : "",
                    machine ? machine : "an unknown processor");
    }
    if (header.e_type != ET_EXEC)
        return FAIL(error, "%s is not a linked image; pass the linker's output", path);
    if (is_cut_off(image->elf, &header, (uint64_t)status.st_size))
        return FAIL(error, "%s is cut off or damaged; build or copy it again", path);
    return true;
}

static unsigned rank_of(const GElf_Sym *symbol, const char *name)
{
    unsigned binding = GELF_ST_BIND(symbol->st_info);
    return (symbol->st_size == 0) << 20 | (unsigned)MIN(strspn(name, "_"), 3) << 18 |
           (binding == STB_GLOBAL ? 0U : 1U) << 16 | (unsigned)MIN(strlen(name), 0xffff);
}

static int compare_symbols(const void *first, const void *second)
{
    const struct function_symbol *a = first;
    const struct function_symbol *b = second;
    if (a->address != b->address)
        return a->address < b->address ? -1 : 1;
    return a->rank != b->rank ? (a->rank < b->rank ? -1 : 1) : strcmp(a->symbol, b->symbol);
}

static void read_symbol_table(const struct image *image, Elf_Scn *section, const GElf_Shdr *shape,
                              unsigned type, GArray *symbols)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != type || symbol.st_shndx == SHN_UNDEF)
            continue;
        const char *name = elf_strptr(image->elf, shape->sh_link, symbol.st_name);
        if (!name || !*name)
            continue;
        struct function_symbol function = {symbol.st_value & ~UINT64_C(1), symbol.st_size, name,
                                           symbol.st_value & 1, rank_of(&symbol, name)};
        function.address = type == STT_FUNC ? function.address : symbol.st_value;
        g_array_append_val(symbols, function);
    }
}

static void read_symbols(const struct image *image, unsigned type, GArray *symbols)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr shape;
        if (gelf_getshdr(section, &shape) && shape.sh_type == SHT_SYMTAB)
            read_symbol_table(image, section, &shape, type, symbols);
    }
    g_array_sort(symbols, compare_symbols);
}

static bool read_functions(struct image *image, GError **error)
{
    GArray *all = image->function_symbols;
    read_symbols(image, STT_FUNC, all);
    for (guint i = 0; i < all->len; i++) {
        const struct function_symbol *function = &g_array_index(all, struct function_symbol, i);
        if (i == 0 || function[-1].address != function->address)
            g_array_append_vals(image->functions, function, 1);
    }
    for (guint i = all->len; i-- > 0;) {
        struct function_symbol *function = &g_array_index(all, struct function_symbol, i);
        g_hash_table_insert(image->functions_by_name, (char *)function->symbol, function);
    }
    if (image->functions->len > MAX_FUNCTIONS)
        return FAIL(error, "%s has more than a million functions, the limit; pass a smaller image",
                    image->path);
    return true;
}

struct image *image_open_even_if_stripped(const char *path, GError **error)
{
    g_autoptr(Image) image = g_new0(struct image, 1);
    image->path = g_strdup(path);
    image->functions = g_array_new(false, false, sizeof(struct function_symbol));
    image->function_symbols = g_array_new(false, false, sizeof(struct function_symbol));
    image->functions_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    if (!open_elf(image, error) || !read_functions(image, error))
        return NULL;
    image->probe_table = image_section(image, PROBES_SECTION, &image->probe_table_bytes);
    image->moved = image_section(image, MOVED_SECTION, &image->moved_bytes);
    const void *id;
    ssize_t id_bytes = dwelf_elf_gnu_build_id(image->elf, &id);
    if (id_bytes > 0)
        image->build_id = hex_of(id, (size_t)id_bytes);
    return g_steal_pointer(&image);
}

struct image *image_open(const char *path, GError **error)
{
    g_autoptr(Image) image = image_open_even_if_stripped(path, error);
    if (image && image->functions->len == 0)
        return FAIL_NULL(
            error, "%s has no function symbols; pass the image from before it was stripped", path);
    return g_steal_pointer(&image);
}

void image_close(struct image *image)
{
    sources_free(image->sources);
    elf_end(image->elf);
    if (image->file >= 0)
        close(image->file);
    g_array_unref(image->functions);
    g_array_unref(image->function_symbols);
    g_hash_table_unref(image->functions_by_name);
    g_free(image->build_id);
    g_free(image->path);
    g_free(image);
}

bool image_check_agent(const struct image *image, GError **error)
{
    if (!image_function_named(image, "rts_hook_core_start"))
        return FAIL(
            error,
            "%s has no rtscope agent; build it with AGENT=on, or with the kit call rts_start",
            image->path);
    return image->build_id ||
           FAIL(error,
                "%s has no build id to match it with the target; link it with -Wl,--build-id",
                image->path);
}

Elf_Scn *image_find_section(const struct image *image, const char *name)
{
    size_t names = 0;
    elf_getshdrstrndx(image->elf, &names);
    Elf_Scn *section = NULL;
    for (GElf_Shdr shape; (section = elf_nextscn(image->elf, section));)
        if (gelf_getshdr(section, &shape) &&
            g_strcmp0(elf_strptr(image->elf, names, shape.sh_name), name) == 0)
            break;
    return section;
}

const void *image_section(const struct image *image, const char *name, size_t *size)
{
    const Elf_Data *data = elf_rawdata(image_find_section(image, name), NULL);
    *size = data && data->d_buf ? data->d_size : 0;
    return *size ? data->d_buf : NULL;
}

const struct function_symbol *symbol_at(const GArray *symbols, uint64_t address)
{
    const struct function_symbol *functions = (const void *)symbols->data;
    size_t after = 0;
    for (size_t end = symbols->len; after < end;) {
        size_t middle = after + (end - after) / 2;
        if (functions[middle].address <= address)
            after = middle + 1;
        else
            end = middle;
    }
    if (after == 0)
        return NULL;
    const struct function_symbol *function = &functions[after - 1];
    return address - function->address < MAX(function->size, 1) ? function : NULL;
}

const struct function_symbol *image_function_at(const struct image *image, uint64_t address)
{
    return symbol_at(image->functions, address);
}

const struct function_symbol *image_function_named(const struct image *image, const char *symbol)
{
    return g_hash_table_lookup(image->functions_by_name, symbol);
}

GArray *image_variables(const struct image *image)
{
    GArray *variables = g_array_new(false, false, sizeof(struct function_symbol));
    read_symbols(image, STT_OBJECT, variables);
    return variables;
}

char *readable_name(const char *symbol)
{
    /* No C or mangled name has a dot: GCC adds .isra.0, .constprop.1, .part.0, .cold and more. */
    g_autofree char *base = g_strndup(symbol, 1 + strcspn(symbol + 1, "."));
    g_autofree char *demangled = cplus_demangle_v3(base, DMGL_PARAMS | DMGL_ANSI);
    return g_utf8_make_valid(demangled ? demangled : base, -1);
}

char *hex_of(const void *bytes, size_t size)
{
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(hex, false);
}
