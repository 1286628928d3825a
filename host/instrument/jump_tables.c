#include "host/instrument/jump_tables.h"

#include "host/elf/probes.h"
#include "host/instrument/flow.h"
#include "host/search.h"

enum {
    /* A tail call comes this soon after the frame is closed. */
    EPILOGUE_INSTRUCTIONS = 3,
};

GArray *find_labels(const struct program *program)
{
    GArray *labels = g_array_new(false, false, sizeof(uint32_t));
    for (guint i = 0; i < program->memory->segments->len; i++) {
        const struct segment *segment =
            &g_array_index(program->memory->segments, struct segment, i);
        for (size_t at = -segment->address % sizeof(uint64_t);
             !segment->is_code && at + sizeof(uint64_t) <= segment->size; at += sizeof(uint64_t)) {
            uint32_t word = read_word(segment->bytes + at);
            uint32_t index = read_word(segment->bytes + at + sizeof word) == 0
                                 ? program_routine_at(program, word)
                                 : NO_ROUTINE;
            if (index != NO_ROUTINE && program->routines[index].address != word)
                g_array_append_val(labels, word);
        }
    }
    g_array_sort(labels, compare_addresses);
    return labels;
}

static bool is_free_jump(const struct instruction *instruction)
{
    return instruction->flow == FLOW_INDIRECT_JUMP && !(instruction->traits & HAS_FIXED_OPERAND);
}

static bool add_target(struct program *program, const GArray *instructions, uint32_t address)
{
    bool is_instruction = instruction_index(instructions, address) > 0;
    if (is_instruction)
        g_array_append_val(program->side_entries, address);
    return is_instruction;
}

/* Its entries count from its start. Some may lead to the function's cold part. */
static bool add_relative_table(struct program *program, const GArray *instructions, uint32_t table)
{
    bool has_target = false;
    const uint8_t *entry;
    for (uint32_t at = table; (entry = memory_bytes(program->memory, at, sizeof at));
         at += sizeof at) {
        uint32_t index = program_routine_at(program, table + read_word(entry));
        if (add_target(program, instructions, table + read_word(entry)))
            has_target = true;
        else if (index == NO_ROUTINE || !program->routines[index].is_cold)
            break;
    }
    return has_target;
}

static bool follows_epilogue(const struct instruction *all, guint index)
{
    for (guint back = 1; back <= MIN(index, EPILOGUE_INSTRUCTIONS); back++) {
        if (all[index - back].flow != FLOW_ON)
            break;
        if (all[index - back].stack_growth < 0 || all[index - back].traits & SETS_STACK)
            return true;
    }
    return false;
}

void follow_jump_tables(struct program *program, const struct routine *routine,
                        const GArray *labels, GArray *instructions)
{
    struct instruction *all = (void *)instructions->data;
    bool has_jump = false;
    bool has_target = false;
    for (guint i = 0; i < instructions->len; i++)
        has_jump |= is_free_jump(&all[i]);
    if (!has_jump)
        return;
    for (size_t i = COUNT_UP_TO(labels, uint32_t, routine->address);
         i < labels->len && g_array_index(labels, uint32_t, i) < routine->end; i++)
        has_target |= add_target(program, instructions, g_array_index(labels, uint32_t, i));
    for (guint i = 0; i < instructions->len; i++)
        if (all[i].traits & TAKES_ADDRESS)
            has_target |= add_relative_table(program, instructions, all[i].target);
    for (guint i = 0; has_target && i < instructions->len; i++)
        if (is_free_jump(&all[i]) && !follows_epilogue(all, i))
            all[i].flow = FLOW_TABLE_JUMP;
}
