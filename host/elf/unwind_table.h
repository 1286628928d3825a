/* Lets exceptions pass through the stubs of an x86-64 file. */
#ifndef ELF_UNWIND_TABLE_H
#define ELF_UNWIND_TABLE_H

#include "host/elf/rewrite.h"

/* Appends to the stubs a frame description for each site, and then an .eh_frame_hdr for these and
 * for those of the old one, which may be empty. Returns its offset, or 0 if the old is not as
 * linkers write it. */
uint32_t add_unwind_table(struct rewrite *rewrite, const GByteArray *file, const GElf_Phdr *old);

#endif
