#include "host/isa/disassembly.h"

#include <Zydis/Zydis.h>
#include <capstone.h>

struct disassembler {
    csh capstone;
    cs_insn *decoded;
};

struct disassembler *disassembler_new(void)
{
    struct disassembler *disassembler = g_new(struct disassembler, 1);
    cs_open(CS_ARCH_ARM, CS_MODE_ARM, &disassembler->capstone);
    disassembler->decoded = cs_malloc(disassembler->capstone);
    return disassembler;
}

void disassembler_free(struct disassembler *disassembler)
{
    cs_free(disassembler->decoded, 1);
    cs_close(&disassembler->capstone);
    g_free(disassembler);
}

static char *disassemble_x86_64(const struct instruction *instruction, const uint8_t *bytes,
                                const char **mnemonic)
{
    ZydisDisassembledInstruction decoded;
    bool is_known = ZYAN_SUCCESS(ZydisDisassembleIntel(
        ZYDIS_MACHINE_MODE_LONG_64, instruction->address, bytes, instruction->size, &decoded));
    *mnemonic = is_known ? ZydisMnemonicGetString(decoded.info.mnemonic) : "(other)";
    if (!is_known)
        return g_strdup("(not an instruction)");
    g_autoptr(GString) text = g_string_ascii_down(g_string_new(decoded.text));
    g_string_replace(text, "0x00000000", "0x", 0);
    return g_strdup(text->str);
}

char *disassemble_one(struct disassembler *disassembler, const struct instruction *instruction,
                      const uint8_t *bytes, const char **mnemonic)
{
    if (instruction->isa == &x86_64_isa)
        return disassemble_x86_64(instruction, bytes, mnemonic);
    uint64_t address = instruction->address;
    cs_insn *decoded = disassembler->decoded;
    cs_option(disassembler->capstone, CS_OPT_MODE,
              instruction->isa == &thumb_isa ? CS_MODE_THUMB : CS_MODE_ARM);
    bool is_known = cs_disasm_iter(disassembler->capstone, &bytes, &(size_t){instruction->size},
                                   &address, decoded);
    const char *name = is_known ? cs_insn_name(disassembler->capstone, decoded->id) : NULL;
    *mnemonic = name ? name : "(other)";
    return is_known ? g_strchomp(g_strdup_printf("%-7s %s", decoded->mnemonic, decoded->op_str))
                    : g_strdup_printf(".inst   0x%08x", instruction->bits);
}

GPtrArray *disassemble(const GArray *instructions, const uint8_t *code)
{
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    const struct instruction *all = (const void *)instructions->data;
    g_autoptr(Disassembler) disassembler = disassembler_new();
    for (guint i = 0; i < instructions->len; i++)
        g_ptr_array_add(texts, disassemble_one(disassembler, &all[i],
                                               code + (all[i].address - all[0].address),
                                               &(const char *){NULL}));
    return texts;
}
