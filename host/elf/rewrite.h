/* Writes a copy of an image with probes in it. Nothing of the original moves in memory. */
#ifndef ELF_REWRITE_H
#define ELF_REWRITE_H

#include "host/elf/memory.h"

struct patch {
    uint32_t address;
    uint8_t bytes[4];
    const char *symbol;
    uint32_t stub_address, word_address;
};

struct rewrite {
    /* Of struct patch, in the order of the probes' numbers. */
    GArray *patches;
    /* All of the new STUBS_SECTION, and its struct mapping. */
    GByteArray *stubs;
    GArray *mappings;
    /* Of struct moved_instruction. */
    GArray *moved;
};

/* The address of STUBS_SECTION, and how large it may grow. False if it is not laid out for that. */
bool image_stub_room(const struct image *image, uint32_t *address, uint32_t *most_bytes);

/* The file appears whole or not at all. It has a build id of its own. */
bool image_rewrite(const struct image *image, const struct memory *memory,
                   const struct rewrite *rewrite, const char *path, GError **error);

#endif
