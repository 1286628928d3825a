/* As much of an instruction as moving it, and following calls and the stack, need. */
#ifndef ISA_ISA_H
#define ISA_ISA_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum flow {
    FLOW_ON,
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_INDIRECT_JUMP,
    FLOW_INDIRECT_CALL,
    /* To somewhere in the same function, by a table or by arithmetic. */
    FLOW_TABLE_JUMP,
    FLOW_RETURN,
    FLOW_TRAP,
};

enum trait {
    IS_CONDITIONAL = 1 << 0,
    /* An earlier instruction holds its condition, so the two cannot be parted. */
    IS_IN_BLOCK = 1 << 1,
    /* It reads `literal_bytes` at `target`, or computes that address. */
    LOADS_LITERAL = 1 << 2,
    TAKES_ADDRESS = 1 << 3,
    /* It depends on its own address in some other way. */
    USES_PC = 1 << 4,
    /* As a value: saving it on the stack and returning do not count. */
    READS_LINK = 1 << 5,
    WRITES_LINK = 1 << 6,
    /* Into another register; by an amount that is not constant; from a register; from memory. */
    COPIES_STACK = 1 << 7,
    MOVES_STACK = 1 << 8,
    SETS_STACK = 1 << 9,
    LOADS_STACK = 1 << 10,
    /* It changes the processor's mode, or returns from an exception. */
    IS_PRIVILEGED_FLOW = 1 << 11,
    /* It returns without changing the instruction set. */
    CANNOT_INTERWORK = 1 << 12,
    IS_PADDING = 1 << 13,
    /* It may load or store; through the stack pointer; several registers, through another. */
    ACCESSES_MEMORY = 1 << 14,
    ACCESSES_STACK = 1 << 15,
    ACCESSES_LIST = 1 << 16,
    /* It sets a stack pointer, and not from a frame pointer. */
    SWITCHES_STACK = 1 << 17,
    /* It stores; and only if nothing else has since it loaded. */
    WRITES_MEMORY = 1 << 18,
    WRITES_EXCLUSIVELY = 1 << 19,
    /* Its operand is the memory at `target`, which may change. */
    HAS_FIXED_OPERAND = 1 << 20,
    /* It copies the word `stack_offset` above the stack pointer, which may be a return address. */
    READS_STACK_WORD = 1 << 21,
    /* It runs again and again, as one instruction. */
    REPEATS = 1 << 22,
};

struct instruction {
    const struct isa *isa;
    /* Those that it was decoded from; or on ARM, as a number. */
    const uint8_t *bytes;
    uint32_t address, bits;
    uint8_t size, literal_bytes;
    /* On x86-64: its operands in memory. */
    uint8_t loads, stores;
    enum flow flow;
    unsigned traits;
    /* Bit 0 is set for a jump or call to Thumb code. */
    uint32_t target;
    int32_t stack_growth, stack_offset;
};

/* Code that is being written at `address`, with its constants after it at `pool_address`. */
struct assembly {
    GByteArray *code, *pool;
    uint32_t address, pool_address;
    /* Where the probed call returns to, if that is in the stub. */
    uint32_t site;
    /* A branch or a load did not reach. */
    bool is_out_of_reach;
};

struct probe_pair {
    uint32_t entry, exit;
};

struct isa {
    /* The letter of the ELF mapping symbol that marks it. */
    char kind;
    /* What a pointer to its code has in bit 0. */
    uint32_t pointer_bit;
    /* Of the jump that a probe puts over a function's start. */
    uint32_t patch_bytes;
    /* False if `size` bytes hold no whole instruction. `*state` is 0 at a function's start. */
    bool (*decode)(const uint8_t *bytes, size_t size, uint32_t address, unsigned *state,
                   struct instruction *instruction);

    /* Calls the entry probe with the word. */
    void (*put_probe)(struct assembly *out, uint32_t word, struct probe_pair probes);
    void (*put_jump)(struct assembly *out, uint32_t target);
    void (*put_nop)(struct assembly *out);
    /* Its size does not depend on the pool's address. `literal` is what it loads, if it does. */
    void (*put_moved)(struct assembly *out, const struct instruction *instruction,
                      const uint8_t *literal);
    /* An unconditional call that returns to where it did before. */
    void (*put_call_in_place)(struct assembly *out, const struct instruction *instruction);
};

extern const struct isa a32_isa, thumb_isa, x86_64_isa;

/* The second takes the place of a call or jump through a pointer, and is as long. */
void x86_64_put_jump_through(struct assembly *out, uint32_t pointer_address);
void x86_64_put_direct(struct assembly *out, bool is_call, uint32_t target);

static inline const struct isa *isa_of_kind(char kind)
{
    return kind == x86_64_isa.kind ? &x86_64_isa : kind == thumb_isa.kind ? &thumb_isa : &a32_isa;
}

/* Without the Thumb bit. */
static inline uint32_t instruction_target(const struct instruction *instruction)
{
    return instruction->target & (instruction->isa == &x86_64_isa ? ~0U : ~1U);
}

/* Whether the next instruction can run after it. */
static inline bool instruction_goes_on(const struct instruction *instruction)
{
    return instruction->traits & IS_CONDITIONAL || instruction->flow == FLOW_ON ||
           instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL;
}

static inline bool instruction_is_call(const struct instruction *instruction)
{
    return instruction->flow == FLOW_CALL || instruction->flow == FLOW_INDIRECT_CALL;
}

static inline uint32_t assembly_here(const struct assembly *out)
{
    return out->address + out->code->len;
}

#endif
