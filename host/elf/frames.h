/* How deep a function's frame is, from the image's call-frame information. */
#ifndef ELF_FRAMES_H
#define ELF_FRAMES_H

#include "host/elf/image.h"

/* The bytes of stack in use at an address, and up to where that holds. False where the information
 * is missing, or follows a frame pointer and so does not say. */
bool image_frame_at(struct image *image, uint32_t address, uint32_t *bytes, uint32_t *until);

#endif
