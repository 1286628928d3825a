/* Instructions as text. */
#ifndef ISA_DISASSEMBLY_H
#define ISA_DISASSEMBLY_H

#include "host/isa/isa.h"

struct disassembler *disassembler_new(void);
void disassembler_free(struct disassembler *disassembler);
typedef struct disassembler Disassembler;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Disassembler, disassembler_free)

/* `*mnemonic` has no condition or size, and is a constant. */
char *disassemble_one(struct disassembler *disassembler, const struct instruction *instruction,
                      const uint8_t *bytes, const char **mnemonic);

/* Of char *: one for each struct instruction of a function. The first one's bytes are at `code`. */
GPtrArray *disassemble(const GArray *instructions, const uint8_t *code);

#endif
