/* The Thumb-2 instruction set, by the encoding tables of the ARMv7-A and ARMv8-M manuals. A 32-bit
 * instruction has its first halfword in the upper bits. */
#include "host/isa/arm.h"

enum {
    PC_AHEAD = 4,
    NOP = 0xbf00,
    UPWARD = 1 << 23,
};

#define LOAD_LITERAL 0xf8df0000U
#define WIDE_JUMP 0xf0009000U
#define WIDE_CALL 0xf000d000U
#define WIDE_CALL_TO_A32 0xf000c000U

static uint32_t aligned_pc(uint32_t address)
{
    return (address + PC_AHEAD) & ~3U;
}

static void note_jump(struct instruction *instruction, uint32_t offset, unsigned traits)
{
    instruction->flow = FLOW_JUMP;
    instruction->traits |= traits;
    instruction->target = (instruction->address + PC_AHEAD + offset) | 1;
}

static void decode_high_registers(struct instruction *instruction, uint32_t bits)
{
    enum {
        ADD,
        COMPARE,
        MOVE,
        EXCHANGE
    } operation = field(bits, 8, 2);
    unsigned source = field(bits, 3, 4);
    unsigned other = field(bits, 7, 1) << 3 | field(bits, 0, 3);
    instruction->traits |= source == PC ? USES_PC : 0;
    if (operation == EXCHANGE && field(bits, 7, 1)) {
        note_read(instruction, source);
        note_call(instruction, FLOW_INDIRECT_CALL);
    } else if (operation == EXCHANGE) {
        instruction->flow = source == LR ? FLOW_RETURN : FLOW_INDIRECT_JUMP;
        /* bxns leaves the secure state. */
        instruction->traits |= field(bits, 2, 1) ? IS_PRIVILEGED_FLOW : 0;
    } else if (operation == MOVE && other == PC && source == LR) {
        instruction->flow = FLOW_RETURN;
        instruction->traits |= CANNOT_INTERWORK;
    } else if (other == PC) {
        instruction->flow = FLOW_TABLE_JUMP;
        instruction->traits |= USES_PC;
        note_read(instruction, source);
    } else {
        note_operation(instruction, operation == COMPARE ? NO_REGISTER : other,
                       operation == MOVE ? NO_REGISTER : other, source);
    }
}

static void decode_narrow(struct instruction *instruction, uint32_t bits)
{
    uint32_t pc = aligned_pc(instruction->address);
    uint32_t low_byte = field(bits, 0, 8);
    if (bits == NOP || bits == 0x46c0 || bits == 0) {
        instruction->traits |= IS_PADDING;
    } else if ((bits & 0xfc00) == 0x4400) {
        decode_high_registers(instruction, bits);
    } else if ((bits & 0xf800) == 0x4800) {
        note_literal(instruction, pc, true, 4 * low_byte, 4);
    } else if (bits >= 0x5000 && bits < 0xa000) {
        note_access(instruction, field(bits, 11, 1) || bits >> 9 == 0x2b,
                    bits >= 0x9000 ? SP : NO_REGISTER);
    } else if ((bits & 0xf000) == 0xc000) {
        note_list(instruction, field(bits, 11, 1), 0, field(bits, 8, 3));
    } else if ((bits & 0xf000) == 0xa000) {
        note_addition(instruction, field(bits, 8, 3), field(bits, 11, 1) ? SP : PC, 4 * low_byte,
                      pc);
    } else if ((bits & 0xff00) == 0xb000) {
        note_write_back(instruction, SP, !field(bits, 7, 1), 4 * field(bits, 0, 7));
    } else if ((bits & 0xf500) == 0xb100) {
        note_jump(instruction, field(bits, 9, 1) << 6 | field(bits, 3, 5) << 1, IS_CONDITIONAL);
    } else if ((bits & 0xf600) == 0xb400) {
        bool is_pop = field(bits, 11, 1);
        note_list(instruction, is_pop, field(bits, 8, 1) << (is_pop ? PC : LR), SP);
        note_write_back(instruction, SP, is_pop,
                        4 * (uint32_t)__builtin_popcount(field(bits, 0, 9)));
    } else if ((bits & 0xff00) == 0xde00) {
        instruction->flow = FLOW_TRAP;
    } else if ((bits & 0xf000) == 0xd000 && field(bits, 8, 4) < ALWAYS) {
        note_jump(instruction, sign_extended(low_byte << 1, 9), IS_CONDITIONAL);
    } else if ((bits & 0xf800) == 0xe000) {
        note_jump(instruction, sign_extended(field(bits, 0, 11) << 1, 12), 0);
    }
}

static void decode_list(struct instruction *instruction, uint32_t bits)
{
    unsigned form = field(bits, 23, 2);
    if (form == 0 || form == 3) {
        instruction->traits |= IS_PRIVILEGED_FLOW;
        note_access(instruction, field(bits, 20, 1), field(bits, 16, 4));
        instruction->flow = field(bits, 20, 1) ? FLOW_TRAP : FLOW_ON;
        return;
    }
    uint32_t list = field(bits, 0, 16);
    note_list(instruction, field(bits, 20, 1), list, field(bits, 16, 4));
    if (field(bits, 21, 1))
        note_write_back(instruction, field(bits, 16, 4), form == 1,
                        4 * (uint32_t)__builtin_popcount(list));
}

/* Pairs, exclusive accesses and table jumps. */
static void decode_pair(struct instruction *instruction, uint32_t bits)
{
    bool is_load = field(bits, 20, 1);
    unsigned base = field(bits, 16, 4);
    if ((bits & 0xfff0ffe0) == 0xe8d0f000) {
        instruction->flow = FLOW_TABLE_JUMP;
        instruction->traits |= USES_PC | ACCESSES_MEMORY;
        return;
    }
    /* sg is valid only where it stands. */
    if (bits == 0xe97fe97f) {
        instruction->traits |= USES_PC | IS_PRIVILEGED_FLOW;
        return;
    }
    note_transfer(instruction, is_load, field(bits, 12, 4), base);
    if (!field(bits, 24, 1) && !field(bits, 21, 1)) {
        if (!is_load)
            note_write(instruction, field(bits, field(bits, 23, 1) ? 0 : 8, 4));
        instruction->traits |= is_load ? 0 : WRITES_EXCLUSIVELY;
        return;
    }
    note_transfer(instruction, is_load, field(bits, 8, 4), base);
    if (base == PC && (!is_load || field(bits, 21, 1)))
        instruction->traits |= USES_PC;
    else if (base == PC)
        note_literal(instruction, aligned_pc(instruction->address), bits & UPWARD,
                     4 * field(bits, 0, 8), 8);
    else if (field(bits, 21, 1))
        note_write_back(instruction, base, bits & UPWARD, 4 * field(bits, 0, 8));
}

static void decode_control(struct instruction *instruction, uint32_t bits)
{
    if (bits >> 16 == 0xf3de) {
        instruction->flow = FLOW_TRAP;
        instruction->traits |= IS_PRIVILEGED_FLOW;
    } else if ((bits & 0xfff0f000) == 0xf7f0a000) {
        instruction->flow = FLOW_TRAP;
    } else if ((bits & 0xffe00000) == 0xf3e00000) {
        note_write(instruction, field(bits, 8, 4));
    } else if ((bits & 0xffe00000) == 0xf3800000) {
        /* msr, of which MSP and CONTROL change an M-profile core's stack. */
        note_read(instruction, field(bits, 16, 4));
        instruction->traits |= field(bits, 0, 8) == 8 || field(bits, 0, 8) == 20 ? LOADS_STACK : 0;
        instruction->traits |= field(bits, 0, 8) == 9 ? SWITCHES_STACK : 0;
    } else if ((bits & 0xfffff900) == 0xf3af8100) {
        instruction->traits |= IS_PRIVILEGED_FLOW;
    } else if (bits == 0xf3af8000) {
        instruction->traits |= IS_PADDING;
    }
}

static void decode_branch(struct instruction *instruction, uint32_t bits)
{
    uint32_t sign = field(bits, 26, 1);
    uint32_t j1 = field(bits, 13, 1);
    uint32_t j2 = field(bits, 11, 1);
    uint32_t low = field(bits, 0, 11) << 1;
    uint32_t form = bits & 0xf000d000;
    uint32_t offset = sign_extended(
        sign << 24 | (j1 == sign) << 23 | (j2 == sign) << 22 | field(bits, 16, 10) << 12 | low, 25);
    if (form == WIDE_JUMP) {
        note_jump(instruction, offset, 0);
    } else if (form == WIDE_CALL) {
        note_jump(instruction, offset, 0);
        note_call(instruction, FLOW_CALL);
    } else if (form == WIDE_CALL_TO_A32 && !(bits & 1)) {
        instruction->target = aligned_pc(instruction->address) + offset;
        note_call(instruction, FLOW_CALL);
    } else if (form == WIDE_CALL_TO_A32) {
        /* The loop instructions of ARMv8.1-M. */
        instruction->traits |= USES_PC | WRITES_LINK;
    } else if (field(bits, 22, 4) < ALWAYS) {
        note_jump(
            instruction,
            sign_extended(sign << 20 | j2 << 19 | j1 << 18 | field(bits, 16, 6) << 12 | low, 21),
            IS_CONDITIONAL);
    } else {
        decode_control(instruction, bits);
    }
}

static uint32_t expanded(uint32_t immediate)
{
    static const uint32_t repeats[] = {1, 0x00010001, 0x01000100, 0x01010101};
    if (immediate >> 10 == 0)
        return field(immediate, 0, 8) * repeats[immediate >> 8];
    return rotated_right(0x80 | field(immediate, 0, 7), immediate >> 7);
}

static void decode_immediate(struct instruction *instruction, uint32_t bits)
{
    uint32_t immediate = field(bits, 26, 1) << 11 | field(bits, 12, 3) << 8 | field(bits, 0, 8);
    unsigned result = field(bits, 8, 4);
    unsigned base = field(bits, 16, 4);
    bool is_plain = field(bits, 25, 1);
    unsigned opcode = is_plain ? field(bits, 20, 5) : field(bits, 21, 4);
    bool adds = opcode == (is_plain ? 0 : 8);
    bool subtracts = opcode == (is_plain ? 10 : 13);
    uint32_t constant = is_plain ? immediate : expanded(immediate);
    if ((adds || subtracts) && result != PC)
        note_addition(instruction, result, base, adds ? constant : -constant,
                      aligned_pc(instruction->address));
    else
        note_operation(instruction, result, is_plain && (opcode & ~8U) == 4 ? NO_REGISTER : base,
                       NO_REGISTER);
}

static void decode_transfer(struct instruction *instruction, uint32_t bits)
{
    bool is_load = field(bits, 20, 1);
    unsigned base = field(bits, 16, 4);
    unsigned reg = field(bits, 12, 4);
    unsigned bytes = 1U << field(bits, 21, 2);
    if (field(bits, 24, 1) && !is_load) {
        /* Vector loads and stores. */
        note_access(instruction, field(bits, 21, 1), base);
        note_read(instruction, base);
        instruction->traits |= base == SP && field(bits, 0, 4) != PC ? MOVES_STACK : 0;
        return;
    }
    note_transfer(instruction, is_load, reg, base);
    bool has_short_offset = base != PC && !(bits & UPWARD);
    if (base == PC)
        note_literal(instruction, aligned_pc(instruction->address), bits & UPWARD,
                     field(bits, 0, 12), bytes);
    else if (has_short_offset && field(bits, 11, 1) && field(bits, 8, 1))
        note_write_back(instruction, base, field(bits, 9, 1), field(bits, 0, 8));
    if (!is_load || reg != PC || bytes != 4)
        return;
    if (base == SP)
        instruction->flow = FLOW_RETURN;
    else
        instruction->flow =
            has_short_offset && field(bits, 4, 8) == 2 ? FLOW_TABLE_JUMP : FLOW_INDIRECT_JUMP;
}

static void decode_wide(struct instruction *instruction, uint32_t bits)
{
    if ((bits & 0xfe000000) == 0xe8000000) {
        (field(bits, 22, 1) ? decode_pair : decode_list)(instruction, bits);
    } else if ((bits & 0xec000000) == 0xec000000) {
        note_coprocessor(instruction, bits, aligned_pc(instruction->address));
    } else if ((bits & 0xf8000000) == 0xf0000000) {
        (field(bits, 15, 1) ? decode_branch : decode_immediate)(instruction, bits);
    } else if ((bits & 0xfe000000) == 0xf8000000) {
        decode_transfer(instruction, bits);
    } else {
        /* Operations on registers; a long multiplication has a second result. */
        note_operation(instruction, field(bits, 8, 4), field(bits, 16, 4), field(bits, 0, 4));
        if ((bits & 0xff800000) == 0xfb800000)
            note_write(instruction, field(bits, 12, 4));
    }
}

/* The state is how many instructions of an IT block are still to come. */
static bool decode(const uint8_t *bytes, size_t size, uint32_t address, unsigned *state,
                   struct instruction *instruction)
{
    if (size < 2 || address % 2 != 0)
        return false;
    uint32_t bits = bytes[0] | (uint32_t)bytes[1] << 8;
    bool is_wide = bits >= 0xe800;
    if (is_wide && size < 4)
        return false;
    if (is_wide)
        bits = bits << 16 | bytes[2] | (uint32_t)bytes[3] << 8;
    *instruction = (struct instruction){
        .isa = &thumb_isa, .address = address, .bits = bits, .size = is_wide ? 4 : 2};
    if (*state > 0) {
        instruction->traits = IS_CONDITIONAL | IS_IN_BLOCK;
        --*state;
    }
    if (bits >> 8 == 0xbf && field(bits, 0, 4) != 0)
        *state = 4 - (unsigned)__builtin_ctz(bits);
    else
        (is_wide ? decode_wide : decode_narrow)(instruction, bits);
    return true;
}

static void put_narrow(struct assembly *out, uint32_t bits)
{
    g_byte_array_append(out->code, (const uint8_t[]){(uint8_t)bits, (uint8_t)(bits >> 8)}, 2);
}

static void put_wide(struct assembly *out, uint32_t bits)
{
    put_narrow(out, bits >> 16);
    put_narrow(out, bits);
}

static void put_branch(struct assembly *out, uint32_t form, uint32_t target)
{
    uint32_t here = assembly_here(out);
    uint32_t offset =
        (target & ~1U) - (form == WIDE_CALL_TO_A32 ? aligned_pc(here) : here + PC_AHEAD);
    uint32_t sign = offset >> 31;
    out->is_out_of_reach |= !fits_signed(offset, 25);
    put_wide(out, form | sign << 26 | field(offset, 12, 10) << 16 |
                      (field(offset, 23, 1) == sign) << 13 | (field(offset, 22, 1) == sign) << 11 |
                      field(offset, 1, 11));
}

static void put_call(struct assembly *out, uint32_t target)
{
    put_branch(out, target & 1 ? WIDE_CALL : WIDE_CALL_TO_A32, target);
}

static void put_jump(struct assembly *out, uint32_t target)
{
    put_branch(out, WIDE_JUMP, target);
}

static void put_constant(struct assembly *out, unsigned reg, uint32_t value)
{
    put_wide(out, LOAD_LITERAL | reg << 12 |
                      pool_add_word(out, value, aligned_pc(assembly_here(out)), 4095));
}

static void put_probe(struct assembly *out, uint32_t word, struct probe_pair probes)
{
    put_narrow(out, 0xb501); /* push {r0, lr} */
    put_narrow(out, 0x4800 | pool_add_word(out, word, aligned_pc(assembly_here(out)), 1020) / 4);
    put_call(out, probes.entry);
    put_wide(out, 0xe8bd4001); /* pop {r0, lr} */
}

static void put_nop(struct assembly *out)
{
    put_narrow(out, NOP);
}

static void put_literal_load(struct assembly *out, const struct instruction *instruction,
                             const uint8_t *literal)
{
    uint32_t bits = instruction->size == 2 ? LOAD_LITERAL | field(instruction->bits, 8, 3) << 12
                                           : instruction->bits | UPWARD;
    uint32_t offset =
        pool_add(out, literal, instruction->literal_bytes, aligned_pc(assembly_here(out)), 1020);
    put_wide(out, (bits & 0xfe000000) == 0xf8000000 ? (bits & ~0xfffU) | offset
                                                    : (bits & ~0xffU) | offset / 4);
}

/* A conditional jump reaches too little, so the opposite one skips a long jump. Either way on then
 * takes two instructions, as going back to the function would. */
static void put_moved_jump(struct assembly *out, const struct instruction *instruction)
{
    uint32_t bits = instruction->bits;
    if ((instruction->traits & (IS_CONDITIONAL | IS_IN_BLOCK)) == IS_CONDITIONAL) {
        if (bits >> 12 == 0xb)
            put_narrow(out, ((bits & 0xf907) ^ 0x0800) | 1 << 3);
        else
            put_narrow(out, 0xd001 | (field(bits, instruction->size == 2 ? 8 : 22, 4) ^ 1) << 8);
    }
    put_jump(out, instruction->target);
}

/* Inside a stub a conditional jump keeps its length, so that a loop keeps its time. */
static bool put_near_jump(struct assembly *out, const struct instruction *instruction)
{
    uint32_t bits = instruction->bits;
    uint32_t offset = (instruction->target & ~1U) - (assembly_here(out) + PC_AHEAD);
    if ((instruction->traits & (IS_CONDITIONAL | IS_IN_BLOCK)) != IS_CONDITIONAL ||
        bits >> 12 == 0xb || !fits_signed(offset, 21))
        return false;
    put_wide(out, 0xf0008000 | (offset >> 31) << 26 |
                      field(bits, instruction->size == 2 ? 8 : 22, 4) << 22 |
                      field(offset, 12, 6) << 16 | field(offset, 18, 1) << 13 |
                      field(offset, 19, 1) << 11 | field(offset, 1, 11));
    return true;
}

static void put_moved(struct assembly *out, const struct instruction *instruction,
                      const uint8_t *literal)
{
    if (instruction->traits & LOADS_LITERAL)
        put_literal_load(out, instruction, literal);
    else if (instruction->traits & TAKES_ADDRESS)
        put_constant(out, field(instruction->bits, 8, instruction->size == 2 ? 3 : 4),
                     instruction->target);
    else if (instruction->flow == FLOW_CALL)
        put_call(out, instruction->target);
    else if (instruction->flow != FLOW_JUMP)
        (instruction->size == 2 ? put_narrow : put_wide)(out, instruction->bits);
    else if (!put_near_jump(out, instruction))
        put_moved_jump(out, instruction);
}

static void put_call_in_place(struct assembly *out, const struct instruction *instruction)
{
    put_constant(out, LR, (instruction->address + instruction->size) | 1);
    if (instruction->flow == FLOW_INDIRECT_CALL)
        put_narrow(out, instruction->bits & ~0x80U); /* bx */
    else
        put_constant(out, PC, instruction->target);
}

const struct isa thumb_isa = {'t',      1,       4,         decode,           put_probe,
                              put_jump, put_nop, put_moved, put_call_in_place};
