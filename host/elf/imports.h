/* The ways by which an x86-64 file calls into shared libraries. */
#ifndef ELF_IMPORTS_H
#define ELF_IMPORTS_H

#include "host/elf/image.h"

/* Adds NAME@plt for each entry of a procedure linkage table to the image's `function_symbols`, and
 * NAME@got for each pointer that other code calls through. */
void image_add_imports(struct image *image);

#endif
