/* A firmware's ELF file: what it was built for, and the function at an address. */
#ifndef ELF_IMAGE_H
#define ELF_IMAGE_H

#include <gelf.h>
#include <stdint.h>

#include "host/error.h"

struct function_symbol {
    /* Without the Thumb bit. */
    uint64_t address, size;
    const char *symbol;
    bool is_thumb;
    /* Among aliases, the lowest is the best known name. */
    unsigned rank;
};

struct image {
    char *path;
    int file;
    Elf *elf;
    /* In hexadecimal; NULL if the image has none. */
    char *build_id;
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

/* Refuses all but a whole, linked 32-bit ARM file with symbols. */
struct image *image_open(const char *path, GError **error);
struct image *image_open_even_if_stripped(const char *path, GError **error);
void image_close(struct image *image);
typedef struct image Image;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_close)

/* Refuses an image that has no agent, or no build id for it to send. */
bool image_check_agent(const struct image *image, GError **error);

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
GArray *image_variables(const struct image *image);
const struct function_symbol *symbol_at(const GArray *symbols, uint64_t address);

/* Demangled, and without a clone's suffix. */
char *readable_name(const char *symbol);

char *hex_of(const void *bytes, size_t size);

#endif
