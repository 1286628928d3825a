/* The ELF file of a firmware, a Linux program or a library: what it was built for, and the function
 * at an address. */
#ifndef ELF_IMAGE_H
#define ELF_IMAGE_H

#include <gelf.h>
#include <stdint.h>

#include "host/error.h"

enum function_kind {
    OWN_CODE,
    /* Of a shared library's function: a jump through a pointer to it, or that pointer itself. */
    IMPORT_ENTRY,
    IMPORT_POINTER,
};

struct function_symbol {
    /* Without the Thumb bit. */
    uint64_t address, size;
    const char *symbol;
    bool is_thumb;
    /* Among aliases, the lowest is the best known name. */
    unsigned rank;
    enum function_kind kind;
};

struct image {
    char *path;
    int file;
    Elf *elf;
    /* For x86-64 Linux; otherwise it is firmware for ARM. */
    bool is_linux, has_symbols;
    /* What has its symbols and debug information: itself, or the file at `debug_path`. */
    Elf *described;
    char *debug_path;
    /* In hexadecimal; NULL if the image has none. */
    char *build_id;
    GStringChunk *names;
    /* Of struct function_symbol, by address, one for each. */
    GArray *functions;
    /* Of struct function_symbol, with the aliases. */
    GArray *function_symbols;
    GHashTable *functions_by_name;
    /* The bytes of PROBES_SECTION, if it has ELF probes. */
    const uint8_t *probe_table;
    size_t probe_table_bytes;
    /* And those of MOVED_SECTION. */
    const uint8_t *moved;
    size_t moved_bytes;
    struct sources *sources;
};

/* Refuses all but a whole, linked file for 32-bit ARM or x86-64 with symbols. */
struct image *image_open(const char *path, GError **error);
struct image *image_open_even_if_stripped(const char *path, GError **error);
bool image_check_symbols(const struct image *image, GError **error);
void image_close(struct image *image);
typedef struct image Image;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_close)

/* Refuses a Linux file that is a library, or that may not be executed. */
bool image_check_runnable(const struct image *image, GError **error);
/* Refuses an image that has no agent, or no build id for it to send. */
bool image_check_agent(const struct image *image, GError **error);

/* NULL if it has none. */
char *elf_build_id(Elf *elf);
Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type);
/* "" if it has none. */
const char *elf_section_name(Elf *elf, Elf_Scn *section);
Elf_Scn *elf_section_named(Elf *elf, const char *name);

/* Of the code that a pointer leads to: on ARM its lowest bit tells the instruction set. */
static inline uint32_t image_code_address(const struct image *image, uint64_t pointer)
{
    return (uint32_t)pointer & (image->is_linux ? ~0U : ~1U);
}

Elf_Scn *image_find_section(const struct image *image, const char *name);
/* A section's bytes, or NULL. */
const void *image_section(const struct image *image, const char *name, size_t *size);

const struct function_symbol *image_function_at(const struct image *image, uint64_t address);
const struct function_symbol *image_function_named(const struct image *image, const char *symbol);

/* Whether its agent is the kit's, in a firmware that was not written for it. */
static inline bool image_has_kit(const struct image *image)
{
    return image_function_named(image, "rts_start");
}

/* Of struct function_symbol, by address; and the one among such that holds an address, or NULL. */
GArray *image_symbols_of_type(const struct image *image, unsigned type);
const struct function_symbol *symbol_at(const GArray *symbols, uint64_t address);

/* That of the library's function, or NULL if it is no import. */
static inline char *import_name(const struct function_symbol *function)
{
    return function->kind == OWN_CODE ? NULL
                                      : g_strndup(function->symbol, strcspn(function->symbol, "@"));
}

/* As spelling_hint, among the functions. */
char *image_spelling_hint(const struct image *image, const char *typed);

/* Demangled, and without a clone's suffix. */
char *readable_name(const char *symbol);

#endif
