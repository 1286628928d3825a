#include "host/elf/sources.h"

#include <dwarf.h>

#include "host/elf/units.h"

struct sources {
    const struct image *image;
    Dwarf *dwarf;
    GArray *units;
    /* From a function's address to its struct source_place. A unit is read when first needed. */
    GHashTable *places;
    GHashTable *read_units;
    GStringChunk *paths;
};

static struct sources *sources_new(const struct image *image)
{
    Dwarf *dwarf = dwarf_begin_elf(image->described, DWARF_C_READ, NULL);
    struct sources *sources = g_new(struct sources, 1);
    *sources = (struct sources){
        image,
        dwarf,
        units_index(image, dwarf),
        g_hash_table_new_full(NULL, NULL, NULL, g_free),
        g_hash_table_new(NULL, NULL),
        g_string_chunk_new(4096),
    };
    return sources;
}

void sources_free(struct sources *sources)
{
    if (!sources)
        return;
    g_array_unref(sources->units);
    dwarf_end(sources->dwarf);
    g_hash_table_unref(sources->places);
    g_hash_table_unref(sources->read_units);
    g_string_chunk_free(sources->paths);
    g_free(sources);
}

static const char *keep_path(struct sources *sources, Dwarf_Die *within, const char *file)
{
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(
        dwarf_attr(dwarf_diecu(within, &unit, NULL, NULL), DW_AT_comp_dir, &attribute));
    g_autofree char *path =
        g_canonicalize_filename(file, folder && g_path_is_absolute(folder) ? folder : "/");
    g_autofree char *valid = g_utf8_make_valid(path, -1);
    return g_string_chunk_insert_const(sources->paths, valid);
}

/* The declaration, since the line table may start a function with code inlined from elsewhere. */
static int note_function(Dwarf_Die *function, void *argument)
{
    struct sources *sources = argument;
    const char *file = dwarf_decl_file(function);
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0;
         file && (next = dwarf_ranges(function, next, &base, &start, &end)) > 0;) {
        struct source_place place = {keep_path(sources, function, file), 0};
        dwarf_decl_line(function, &place.line);
        g_hash_table_insert(sources->places,
                            GSIZE_TO_POINTER(image_code_address(sources->image, start)),
                            g_memdup2(&place, sizeof place));
    }
    return DWARF_CB_OK;
}

Dwarf *image_dwarf(struct image *image)
{
    if (!image->sources)
        image->sources = sources_new(image);
    return image->sources->dwarf;
}

bool image_unit_at(struct image *image, uint64_t address, Dwarf_Die *unit)
{
    return image_dwarf(image) && units_find(image->sources->units, address, unit);
}

struct source_place image_line_at(struct image *image, uint64_t address)
{
    struct source_place place = {0};
    Dwarf_Die unit;
    Dwarf_Line *line =
        image_unit_at(image, address, &unit) ? dwarf_getsrc_die(&unit, address) : NULL;
    const char *file = dwarf_linesrc(line, NULL, NULL);
    if (file) {
        place.file = keep_path(image->sources, &unit, file);
        dwarf_lineno(line, &place.line);
    }
    return place;
}

static Dwarf_Addr address_of(Dwarf_Lines *lines, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(lines, index), &address);
    return address;
}

GArray *image_lines_between(struct image *image, uint32_t start, uint32_t end)
{
    GArray *rows = g_array_new(false, false, sizeof(struct source_row));
    Dwarf_Die unit;
    Dwarf_Lines *lines;
    size_t count;
    if (!image_unit_at(image, start, &unit) || dwarf_getsrclines(&unit, &lines, &count) != 0)
        return rows;
    size_t index = 0;
    for (size_t high = count; index < high;) {
        size_t middle = index + (high - index) / 2;
        if (address_of(lines, middle) < start)
            index = middle + 1;
        else
            high = middle;
    }
    for (; index < count && address_of(lines, index) < end; index++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, index);
        struct source_row row = {(uint32_t)address_of(lines, index),
                                 {dwarf_linesrc(line, NULL, NULL), 0}};
        bool is_statement = false;
        bool is_end = true;
        dwarf_linebeginstatement(line, &is_statement);
        dwarf_lineendsequence(line, &is_end);
        if (!is_statement || is_end || !row.place.file ||
            dwarf_lineno(line, &row.place.line) != 0 || row.place.line == 0)
            continue;
        row.place.file = keep_path(image->sources, &unit, row.place.file);
        g_array_append_val(rows, row);
    }
    return rows;
}

struct source_place image_source_of(struct image *image, uint64_t address)
{
    struct source_place place = image_line_at(image, address);
    struct sources *sources = image->sources;
    Dwarf_Die unit;
    if (!image_unit_at(image, address, &unit))
        return place;
    if (g_hash_table_add(sources->read_units, unit.addr))
        dwarf_getfuncs(&unit, note_function, sources, 0);
    const struct source_place *declared =
        g_hash_table_lookup(sources->places, GSIZE_TO_POINTER(address));
    /* Assembly has only lines, and for a C library GCC declares functions at their prototypes. */
    const char *unit_file = dwarf_diename(&unit);
    bool is_in_unit_file =
        place.file && unit_file && place.file == keep_path(sources, &unit, unit_file);
    return declared && (declared->file == place.file || !is_in_unit_file) ? *declared : place;
}
