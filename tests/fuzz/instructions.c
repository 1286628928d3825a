/* Any bytes decode, in every instruction set, and what may move can be moved anywhere. */
#include <stdlib.h>

#include "host/isa/isa.h"
#include "tests/fuzz/fuzz.h"

static void decode_and_move(const struct isa *isa, const uint8_t *bytes, size_t size)
{
    static const uint8_t literal[UINT8_MAX];
    g_autoptr(GByteArray) code = g_byte_array_new();
    g_autoptr(GByteArray) pool = g_byte_array_new();
    struct assembly out = {code, pool, 0x40400000, 0x40400100, 0, false};
    unsigned state = 0;
    struct instruction instruction;
    for (size_t at = 0;
         isa->decode(bytes + at, size - at, 0x40010000 + (uint32_t)at, &state, &instruction);
         at += instruction.size) {
        if (instruction.size < 1 || instruction.size > size - at)
            abort();
        if (!(instruction.traits & USES_PC))
            isa->put_moved(&out, &instruction, literal);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    decode_and_move(&a32_isa, bytes, size);
    decode_and_move(&thumb_isa, bytes, size);
    decode_and_move(&x86_64_isa, bytes, size);
    return 0;
}
