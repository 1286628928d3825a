/* Which compilation unit an address belongs to. libdw's own answer needs a table that clang does
 * not write, and mistakes what the linker has discarded for code at address 0. */
#ifndef ELF_UNITS_H
#define ELF_UNITS_H

#include <elfutils/libdw.h>

#include "host/elf/image.h"

/* Also moves discarded code's lines and frames out of the way, so call it before those are read. */
GArray *units_index(const struct image *image, Dwarf *dwarf);

bool units_find(const GArray *index, uint64_t address, Dwarf_Die *unit);

#endif
