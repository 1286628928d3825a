/* The x86-64 instruction set. Zydis decodes it. */
#include <Zydis/Zydis.h>
#include <string.h>

#include "host/isa/isa.h"
#include "protocol/process.h"

enum {
    JUMP_BYTES = 5,
    CALL = 0xe8,
    JUMP = 0xe9,
    NOP = 0x90,
    /* In the decoder's state. */
    HAS_FRAME_POINTER = 1,
};

struct decoded {
    ZydisDecodedInstruction form;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode_fully(const uint8_t *bytes, size_t size, struct decoded *decoded)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded->form, decoded->operands));
}

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister wanted)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == wanted;
}

static bool is_based_on(const ZydisDecodedOperand *operand, ZydisRegister base)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == base;
}

static void note_flow(struct instruction *instruction, const struct decoded *decoded)
{
    const ZydisDecodedInstruction *form = &decoded->form;
    bool is_direct = form->raw.imm[0].is_relative;
    if (is_direct)
        instruction->target += (uint32_t)form->raw.imm[0].value.s;
    if (form->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR || form->mnemonic == ZYDIS_MNEMONIC_IRETQ) {
        instruction->flow = FLOW_TRAP;
        instruction->traits |= IS_PRIVILEGED_FLOW;
    } else if (form->mnemonic == ZYDIS_MNEMONIC_CALL) {
        instruction->flow = is_direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
    } else if (form->mnemonic == ZYDIS_MNEMONIC_JMP) {
        instruction->flow = is_direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
    } else if (is_direct) {
        instruction->flow = FLOW_JUMP;
        instruction->traits |= IS_CONDITIONAL;
        instruction->traits |= form->mnemonic == ZYDIS_MNEMONIC_XBEGIN ? USES_PC : 0;
    } else if (form->mnemonic == ZYDIS_MNEMONIC_RET) {
        instruction->flow = FLOW_RETURN;
        instruction->stack_growth = -(int32_t)form->raw.imm[0].value.u;
    } else if (form->mnemonic == ZYDIS_MNEMONIC_UD2 || form->mnemonic == ZYDIS_MNEMONIC_HLT ||
               form->mnemonic == ZYDIS_MNEMONIC_INT3) {
        instruction->flow = FLOW_TRAP;
    }
}

static void note_stack_write(struct instruction *instruction, const struct decoded *decoded)
{
    ZydisMnemonic mnemonic = decoded->form.mnemonic;
    const ZydisDecodedOperand *source = &decoded->operands[1];
    bool is_constant =
        decoded->form.operand_count_visible == 2 && source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    bool is_from_frame =
        is_based_on(source, ZYDIS_REGISTER_RBP) || is_based_on(source, ZYDIS_REGISTER_RSP);
    if (is_constant && (mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_ADD))
        instruction->stack_growth =
            (int32_t)(mnemonic == ZYDIS_MNEMONIC_SUB ? source->imm.value.s : -source->imm.value.s);
    else if (mnemonic == ZYDIS_MNEMONIC_LEA && is_based_on(source, ZYDIS_REGISTER_RSP) &&
             source->mem.index == ZYDIS_REGISTER_NONE)
        instruction->stack_growth = -(int32_t)source->mem.disp.value;
    else if (mnemonic == ZYDIS_MNEMONIC_MOV && source->type == ZYDIS_OPERAND_TYPE_MEMORY &&
             !is_from_frame)
        instruction->traits |= LOADS_STACK;
    else
        instruction->traits |= mnemonic == ZYDIS_MNEMONIC_MOV || mnemonic == ZYDIS_MNEMONIC_LEA
                                   ? SETS_STACK
                                   : MOVES_STACK;
}

static void note_memory(struct instruction *instruction, const struct decoded *decoded,
                        const ZydisDecodedOperand *operand, unsigned state)
{
    bool is_address = operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN;
    bool is_copied = operand->actions == ZYDIS_OPERAND_ACTION_READ &&
                     operand->size == 8 * sizeof(uint64_t) && !is_address &&
                     operand->mem.index == ZYDIS_REGISTER_NONE;
    instruction->traits |= is_address ? 0 : ACCESSES_MEMORY;
    if (operand->mem.base == ZYDIS_REGISTER_RIP) {
        instruction->target += (uint32_t)operand->mem.disp.value;
        instruction->traits |= is_address ? TAKES_ADDRESS : HAS_FIXED_OPERAND;
    } else if (operand->mem.base == ZYDIS_REGISTER_EIP) {
        instruction->traits |= USES_PC;
    } else if (operand->mem.base == ZYDIS_REGISTER_RSP) {
        instruction->stack_offset = (int32_t)operand->mem.disp.value;
        instruction->traits |=
            (is_address ? 0 : ACCESSES_STACK) | (is_copied ? READS_STACK_WORD : 0);
        if (is_address && !is_register(&decoded->operands[0], ZYDIS_REGISTER_RSP))
            instruction->traits |= COPIES_STACK;
    } else if (operand->mem.base == ZYDIS_REGISTER_RBP && state & HAS_FRAME_POINTER && is_copied &&
               operand->mem.disp.value == sizeof(uint64_t)) {
        instruction->traits |= READS_LINK;
    }
}

static void note_operands(struct instruction *instruction, const struct decoded *decoded,
                          unsigned *state)
{
    for (unsigned i = 0; i < decoded->form.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        bool is_written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            note_memory(instruction, decoded, operand, *state);
        else if (is_register(operand, ZYDIS_REGISTER_RSP) && is_written)
            note_stack_write(instruction, decoded);
        else if (is_register(operand, ZYDIS_REGISTER_RSP))
            instruction->traits |= COPIES_STACK;
    }
    for (unsigned i = 0; i < decoded->form.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN) {
            instruction->loads += (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
            instruction->stores += (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
        }
    }
    /* Only straight after it is pushed; otherwise it is a register like any other. */
    *state |= *state >> 1 && decoded->form.mnemonic == ZYDIS_MNEMONIC_MOV &&
              is_register(&decoded->operands[0], ZYDIS_REGISTER_RBP) &&
              is_register(&decoded->operands[1], ZYDIS_REGISTER_RSP);
}

/* The state's second bit is set from push %rbp until the stack next grows. */
static void note_stack(struct instruction *instruction, const struct decoded *decoded,
                       unsigned *state)
{
    const ZydisDecodedInstruction *form = &decoded->form;
    if (form->meta.category == ZYDIS_CATEGORY_PUSH) {
        instruction->stack_growth = form->operand_width / 8;
    } else if (form->meta.category == ZYDIS_CATEGORY_POP) {
        instruction->stack_growth = -form->operand_width / 8;
        instruction->stack_offset = 0;
        instruction->traits |= READS_STACK_WORD;
    } else if (form->mnemonic == ZYDIS_MNEMONIC_LEAVE) {
        instruction->traits |= SETS_STACK;
    } else if (form->mnemonic == ZYDIS_MNEMONIC_ENTER) {
        instruction->traits |= MOVES_STACK | COPIES_STACK;
    }
    if (instruction->stack_growth > 0)
        *state =
            (*state & HAS_FRAME_POINTER) | (form->mnemonic == ZYDIS_MNEMONIC_PUSH &&
                                            is_register(&decoded->operands[0], ZYDIS_REGISTER_RBP))
                                               << 1;
}

static bool decode(const uint8_t *bytes, size_t size, uint32_t address, unsigned *state,
                   struct instruction *instruction)
{
    struct decoded decoded;
    if (!decode_fully(bytes, size, &decoded))
        return false;
    const ZydisDecodedInstruction *form = &decoded.form;
    *instruction = (struct instruction){.isa = &x86_64_isa,
                                        .bytes = bytes,
                                        .address = address,
                                        .size = form->length,
                                        .target = address + form->length};
    if (form->mnemonic == ZYDIS_MNEMONIC_NOP || form->mnemonic == ZYDIS_MNEMONIC_INT3)
        instruction->traits |= IS_PADDING;
    else
        note_operands(instruction, &decoded, state);
    if (form->meta.category == ZYDIS_CATEGORY_STRINGOP &&
        form->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
        instruction->traits |= REPEATS;
    note_flow(instruction, &decoded);
    note_stack(instruction, &decoded, state);
    return true;
}

#define PUT(out, ...) \
    g_byte_array_append((out)->code, (const uint8_t[]){__VA_ARGS__}, sizeof(uint8_t[]){__VA_ARGS__})

static void put_word(struct assembly *out, uint32_t word)
{
    word = GUINT32_TO_LE(word);
    g_byte_array_append(out->code, (const uint8_t *)&word, sizeof word);
}

/* As an instruction's last bytes. All addresses are below 2 GiB, so it always reaches. */
static void put_distance(struct assembly *out, uint32_t target)
{
    put_word(out, target - assembly_here(out) - (uint32_t)sizeof target);
}

static void put_jump(struct assembly *out, uint32_t target)
{
    PUT(out, JUMP);
    put_distance(out, target);
}

static void put_nop(struct assembly *out)
{
    PUT(out, NOP);
}

/* target/agent/linux/probes.S shows it. */
static void put_probe(struct assembly *out, uint32_t word, struct probe_pair probes)
{
    PUT(out, 0x48, 0x8d, 0x64, 0x24, 0x80, 0x68); /* lea -128(%rsp), %rsp; push */
    put_word(out, word);
    PUT(out, CALL);
    put_distance(out, probes.entry);
    const uint64_t before_site = GUINT64_TO_LE(X86_64_BEFORE_SITE);
    g_byte_array_append(out->code, (const uint8_t *)&before_site, sizeof before_site);
    out->site = assembly_here(out);
    put_jump(out, probes.exit);
}

static void put_conditional(struct assembly *out, const ZydisDecodedInstruction *form,
                            const struct instruction *instruction)
{
    bool has_only_short_form = form->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && form->opcode >= 0xe0;
    if (has_only_short_form) {
        g_byte_array_append(out->code, instruction->bytes, instruction->size - 1U);
        PUT(out, 2, 0xeb, JUMP_BYTES, JUMP);
    } else {
        PUT(out, 0x0f, 0x80 | (form->opcode & 0xf));
    }
    put_distance(out, instruction->target);
}

static void put_moved(struct assembly *out, const struct instruction *instruction,
                      const uint8_t *literal)
{
    (void)literal;
    struct decoded decoded;
    decode_fully(instruction->bytes, instruction->size, &decoded);
    if (instruction->traits & IS_CONDITIONAL) {
        put_conditional(out, &decoded.form, instruction);
    } else if (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_CALL) {
        PUT(out, instruction->flow == FLOW_JUMP ? JUMP : CALL);
        put_distance(out, instruction->target);
    } else {
        uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
        memcpy(bytes, instruction->bytes, instruction->size);
        uint32_t distance =
            GUINT32_TO_LE(instruction->target - assembly_here(out) - instruction->size);
        if (instruction->traits & (TAKES_ADDRESS | HAS_FIXED_OPERAND))
            memcpy(bytes + decoded.form.raw.disp.offset, &distance, sizeof distance);
        g_byte_array_append(out->code, bytes, instruction->size);
    }
}

/* A real call keeps the processor's stack of returns level, and its return address is replaced. */
static void put_call_in_place(struct assembly *out, const struct instruction *instruction)
{
    PUT(out, CALL, 1, 0, 0, 0, 0xcc, 0x50, 0x48, 0x8d, 0x05); /* call 1f; int3; 1: push; lea */
    put_distance(out, instruction->address + instruction->size);
    PUT(out, 0x48, 0x89, 0x44, 0x24, 0x08, 0x58); /* mov %rax, 8(%rsp); pop %rax */
    if (instruction->flow == FLOW_CALL) {
        put_jump(out, instruction->target);
        return;
    }
    struct decoded decoded;
    decode_fully(instruction->bytes, instruction->size, &decoded);
    put_moved(out, instruction, NULL);
    /* The same operand makes it a jump with 4 in place of 2. */
    out->code->data[out->code->len - instruction->size + decoded.form.raw.modrm.offset] ^= 6 << 3;
}

void x86_64_put_jump_through(struct assembly *out, uint32_t pointer_address)
{
    PUT(out, 0xff, 0x25);
    put_distance(out, pointer_address);
}

void x86_64_put_direct(struct assembly *out, bool is_call, uint32_t target)
{
    PUT(out, 0x67, is_call ? CALL : JUMP);
    put_distance(out, target);
}

const struct isa x86_64_isa = {'x',      0,       JUMP_BYTES, decode,           put_probe,
                               put_jump, put_nop, put_moved,  put_call_in_place};
