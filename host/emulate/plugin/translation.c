/* Turns what QEMU translates into blocks, and asks for the callbacks that each needs. */
#include "host/emulate/plugin/tracer.h"
#include "host/search.h"

enum {
    /* QEMU's limit. */
    MAX_INSTRUCTIONS = 512,
    MAX_IT_BLOCK = 4,
    SMALLEST_PAGE_BYTES = 1024,
    /* The least first half of a Thumb instruction of four bytes. */
    WIDE_THUMB = 0xe800,
};

/* QEMU translates the same code again and again. From GBytes of its steps; from address and bytes.
 */
static GHashTable *blocks, *steps;
/* By address: the instruction set of what the code translated so far leads to. */
static GHashTable *expected_isas;
/* By address: those that calls have shown, outside all symbols. */
static GHashTable *unnamed_functions;

/* Of struct plan_vector, by address: a Linux program's handlers of signals. */
static GHashTable *handlers;

#define UP_TO(items, count, address) \
    count_up_to(items, count, sizeof *(items), sizeof(uint32_t), address)

static struct function *named_function_at(uint32_t address)
{
    size_t count = UP_TO(tracer.functions, tracer.plan.function_count, address);
    return count > 0 && address < tracer.functions[count - 1].planned.end
               ? &tracer.functions[count - 1]
               : NULL;
}

static bool is_outside(uint32_t address)
{
    return tracer.plan.is_process && address & OUTSIDE_PROGRAM;
}

struct function *function_at(uint32_t address)
{
    unnamed_functions = unnamed_functions ? unnamed_functions : g_hash_table_new(NULL, NULL);
    struct function *function = g_hash_table_lookup(unnamed_functions, GUINT_TO_POINTER(address));
    if (!function) {
        function = g_new0(struct function, 1);
        function->planned = (struct plan_function){
            address, address,
            tracer.plan.are_unnamed_chosen && !is_outside(address) ? IS_CHOSEN : 0, ""};
        function->number = function_number(address);
        g_snprintf(function->planned.name, sizeof function->planned.name, "0x%08x", address);
        g_hash_table_insert(unnamed_functions, GUINT_TO_POINTER(address), function);
    }
    return function;
}

static const struct plan_vector *vector_at(uint32_t address)
{
    if (handlers)
        return g_hash_table_lookup(handlers, GUINT_TO_POINTER(address));
    size_t count = UP_TO(tracer.vectors, tracer.plan.vector_count, address);
    return count > 0 && tracer.vectors[count - 1].address == address ? &tracer.vectors[count - 1]
                                                                     : NULL;
}

static void renew_vector(void *key, void *block, void *unused)
{
    (void)key;
    (void)unused;
    ((struct block *)block)->vector = vector_at(((struct block *)block)->address);
}

void translation_add_vector(uint32_t address, uint32_t number)
{
    handlers = handlers ? handlers : g_hash_table_new(NULL, NULL);
    if (vector_at(address))
        return;
    const struct function *named = named_function_at(address);
    struct plan_vector *vector = g_new(struct plan_vector, 1);
    *vector = (struct plan_vector){address, number | g_hash_table_size(handlers) << 8, ""};
    memcpy(vector->name, (named ? named : function_at(address))->planned.name, sizeof vector->name);
    g_hash_table_insert(handlers, GUINT_TO_POINTER(address), vector);
    g_hash_table_foreach(blocks, renew_vector, NULL);
}

/* For code that both sets could read. In Thumb the upper half is the second. */
static bool looks_like_a32(uint32_t bytes, bool is_last)
{
    bool is_exchange = (bytes & 0x0fffffd0) == 0x012fff10;
    bool is_branch = (bytes >> 25 & 7) == 5 || (bytes & 0x0fff8000) == 0x08bd8000;
    bool is_thumb_branch = (bytes & 0x8000f800) == 0x8000f000;
    if (!is_last || is_exchange)
        return bytes >> 28 == 0xe || is_exchange;
    return is_thumb_branch ? bytes >> 16 == 0xe320 ||
                                 (is_branch && bytes >> 28 < 0xf && (bytes >> 16 & 0xff) == 0xff)
                           : is_branch || bytes >> 28 == 0xe;
}

/* QEMU does not say. The sizes do, unless all are four bytes; then mapping symbols, the code that
 * leads here, or at last the look of it. */
static const struct isa *isa_of(const struct qemu_plugin_tb *translated)
{
    uint32_t address = (uint32_t)qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(translated, 0));
    bool could_be_thumb = true;
    bool is_usual_a32 = true;
    for (size_t i = 0, count = qemu_plugin_tb_n_insns(translated); i < count; i++) {
        const struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(translated, i);
        uint32_t bytes = plugin_instruction_bytes(instruction);
        if (tracer.plan.is_microcontroller || address % 4 != 0 ||
            qemu_plugin_insn_size(instruction) != 4)
            return &thumb_isa;
        bool may_hold_look_ahead = (address + 4 * (i + 1)) % SMALLEST_PAGE_BYTES == 0;
        could_be_thumb &=
            (bytes & 0xffff) >= WIDE_THUMB || (may_hold_look_ahead && bytes >> 16 >= WIDE_THUMB);
        is_usual_a32 &= looks_like_a32(bytes, i + 1 == count);
    }
    if (!could_be_thumb)
        return &a32_isa;
    size_t mapped = UP_TO(tracer.mappings, tracer.plan.mapping_count, address);
    if (mapped > 0)
        return tracer.mappings[mapped - 1].is_thumb ? &thumb_isa : &a32_isa;
    const struct isa *expected = g_hash_table_lookup(expected_isas, GUINT_TO_POINTER(address));
    return expected ? expected : is_usual_a32 ? &a32_isa : &thumb_isa;
}

static void expect_successors(const struct instruction *instruction)
{
    enum flow flow = instruction->flow;
    if (flow == FLOW_ON || flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL ||
        instruction->traits & IS_CONDITIONAL)
        g_hash_table_insert(expected_isas,
                            GUINT_TO_POINTER(instruction->address + instruction->size),
                            (void *)instruction->isa);
    if (flow == FLOW_JUMP || flow == FLOW_CALL)
        g_hash_table_insert(expected_isas, GUINT_TO_POINTER(instruction->target & ~1U),
                            (void *)(instruction->target & 1 ? &thumb_isa : &a32_isa));
}

static guint hash_step(const void *step)
{
    return ((const struct step *)step)->address;
}

static gboolean is_same_step(const void *first, const void *second)
{
    return memcmp(first, second, offsetof(struct step, bytes) + MAX_INSTRUCTION_BYTES) == 0;
}

/* Before a page's end QEMU looks ahead, and gives those bytes to the last instruction. */
static struct step *step_for(const struct instruction *instruction, const uint8_t *bytes)
{
    static const struct function libraries = {.planned = {OUTSIDE_PROGRAM, .roles = IS_CHOSEN}};
    struct step wanted = {instruction->address, .isa = instruction->isa};
    memcpy(wanted.bytes, bytes, instruction->size);
    struct step *step = g_hash_table_lookup(steps, &wanted);
    if (!step) {
        wanted.function =
            !is_outside(wanted.address) ? named_function_at(wanted.address) : &libraries;
        g_hash_table_add(steps, step = g_memdup2(&wanted, sizeof wanted));
    }
    return step;
}

static void finish_process_block(struct block *block, const struct instruction *decoded)
{
    const struct instruction *last = &decoded[block->length - 1];
    struct function *pointer = last->traits & HAS_FIXED_OPERAND && last->flow != FLOW_ON &&
                                       !is_outside(block->address) && !has_role(block, IS_IMPORT)
                                   ? named_function_at(last->target)
                                   : NULL;
    block->import = pointer && pointer->planned.roles & IS_POINTER ? pointer : NULL;
    block->target |= block->address & OUTSIDE_PROGRAM;
    /* QEMU runs it once for each round. */
    if (last->traits & REPEATS) {
        block->flow = FLOW_JUMP;
        block->target = last->address;
    }
    for (uint64_t i = 0; i < block->length; i++) {
        block->loads += decoded[i].loads;
        block->stores += decoded[i].stores;
    }
}

static struct block *block_for(struct step *const *own, const struct instruction *decoded,
                               size_t length)
{
    const struct instruction *last = &decoded[length - 1];
    g_autoptr(GBytes) key = g_bytes_new(own, length * sizeof(void *));
    struct block *block = g_hash_table_lookup(blocks, key);
    if (block)
        return block;
    block = g_malloc(sizeof *block + length * sizeof(void *));
    *block = (struct block){
        .length = length,
        .address = own[0]->address,
        .end = last->address + last->size,
        .function = named_function_at(own[0]->address),
        .vector = vector_at(own[0]->address),
        .flow = last->flow,
        .target = instruction_target(last),
        /* QEMU may start a block inside an IT block. */
        .may_go_on = last->flow == FLOW_ON || last->traits & IS_CONDITIONAL ||
                     (last->isa == &thumb_isa && length <= MAX_IT_BLOCK),
        .ends_exception = last->traits & IS_PRIVILEGED_FLOW && last->flow != FLOW_ON,
    };
    memcpy(block->steps, own, length * sizeof(void *));
    if (tracer.plan.is_process)
        finish_process_block(block, decoded);
    g_hash_table_insert(blocks, g_steal_pointer(&key), block);
    return block;
}

static void watch_stack(struct qemu_plugin_insn *translated, const struct instruction *instruction,
                        struct step *step)
{
    if (step->function ? !(step->function->planned.roles & MAY_SWITCH_STACKS)
                       : tracer.plan.function_count > 0)
        return;
    if (instruction->traits & SWITCHES_STACK)
        plugin_call_at(translated, threads_on_stack_set,
                       GINT_TO_POINTER(!tracer.plan.is_microcontroller ||
                                       instruction->traits & (SETS_STACK | LOADS_STACK)));
    if (instruction->traits & ACCESSES_STACK ||
        (tracer.plan.is_microcontroller && instruction->traits & ACCESSES_LIST))
        plugin_call_at_accesses(translated, threads_on_stack_access, step);
    else if (instruction->traits & ACCESSES_MEMORY && tracer.plan.name_bytes > 0)
        plugin_call_at_accesses(translated, threads_on_other_access, step);
}

static void decode_all(const struct qemu_plugin_tb *translated, size_t count,
                       struct instruction *decoded, struct step **own)
{
    const struct isa *isa = tracer.plan.is_process ? &x86_64_isa : isa_of(translated);
    unsigned state = 0;
    for (size_t i = 0; i < count; i++) {
        const struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(translated, i);
        uint32_t address = tracer.plan.is_process ? process_address(instruction)
                                                  : (uint32_t)qemu_plugin_insn_vaddr(instruction);
        uint8_t bytes[MAX_INSTRUCTION_BYTES];
        plugin_copy_instruction(instruction, bytes);
        if (!isa->decode(bytes, sizeof bytes, address, &state, &decoded[i]))
            decoded[i] = (struct instruction){
                .isa = isa,
                .address = address,
                .size = (uint8_t)MIN(qemu_plugin_insn_size(instruction), sizeof bytes)};
        if (tracer.plan.mapping_count == 0)
            expect_successors(&decoded[i]);
        own[i] = step_for(&decoded[i], bytes);
    }
}

/* QEMU leaves a block early at an access to a device, or a fault. So each instruction that can be
 * the last adds those since the one before. */
static void translate(struct qemu_plugin_tb *translated)
{
    if (!blocks) {
        blocks = g_hash_table_new(g_bytes_hash, g_bytes_equal);
        steps = g_hash_table_new(hash_step, is_same_step);
        expected_isas = g_hash_table_new(NULL, NULL);
    }
    struct instruction decoded[MAX_INSTRUCTIONS];
    struct step *own[MAX_INSTRUCTIONS];
    size_t count = MIN(qemu_plugin_tb_n_insns(translated), MAX_INSTRUCTIONS);
    if (count == 0)
        return;
    decode_all(translated, count, decoded, own);
    for (size_t first = 0, end = 0, counted = 0; first < count; first = end) {
        while (end < count &&
               named_function_at(own[end]->address) == named_function_at(own[first]->address))
            end++;
        struct block *block = block_for(own + first, &decoded[first], end - first);
        plugin_callback *on_block = tracer.plan.is_process ? process_on_block : tracer_on_block;
        if (first == 0)
            plugin_call_at_block(translated, on_block, block);
        else
            plugin_call_at(qemu_plugin_tb_get_insn(translated, first), on_block, block);
        for (size_t i = first; i < end && !tracer.plan.is_process; i++) {
            struct qemu_plugin_insn *instruction = qemu_plugin_tb_get_insn(translated, i);
            unsigned traits = decoded[i].traits;
            watch_stack(instruction, &decoded[i], own[i]);
            /* QEMU makes a load and a store of that. */
            if (traits & WRITES_EXCLUSIVELY)
                plugin_count_at(instruction, TALLY(stores), 1);
            else if (traits & ACCESSES_MEMORY)
                plugin_count_accesses(instruction,
                                      traits & WRITES_MEMORY ? TALLY(stores) : TALLY(loads));
            if (traits & ACCESSES_MEMORY && tracer.plan.cache_sets > 0)
                plugin_call_at_accesses(instruction, caches_on_access, NULL);
            if (i + 1 == end || (traits & ACCESSES_MEMORY && !(traits & ACCESSES_STACK))) {
                plugin_count_at(instruction, TALLY(executed), i + 1 - counted);
                counted = i + 1;
            }
        }
    }
}

void tracer_translate(struct qemu_plugin_tb *translated)
{
    if (!tracer.plan.is_process) {
        translate(translated);
    } else if (process_lock()) {
        translate(translated);
        process_unlock();
    }
}

void spread_runs(struct block *block)
{
    for (uint64_t i = 0; i < block->length; i++)
        block->steps[i]->executions += block->runs;
    block->runs = 0;
}

void visit_steps(GFunc visitor)
{
    if (!blocks)
        return;
    g_autoptr(GList) all_blocks = g_hash_table_get_values(blocks);
    for (const GList *item = all_blocks; item; item = item->next)
        spread_runs(item->data);
    g_autoptr(GList) all = g_hash_table_get_values(steps);
    g_list_foreach(all, visitor, NULL);
}

static void forget_step(void *step, void *unused)
{
    (void)unused;
    ((struct step *)step)->executions = 0;
}

void forget_runs(void)
{
    visit_steps(forget_step);
}
