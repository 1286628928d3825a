/* The layout of a structure, from an image's debug information. */
#ifndef ELF_MEMBERS_H
#define ELF_MEMBERS_H

#include "host/elf/image.h"

/* As the file that holds the code at `address` declares it. */
bool image_find_member(struct image *image, uint64_t address, const char *structure,
                       const char *member, uint32_t *offset, uint32_t *size);

#endif
