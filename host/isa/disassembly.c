#include "host/isa/disassembly.h"

#include <capstone.h>

GPtrArray *disassemble(const GArray *instructions, const uint8_t *code)
{
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    const struct instruction *all = (const void *)instructions->data;
    csh capstone;
    cs_open(CS_ARCH_ARM, CS_MODE_ARM, &capstone);
    cs_insn *decoded = cs_malloc(capstone);
    for (guint i = 0; i < instructions->len; i++) {
        const uint8_t *bytes = code + (all[i].address - all[0].address);
        uint64_t address = all[i].address;
        cs_option(capstone, CS_OPT_MODE, all[i].isa == &thumb_isa ? CS_MODE_THUMB : CS_MODE_ARM);
        g_ptr_array_add(
            texts, cs_disasm_iter(capstone, &bytes, &(size_t){all[i].size}, &address, decoded)
                       ? g_strchomp(g_strdup_printf("%-7s %s", decoded->mnemonic, decoded->op_str))
                       : g_strdup_printf(".inst   0x%08x", all[i].bits));
    }
    cs_free(decoded, 1);
    cs_close(&capstone);
    return texts;
}
