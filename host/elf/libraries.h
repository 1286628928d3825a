/* Which part of an image an address belongs to. */
#ifndef ELF_LIBRARIES_H
#define ELF_LIBRARIES_H

#include "host/elf/image.h"

#define AGENT_LIBRARY "agent"
#define KERNEL_LIBRARY "kernel"

/* application, kernel, agent, libc, libm, libgcc, libstdc++, or for an import shared. */
const char *image_library_at(struct image *image, uint64_t address);

#endif
