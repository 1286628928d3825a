/* The A32 instruction set, by the encoding tables of the ARMv7-A Architecture Reference Manual. */
#include <string.h>

#include "host/isa/arm.h"

enum {
    PC_AHEAD = 8,
    OPCODE_SUB = 2,
    OPCODE_ADD = 4,
    OPCODE_MOV = 13,
    OPCODE_MVN = 15,
    UPWARD = 1 << 23,
    BRANCH = 0x0a000000,
    LOAD_LITERAL = 0x059f0000,
    CONDITION_SHIFT = 28,
};

#define NOP 0xe320f000U

static uint32_t pc_of(const struct instruction *instruction)
{
    return instruction->address + PC_AHEAD;
}

static void decode_unconditional(struct instruction *instruction, uint32_t bits)
{
    bool changes_mode = (bits & 0x0ff30020) == 0x01020000;
    if (field(bits, 25, 3) == 5) {
        note_call(instruction, FLOW_CALL);
        instruction->target =
            (pc_of(instruction) +
             sign_extended(field(bits, 0, 24) << 2 | field(bits, 24, 1) << 1, 26)) |
            1;
    } else if (field(bits, 25, 3) == 4 || changes_mode) {
        instruction->traits |= IS_PRIVILEGED_FLOW;
        if (!changes_mode)
            note_access(instruction, field(bits, 20, 1), field(bits, 16, 4));
        instruction->flow = !changes_mode && field(bits, 20, 1) ? FLOW_TRAP : FLOW_ON;
    } else if (field(bits, 24, 4) == 4 && !field(bits, 20, 1)) {
        /* Vector loads and stores. */
        note_access(instruction, field(bits, 21, 1), field(bits, 16, 4));
        note_read(instruction, field(bits, 16, 4));
        instruction->traits |=
            field(bits, 16, 4) == SP && field(bits, 0, 4) != PC ? MOVES_STACK : 0;
    }
}

static void decode_write_to_pc(struct instruction *instruction, uint32_t bits, unsigned first,
                               unsigned second)
{
    instruction->flow = first == PC ? FLOW_TABLE_JUMP : FLOW_INDIRECT_JUMP;
    if (field(bits, 20, 1)) {
        instruction->flow = FLOW_TRAP;
        instruction->traits |= IS_PRIVILEGED_FLOW;
    } else if ((bits & 0x0fffffff) == 0x01a0f00e) {
        instruction->flow = FLOW_RETURN;
    } else {
        note_operation(instruction, PC, first, second);
    }
}

static void decode_data(struct instruction *instruction, uint32_t bits)
{
    unsigned opcode = field(bits, 21, 4);
    bool is_immediate = field(bits, 25, 1);
    unsigned result = opcode >> 2 == 2 ? NO_REGISTER : field(bits, 12, 4);
    unsigned first =
        opcode == OPCODE_MOV || opcode == OPCODE_MVN ? NO_REGISTER : field(bits, 16, 4);
    unsigned second = is_immediate ? NO_REGISTER : field(bits, 0, 4);
    uint32_t constant = rotated_right(field(bits, 0, 8), 2 * field(bits, 8, 4));
    if (is_immediate && result != PC && (opcode == OPCODE_ADD || opcode == OPCODE_SUB) &&
        (first != PC || !field(bits, 20, 1))) {
        note_addition(instruction, result, first, opcode == OPCODE_ADD ? constant : -constant,
                      pc_of(instruction));
        return;
    }
    instruction->traits |= first == PC || second == PC ? USES_PC : 0;
    if (result == PC)
        decode_write_to_pc(instruction, bits, first, second);
    else
        note_operation(instruction, result, first, second);
}

static bool writes_back(uint32_t bits)
{
    return !field(bits, 24, 1) || field(bits, 21, 1);
}

static void note_addressing(struct instruction *instruction, uint32_t bits, bool is_literal_load,
                            bool is_immediate, uint32_t offset, unsigned bytes)
{
    unsigned base = field(bits, 16, 4);
    if (base == PC && is_literal_load && is_immediate && !writes_back(bits))
        note_literal(instruction, pc_of(instruction), bits & UPWARD, offset, bytes);
    else if (base == PC)
        instruction->traits |= USES_PC;
    else if (writes_back(bits) && is_immediate)
        note_write_back(instruction, base, bits & UPWARD, offset);
    else if (writes_back(bits) && base == SP)
        instruction->traits |= MOVES_STACK;
}

/* Halfwords, signed bytes and pairs. */
static void decode_extra_transfer(struct instruction *instruction, uint32_t bits)
{
    unsigned form = field(bits, 5, 2);
    bool is_pair = !field(bits, 20, 1) && form >= 2;
    bool is_load = is_pair ? form == 2 : field(bits, 20, 1);
    for (unsigned i = 0; i <= is_pair; i++)
        note_transfer(instruction, is_load, field(bits, 12, 4) + i, field(bits, 16, 4));
    note_addressing(instruction, bits, is_load, field(bits, 22, 1),
                    field(bits, 8, 4) << 4 | field(bits, 0, 4), is_pair ? 8 : 2 - (form == 2));
}

static void decode_transfer(struct instruction *instruction, uint32_t bits)
{
    bool is_load = field(bits, 20, 1);
    bool is_immediate = !field(bits, 25, 1);
    unsigned reg = field(bits, 12, 4);
    unsigned base = field(bits, 16, 4);
    note_transfer(instruction, is_load, reg, base);
    note_addressing(instruction, bits, is_load, is_immediate, field(bits, 0, 12),
                    field(bits, 22, 1) ? 1 : 4);
    if (reg == PC && !is_load)
        instruction->traits |= USES_PC;
    else if (reg == PC && base == SP)
        instruction->flow = FLOW_RETURN;
    else if (reg == PC)
        instruction->flow =
            !is_immediate && field(bits, 4, 8) == 0x10 ? FLOW_TABLE_JUMP : FLOW_INDIRECT_JUMP;
}

static void decode_miscellaneous(struct instruction *instruction, uint32_t bits)
{
    unsigned source = field(bits, 0, 4);
    if ((bits & 0x0ffffff0) == 0x012fff10) {
        instruction->flow = source == LR ? FLOW_RETURN : FLOW_INDIRECT_JUMP;
        instruction->traits |= source == PC ? USES_PC : 0;
    } else if ((bits & 0x0ffffff0) == 0x012fff30) {
        note_read(instruction, source);
        note_call(instruction, FLOW_INDIRECT_CALL);
    } else if ((bits & 0x0fffffff) == 0x0160006e) {
        instruction->flow = FLOW_TRAP;
        instruction->traits |= IS_PRIVILEGED_FLOW;
    } else if (!field(bits, 25, 1) && field(bits, 7, 1)) {
        note_write(instruction, field(bits, 16, 4));
    } else if (field(bits, 25, 1) || field(bits, 4, 3) != 7) {
        note_write(instruction, field(bits, 12, 4));
    }
}

static void decode_first_group(struct instruction *instruction, uint32_t bits)
{
    if (!field(bits, 25, 1) && (bits & 0x90) == 0x90) {
        if (field(bits, 5, 2) != 0) {
            decode_extra_transfer(instruction, bits);
            return;
        }
        /* Multiplications, and exclusive loads and stores. */
        if (field(bits, 24, 1))
            note_access(instruction, field(bits, 20, 1), NO_REGISTER);
        else
            note_write(instruction, field(bits, 16, 4));
        instruction->traits |= instruction->traits & WRITES_MEMORY ? WRITES_EXCLUSIVELY : 0;
        if (field(bits, 23, 2) != 0)
            note_write(instruction, field(bits, 12, 4));
    } else if ((bits & 0x01900000) == 0x01000000) {
        decode_miscellaneous(instruction, bits);
    } else {
        decode_data(instruction, bits);
    }
}

static void decode_list(struct instruction *instruction, uint32_t bits)
{
    uint32_t list = field(bits, 0, 16);
    note_list(instruction, field(bits, 20, 1), list, field(bits, 16, 4));
    if (field(bits, 21, 1))
        note_write_back(instruction, field(bits, 16, 4), bits & UPWARD,
                        4 * (uint32_t)__builtin_popcount(list));
    instruction->traits |= field(bits, 22, 1) ? IS_PRIVILEGED_FLOW : 0;
    instruction->traits |= !field(bits, 20, 1) && list >> PC ? USES_PC : 0;
}

static void decode_conditional(struct instruction *instruction, uint32_t bits)
{
    unsigned group = field(bits, 25, 3);
    if (group < 2) {
        decode_first_group(instruction, bits);
    } else if (group == 3 && field(bits, 4, 1)) {
        if ((bits & 0x0ff000f0) == 0x07f000f0)
            instruction->flow = FLOW_TRAP;
        else
            note_write(instruction, field(bits, field(bits, 23, 2) == 2 ? 16 : 12, 4));
    } else if (group < 4) {
        decode_transfer(instruction, bits);
    } else if (group == 4) {
        decode_list(instruction, bits);
    } else if (group == 5) {
        instruction->flow = FLOW_JUMP;
        if (field(bits, 24, 1))
            note_call(instruction, FLOW_CALL);
        instruction->target = pc_of(instruction) + sign_extended(field(bits, 0, 24) << 2, 26);
    } else {
        note_coprocessor(instruction, bits, pc_of(instruction));
    }
}

static bool decode(const uint8_t *bytes, size_t size, uint32_t address, unsigned *state,
                   struct instruction *instruction)
{
    uint32_t bits;
    if (size < sizeof bits || address % sizeof bits != 0)
        return false;
    memcpy(&bits, bytes, sizeof bits);
    bits = GUINT32_FROM_LE(bits);
    *state = 0;
    *instruction =
        (struct instruction){.isa = &a32_isa, .address = address, .bits = bits, .size = 4};
    unsigned condition = bits >> CONDITION_SHIFT;
    instruction->traits |= condition < ALWAYS ? IS_CONDITIONAL : 0;
    instruction->traits |= bits == NOP || bits == 0xe1a00000 || bits == 0 ? IS_PADDING : 0;
    (condition > ALWAYS ? decode_unconditional : decode_conditional)(instruction, bits);
    return true;
}

static void put(struct assembly *out, uint32_t bits)
{
    bits = GUINT32_TO_LE(bits);
    g_byte_array_append(out->code, (const uint8_t *)&bits, sizeof bits);
}

static uint32_t pc_here(const struct assembly *out)
{
    return assembly_here(out) + PC_AHEAD;
}

/* `top` is the condition and the opcode. */
static void put_branch(struct assembly *out, uint32_t top, uint32_t target)
{
    uint32_t offset = (target & ~1U) - pc_here(out);
    out->is_out_of_reach |= !fits_signed(offset, 26);
    if (target & 1)
        top = 0xfa000000 | field(offset, 1, 1) << 24;
    put(out, top | field(offset, 2, 24));
}

static void put_constant(struct assembly *out, uint32_t condition, unsigned reg, uint32_t value)
{
    put(out, condition << CONDITION_SHIFT | LOAD_LITERAL | reg << 12 |
                 pool_add_word(out, value, pc_here(out), 4095));
}

static void put_probe(struct assembly *out, uint32_t word, struct probe_pair probes)
{
    put(out, 0xe92d4001); /* push {r0, lr} */
    put_constant(out, ALWAYS, 0, word);
    put_branch(out, 0xeb000000, probes.entry);
    put(out, 0xe8bd4001); /* pop {r0, lr} */
}

static void put_jump(struct assembly *out, uint32_t target)
{
    put_branch(out, (uint32_t)ALWAYS << CONDITION_SHIFT | BRANCH, target);
}

static void put_nop(struct assembly *out)
{
    put(out, NOP);
}

static void put_literal_load(struct assembly *out, const struct instruction *instruction,
                             const uint8_t *literal)
{
    uint32_t bits = instruction->bits | UPWARD;
    unsigned group = field(bits, 25, 3);
    uint32_t reach = group == 0 ? 255 : 1020;
    uint32_t offset = pool_add(out, literal, instruction->literal_bytes, pc_here(out), reach);
    if (group == 0)
        put(out, (bits & ~0xf0fU) | (offset >> 4) << 8 | (offset & 15));
    else if (group == 2)
        put(out, (bits & ~0xfffU) | offset);
    else
        put(out, (bits & ~0xffU) | offset / 4);
}

static void put_moved(struct assembly *out, const struct instruction *instruction,
                      const uint8_t *literal)
{
    uint32_t bits = instruction->bits;
    if (instruction->traits & LOADS_LITERAL)
        put_literal_load(out, instruction, literal);
    else if (instruction->traits & TAKES_ADDRESS)
        put_constant(out, bits >> CONDITION_SHIFT, field(bits, 12, 4), instruction->target);
    else if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CALL)
        put_branch(out, bits & 0xff000000, instruction->target);
    else
        put(out, bits);
}

static void put_call_in_place(struct assembly *out, const struct instruction *instruction)
{
    put_constant(out, ALWAYS, LR, instruction->address + instruction->size);
    if (instruction->flow == FLOW_INDIRECT_CALL)
        put(out, 0xe12fff10 | field(instruction->bits, 0, 4)); /* bx */
    else
        put_constant(out, ALWAYS, PC, instruction->target);
}

const struct isa a32_isa = {'a',      0,       4,         decode,           put_probe,
                            put_jump, put_nop, put_moved, put_call_in_place};
