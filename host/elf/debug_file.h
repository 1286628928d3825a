/* Symbols and debug information that are kept apart from a file, where gdb looks for them. */
#ifndef ELF_DEBUG_FILE_H
#define ELF_DEBUG_FILE_H

#include "host/elf/image.h"

/* Sets the image's `debug_path` and `described`, if a file for this very build is found. */
void image_find_debug_file(struct image *image);

#endif
