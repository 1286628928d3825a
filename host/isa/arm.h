/* What A32 and Thumb share: their registers, and pools of constants. */
#ifndef ISA_ARM_H
#define ISA_ARM_H

#include "host/isa/isa.h"

enum {
    SP = 13,
    LR = 14,
    PC = 15,
    ALWAYS = 14,
    NO_REGISTER = 16,
};

static inline uint32_t field(uint32_t bits, unsigned low, unsigned width)
{
    return bits >> low & ((1U << width) - 1);
}

static inline uint32_t sign_extended(uint32_t value, unsigned width)
{
    uint32_t sign = 1U << (width - 1);
    return (value ^ sign) - sign;
}

static inline uint32_t rotated_right(uint32_t value, unsigned by)
{
    return value >> (by & 31) | value << (-by & 31);
}

static inline void note_read(struct instruction *instruction, unsigned reg)
{
    instruction->traits |= reg == LR ? READS_LINK : 0;
}

static inline void note_write(struct instruction *instruction, unsigned reg)
{
    instruction->traits |= reg == LR ? WRITES_LINK : 0;
}

static inline bool is_frame_pointer(unsigned reg)
{
    return reg == 7 || reg == 11;
}

static inline void note_access(struct instruction *instruction, bool is_load, unsigned base)
{
    instruction->traits |=
        ACCESSES_MEMORY | (is_load ? 0 : WRITES_MEMORY) | (base == SP ? ACCESSES_STACK : 0);
}

/* result = first OP second, neither of them constant. */
static inline void note_operation(struct instruction *instruction, unsigned result, unsigned first,
                                  unsigned second)
{
    note_read(instruction, first);
    note_read(instruction, second);
    note_write(instruction, result);
    bool reads_stack = first == SP || second == SP;
    if (result == SP && !reads_stack && !is_frame_pointer(first) && !is_frame_pointer(second))
        instruction->traits |= SWITCHES_STACK;
    if (result == SP)
        instruction->traits |= reads_stack ? MOVES_STACK : SETS_STACK;
    else if (reads_stack)
        instruction->traits |= COPIES_STACK;
}

/* result = base + offset; `pc` is what that register reads as. */
static inline void note_addition(struct instruction *instruction, unsigned result, unsigned base,
                                 uint32_t offset, uint32_t pc)
{
    if (result == SP && base == SP) {
        instruction->stack_growth = (int32_t)-offset;
        return;
    }
    note_operation(instruction, result, base, NO_REGISTER);
    if (base == PC) {
        instruction->traits |= TAKES_ADDRESS;
        instruction->target = pc + offset;
    }
}

/* One register to or from memory at `base`. */
static inline void note_transfer(struct instruction *instruction, bool is_load, unsigned reg,
                                 unsigned base)
{
    note_read(instruction, base);
    note_access(instruction, is_load, base);
    if (is_load) {
        note_write(instruction, reg);
        instruction->traits |= reg == SP ? LOADS_STACK | SWITCHES_STACK : 0;
    } else if (base != SP) {
        note_read(instruction, reg);
    }
}

static inline void note_write_back(struct instruction *instruction, unsigned base, bool is_upward,
                                   uint32_t bytes)
{
    if (base == SP)
        instruction->stack_growth = (int32_t)(is_upward ? -bytes : bytes);
}

static inline void note_list(struct instruction *instruction, bool is_load, uint32_t list,
                             unsigned base)
{
    note_transfer(instruction, is_load, list >> LR & 1 ? LR : NO_REGISTER, base);
    instruction->traits |= base == SP ? 0 : ACCESSES_LIST;
    /* Old frames restore the stack pointer with the rest. */
    if (is_load && list >> SP & 1)
        instruction->traits |=
            base == SP || base == 11 ? MOVES_STACK : LOADS_STACK | SWITCHES_STACK;
    if (is_load && list >> PC & 1)
        instruction->flow = base == SP || base == 11 ? FLOW_RETURN : FLOW_INDIRECT_JUMP;
}

static inline void note_literal(struct instruction *instruction, uint32_t pc, bool is_upward,
                                uint32_t offset, unsigned bytes)
{
    instruction->traits |= LOADS_LITERAL | ACCESSES_MEMORY;
    instruction->target = is_upward ? pc + offset : pc - offset;
    instruction->literal_bytes = (uint8_t)bytes;
}

static inline void note_call(struct instruction *instruction, enum flow flow)
{
    instruction->flow = flow;
    instruction->traits |= WRITES_LINK;
}

/* Coprocessor and floating-point instructions, whose low 28 bits are alike in both sets. */
static inline void note_coprocessor(struct instruction *instruction, uint32_t bits, uint32_t pc)
{
    bool is_load = field(bits, 20, 1);
    unsigned base = field(bits, 16, 4);
    if (field(bits, 25, 1)) {
        if (!field(bits, 24, 1) && field(bits, 4, 1))
            (is_load ? note_write : note_read)(instruction, field(bits, 12, 4));
    } else if (field(bits, 21, 4) == 2) {
        (is_load ? note_write : note_read)(instruction, field(bits, 12, 4));
        (is_load ? note_write : note_read)(instruction, base);
    } else if (base != PC) {
        note_read(instruction, base);
        note_access(instruction, is_load, base);
        if (field(bits, 21, 1))
            note_write_back(instruction, base, field(bits, 23, 1), 4 * field(bits, 0, 8));
    } else if ((bits & 0x01300e00) == 0x01100a00) {
        note_literal(instruction, pc, field(bits, 23, 1), 4 * field(bits, 0, 8),
                     4U << field(bits, 8, 1));
    } else {
        instruction->traits |= USES_PC;
    }
}

/* Adds bytes to the pool. Returns their distance from `pc`, which may be at most `reach`. */
static inline uint32_t pool_add(struct assembly *out, const void *bytes, unsigned size, uint32_t pc,
                                uint32_t reach)
{
    static const uint8_t padding[3];
    uint32_t distance = out->pool_address + out->pool->len - pc;
    g_byte_array_append(g_byte_array_append(out->pool, bytes, size), padding, -size & 3);
    out->is_out_of_reach |= distance > reach;
    return distance > reach ? 0 : distance;
}

static inline uint32_t pool_add_word(struct assembly *out, uint32_t word, uint32_t pc,
                                     uint32_t reach)
{
    word = GUINT32_TO_LE(word);
    return pool_add(out, &word, sizeof word, pc, reach);
}

static inline bool fits_signed(uint32_t value, unsigned width)
{
    return sign_extended(field(value, 0, width), width) == value;
}

#endif
