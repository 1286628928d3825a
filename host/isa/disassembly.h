/* Instructions as text. */
#ifndef ISA_DISASSEMBLY_H
#define ISA_DISASSEMBLY_H

#include "host/isa/isa.h"

/* Of char *: one for each struct instruction of a function, whose bytes start at `code`. */
GPtrArray *disassemble(const GArray *instructions, const uint8_t *code);

#endif
