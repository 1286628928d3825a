/* What an image puts in memory, and which of it is code. For an image with ELF probes it is the
 * code as it was before them. */
#ifndef ELF_MEMORY_H
#define ELF_MEMORY_H

#include "host/elf/probes.h"

struct segment {
    uint32_t address, size;
    uint8_t *bytes;
    size_t file_offset;
    const char *name;
    bool is_code, is_writable;
};

/* From here on, as an ARM mapping symbol says: 'a' A32, 't' Thumb, 'd' data; or 'x' x86-64. */
struct mapping {
    uint32_t address;
    char kind;
};

struct memory {
    /* Of struct segment, one for each section that has bytes, and of struct mapping; by address. */
    GArray *segments, *mappings;
};

struct memory *memory_load(const struct image *image);
void memory_free(struct memory *memory);
void memory_patch(struct memory *memory, const struct patch *patch);

/* NULL unless all of the range is in one segment. */
const struct segment *memory_segment(const struct memory *memory, uint32_t address, uint32_t size);
const uint8_t *memory_bytes(const struct memory *memory, uint32_t address, uint32_t size);

/* The kind at an address, and where it ends at the latest. */
char memory_kind(const struct memory *memory, uint32_t address, uint32_t *end);

/* Of an ARM image: whether exceptions can pass through the code at that address. */
bool memory_can_unwind(const struct memory *memory, uint32_t address);

#endif
