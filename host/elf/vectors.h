/* The vector table of a Cortex-M image. */
#ifndef ELF_VECTORS_H
#define ELF_VECTORS_H

#include "host/elf/image.h"

/* Of uint32_t, by exception number: its handler's address, or 0 for none and for the reset. Empty
 * for an image of another kind. */
GArray *image_handlers(const struct image *image);

#endif
