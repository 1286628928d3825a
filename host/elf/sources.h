/* Where an image's functions are written, from its debug information. */
#ifndef ELF_SOURCES_H
#define ELF_SOURCES_H

#include <elfutils/libdw.h>

#include "host/elf/image.h"

struct source_place {
    /* NULL without debug information. It lasts as long as the image. */
    const char *file;
    int line;
};

struct source_place image_line_at(struct image *image, uint64_t address);

struct source_row {
    uint32_t address;
    struct source_place place;
};

/* Of struct source_row: where statements begin in that part of one function. */
GArray *image_lines_between(struct image *image, uint32_t start, uint32_t end);

/* `address` is where the function starts. */
struct source_place image_source_of(struct image *image, uint64_t address);

/* NULL without debug information. */
Dwarf *image_dwarf(struct image *image);
bool image_unit_at(struct image *image, uint64_t address, Dwarf_Die *unit);

void sources_free(struct sources *sources);

#endif
