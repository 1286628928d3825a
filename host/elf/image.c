#include "host/elf/image.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <libiberty/demangle.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/elf/debug_file.h"
#include "host/elf/imports.h"
#include "host/elf/probes.h"
#include "host/elf/sources.h"
#include "host/search.h"
#include "host/text/spelling.h"
#include "host/text/text.h"

#define MAX_ELF_BYTES (INT64_C(2) << 30)
#define MAX_FUNCTIONS 1000000
#define SUPPORTED "pass an ELF file for 32-bit little-endian ARM or for x86-64 Linux"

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

static bool refuse_other_format(const struct image *image, GError **error)
{
    static const struct {
        const char *start, *what;
    } formats[] = {
        {"MZ", "a Windows program (PE)"},
        {"\xcf\xfa\xed\xfe", "a macOS program (Mach-O)"},
        {"\xca\xfe\xba\xbe", "a macOS or Java program"},
        {"!<arch>", "a static library"},
        {"#!", "a script"},
    };
    char start[8] = "";
    bool is_read = pread(image->file, start, sizeof start - 1, 0) > 0;
    for (size_t i = 0; is_read && i < G_N_ELEMENTS(formats); i++)
        if (g_str_has_prefix(start, formats[i].start))
            return FAIL(error, "%s is %s, not an ELF file; " SUPPORTED, image->path,
                        formats[i].what);
    return FAIL(error,
                "%s is not an ELF file, or only the start of one; pass the linker's "
                "output, not a .bin or .hex made from it",
                image->path);
}

static bool check_machine(struct image *image, const GElf_Ehdr *header, GError **error)
{
    bool is_wide = header->e_ident[EI_CLASS] == ELFCLASS64;
    bool is_big_endian = header->e_ident[EI_DATA] == ELFDATA2MSB;
    const char *machine = dwelf_elf_e_machine_string(header->e_machine);
    image->is_linux = header->e_machine == EM_X86_64;
    if (header->e_machine == EM_386 || (image->is_linux && !is_wide))
        return FAIL(error, "%s is built for 32-bit x86 (%s); " SUPPORTED, image->path,
                    image->is_linux ? "x32" : "i386");
    if (is_big_endian || (!image->is_linux && (header->e_machine != EM_ARM || is_wide)))
        return FAIL(error, "%s is built for %s%s; " SUPPORTED, image->path,
                    is_big_endian ? "big-endian " : "", machine ? machine : "an unknown processor");
    return header->e_type == ET_EXEC || (image->is_linux && header->e_type == ET_DYN) ||
           FAIL(error, "%s is not a linked image; pass the linker's output", image->path);
}

static bool open_elf(struct image *image, GError **error)
{
    const char *path = image->path;
    struct stat status;
    image->file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (image->file < 0 || fstat(image->file, &status) != 0)
        return FAIL(error, "cannot open %s: %s; pass the ELF file of the firmware or program", path,
                    g_strerror(errno));
    if (status.st_size > MAX_ELF_BYTES)
        return FAIL(error, "%s is larger than 2 GiB, the limit for an ELF file; pass a smaller one",
                    path);
    elf_version(EV_CURRENT);
    image->elf = S_ISREG(status.st_mode) ? elf_begin(image->file, ELF_C_READ, NULL) : NULL;
    GElf_Ehdr header;
    if (!gelf_getehdr(image->elf, &header))
        return refuse_other_format(image, error);
    if (!check_machine(image, &header, error))
        return false;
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

/* A library's exports are all that a stripped one has. A program has too few to be of use. */
static Elf_Scn *find_symbol_table(const struct image *image)
{
    Elf_Scn *table = elf_section_of_type(image->described, SHT_SYMTAB);
    return table || image_find_section(image, ".interp")
               ? table
               : elf_section_of_type(image->described, SHT_DYNSYM);
}

GArray *image_symbols_of_type(const struct image *image, unsigned type)
{
    GArray *symbols = g_array_new(false, false, sizeof(struct function_symbol));
    Elf_Scn *table = find_symbol_table(image);
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Shdr shape = {0};
    GElf_Sym symbol;
    gelf_getshdr(table, &shape);
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = GELF_ST_TYPE(symbol.st_info) == type && symbol.st_shndx != SHN_UNDEF
                               ? elf_strptr(image->described, shape.sh_link, symbol.st_name)
                               : NULL;
        if (!name || !*name || symbol.st_value >= UINT32_MAX)
            continue;
        uint64_t address =
            type == STT_FUNC ? image_code_address(image, symbol.st_value) : symbol.st_value;
        struct function_symbol function = {
            address, symbol.st_size, name, address != symbol.st_value, rank_of(&symbol, name),
            OWN_CODE};
        g_array_append_val(symbols, function);
    }
    g_array_sort(symbols, compare_symbols);
    return symbols;
}

static bool read_functions(struct image *image, GError **error)
{
    GArray *all = image->function_symbols = image_symbols_of_type(image, STT_FUNC);
    image->has_symbols = all->len > 0;
    if (image->is_linux) {
        image_add_imports(image);
        g_array_sort(all, compare_symbols);
    }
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
    image->functions_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    image->names = g_string_chunk_new(4096);
    if (!open_elf(image, error))
        return NULL;
    image->described = image->elf;
    image_undo_probes(image);
    image->build_id = elf_build_id(image->elf);
    if (image->is_linux && !image_find_section(image, ".debug_info"))
        image_find_debug_file(image);
    if (!read_functions(image, error))
        return NULL;

    image->probe_table = image_section(image, PROBES_SECTION, &image->probe_table_bytes);
    image->moved = image_section(image, MOVED_SECTION, &image->moved_bytes);
    size_t size;
    const uint8_t *stubs = image_section(image, STUBS_SECTION, &size);
    if (image->is_linux && size >= STUBS_IDENTITY * sizeof(uint32_t) + IDENTITY_BYTES) {
        g_free(image->build_id);
        image->build_id = hex_of(stubs + STUBS_IDENTITY * sizeof(uint32_t), IDENTITY_BYTES);
    }
    return g_steal_pointer(&image);
}

bool image_check_symbols(const struct image *image, GError **error)
{
    return image->has_symbols ||
           FAIL(error, "%s has no function symbols; pass the image from before it was stripped%s",
                image->path, image->is_linux ? ", or install its debug file" : "");
}

struct image *image_open(const char *path, GError **error)
{
    g_autoptr(Image) image = image_open_even_if_stripped(path, error);
    return image && image_check_symbols(image, error) ? g_steal_pointer(&image) : NULL;
}

void image_close(struct image *image)
{
    sources_free(image->sources);
    if (image->debug_path)
        elf_end(image->described);
    elf_end(image->elf);
    if (image->file >= 0)
        close(image->file);
    g_array_unref(image->functions);
    g_clear_pointer(&image->function_symbols, g_array_unref);
    g_string_chunk_free(image->names);
    g_free(image->debug_path);
    g_hash_table_unref(image->functions_by_name);
    g_free(image->build_id);
    g_free(image->path);
    g_free(image);
}

bool image_check_runnable(const struct image *image, GError **error)
{
    GElf_Ehdr header;
    if (gelf_getehdr(image->elf, &header)->e_entry == 0)
        return FAIL(error, "%s is a shared library; pass a program that loads it", image->path);
    return access(image->path, X_OK) == 0 ||
           FAIL(error, "cannot run %s: %s; allow it with chmod +x", image->path, g_strerror(errno));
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

char *elf_build_id(Elf *elf)
{
    const void *id;
    ssize_t id_bytes = dwelf_elf_gnu_build_id(elf, &id);
    return id_bytes > 0 ? hex_of(id, (size_t)id_bytes) : NULL;
}

Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type)
{
    Elf_Scn *section = NULL;
    for (GElf_Shdr shape; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &shape) && shape.sh_type == type)
            break;
    return section;
}

const char *elf_section_name(Elf *elf, Elf_Scn *section)
{
    size_t names = 0;
    GElf_Shdr shape;
    elf_getshdrstrndx(elf, &names);
    const char *name = gelf_getshdr(section, &shape) ? elf_strptr(elf, names, shape.sh_name) : NULL;
    return name ? name : "";
}

Elf_Scn *elf_section_named(Elf *elf, const char *name)
{
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(elf, section)) &&
           strcmp(elf_section_name(elf, section), name) != 0)
        continue;
    return section;
}

Elf_Scn *image_find_section(const struct image *image, const char *name)
{
    return elf_section_named(image->elf, name);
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
    size_t after = COUNT_UP_TO_WIDE(symbols, struct function_symbol, address);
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

char *readable_name(const char *symbol)
{
    /* No C or mangled name has a dot or an @: those start a suffix, as in .isra.0 or @plt. */
    g_autofree char *base = g_strndup(symbol, 1 + strcspn(symbol + 1, ".@"));
    g_autofree char *demangled = cplus_demangle_v3(base, DMGL_PARAMS | DMGL_ANSI);
    return g_utf8_make_valid(demangled ? demangled : base, -1);
}

char *image_spelling_hint(const struct image *image, const char *typed)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < image->function_symbols->len; i++)
        g_ptr_array_add(
            names, readable_name(
                       g_array_index(image->function_symbols, struct function_symbol, i).symbol));
    return spelling_hint(typed, names);
}
