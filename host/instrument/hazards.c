#include "host/instrument/hazards.h"

enum {
    /* The stub's constants must stay within reach of its loads. */
    MAX_DISPLACED_BYTES = 400,
};

static uint32_t patch_bytes(const struct program *program)
{
    return (program->image->is_linux ? &x86_64_isa : &a32_isa)->patch_bytes;
}

static void note_hazard(struct routine *routine, const char *reason)
{
    if (!routine->hazard)
        routine->hazard = reason;
}

static void inspect_behaviour(struct routine *routine, const GArray *instructions,
                              const GArray *states)
{
    unsigned traits = 0;
    for (guint i = 0; i < instructions->len; i++) {
        const struct instruction *instruction = &g_array_index(instructions, struct instruction, i);
        const struct flow_state *state = &g_array_index(states, struct flow_state, i);
        traits |= instruction->traits;
        if (!state->is_reached)
            continue;
        int32_t depth = depth_after(instruction, state->depth);
        routine->frame_bytes = MAX(routine->frame_bytes, depth);
        routine->reads_link |= state->has_link && instruction->traits & READS_LINK;
        routine->reads_link |=
            instruction->traits & READS_STACK_WORD && instruction->stack_offset == state->depth;
        /* A leaf may use the red zone below its stack pointer. */
        if (instruction->traits & ACCESSES_STACK && depth != UNKNOWN_DEPTH)
            routine->frame_bytes =
                MAX(routine->frame_bytes, state->depth - instruction->stack_offset);
        if (instruction->flow == FLOW_RETURN && depth != UNKNOWN_DEPTH && depth != 0)
            note_hazard(routine, "it returns with another stack pointer than it came with");
    }
    routine->has_unknown_frame = traits & (MOVES_STACK | LOADS_STACK);
    if (traits & IS_PRIVILEGED_FLOW)
        routine->hazard = "it changes the processor's mode, or returns from an exception";
    else if (traits & LOADS_STACK || (traits & SETS_STACK && !(traits & COPIES_STACK)))
        routine->hazard = "it switches to another stack";
    else if (routine->reads_link)
        routine->hazard = "it reads its own return address";
    else if (traits & CANNOT_INTERWORK)
        routine->hazard = "it returns with mov pc, lr, which cannot leave Thumb code";
}

/* The patch, whole instructions and conditional blocks, and every loop that comes back into these.
 */
static uint32_t find_displaced_end(const struct program *program, struct routine *routine,
                                   const GArray *instructions)
{
    uint32_t end = routine->address + patch_bytes(program);
    for (bool has_grown = true; has_grown && end - routine->address <= MAX_DISPLACED_BYTES;) {
        uint32_t before = end;
        for (guint i = 0; i < instructions->len; i++) {
            const struct instruction *instruction =
                &g_array_index(instructions, struct instruction, i);
            /* Without a loop, the original code after the patch stays in use. */
            uint32_t guarded_bytes =
                routine->has_moved_loop ? end - routine->address : patch_bytes(program);
            bool comes_back = instruction->flow == FLOW_JUMP && instruction->address >= end &&
                              instruction_target(instruction) - routine->address < guarded_bytes;
            routine->has_moved_loop |= comes_back;
            if (comes_back || instruction->address < end ||
                (instruction->address == end && instruction->traits & IS_IN_BLOCK))
                end = MAX(end, instruction->address + instruction->size);
        }
        has_grown = routine->has_moved_loop && end != before;
    }
    return end;
}

/* A short function may use the padding after it. */
static bool has_room_for_patch(const struct program *program, const struct routine *routine,
                               const GArray *displaced)
{
    const struct instruction *all = (const void *)displaced->data;
    uint32_t end = routine->address;
    for (guint i = 0; i < displaced->len && end < routine->address + patch_bytes(program); i++) {
        bool is_spare = all[i].traits & IS_PADDING && i > 0 &&
                        (all[i - 1].address >= routine->end || !instruction_goes_on(&all[i - 1])) &&
                        program_routine_at(program, end) == NO_ROUTINE &&
                        program_routine_at(program, MIN(end + all[i].size, routine->displaced_end) -
                                                        1) == NO_ROUTINE;
        if (all[i].address != end || (end >= routine->end && !is_spare))
            return false;
        end += all[i].size;
    }
    return end >= routine->address + patch_bytes(program) &&
           all->isa->pointer_bit == routine->symbol->is_thumb;
}

/* Without mapping symbols, that is all that shows data among the code. */
static bool is_all_code(const struct routine *routine, const GArray *instructions)
{
    const struct instruction *last =
        instructions->len ? &g_array_index(instructions, struct instruction, instructions->len - 1)
                          : NULL;
    return last && (last->address + last->size >= routine->end || routine->symbol->size == 0);
}

static void inspect_displaced(const struct program *program, struct routine *routine,
                              const GArray *displaced)
{
    for (guint i = 0; i < displaced->len; i++) {
        const struct instruction *instruction = &g_array_index(displaced, struct instruction, i);
        bool is_last = i + 1 == displaced->len;
        const struct segment *pool =
            memory_segment(program->memory, instruction->target, instruction->literal_bytes);
        if (instruction->traits & USES_PC || instruction->flow == FLOW_TABLE_JUMP)
            note_hazard(routine, "its first instructions depend on their own address");
        if (instruction->traits & LOADS_LITERAL && (!pool || pool->is_writable))
            note_hazard(routine, "its first instructions load from memory that may change");
        if (instruction->flow == FLOW_INDIRECT_CALL && instruction->traits & READS_LINK)
            note_hazard(routine, "its first instructions call through the link register");
        if (instruction->flow == FLOW_INDIRECT_CALL && instruction->traits & ACCESSES_STACK)
            note_hazard(routine, "its first instructions call through the stack");
        if (instruction->flow == FLOW_CALL && instruction_target(instruction) != routine->address &&
            instruction_target(instruction) - routine->address <
                routine->displaced_end - routine->address)
            note_hazard(routine, "it calls into its own first instructions");
        /* Such a call returns into the stub, of which the unwinder knows nothing. */
        if (instruction_is_call(instruction) &&
            (!is_last || instruction->traits & IS_CONDITIONAL) &&
            (program->image->is_linux || memory_can_unwind(program->memory, routine->address)))
            note_hazard(routine, "a call among its first instructions may throw");
    }
}

/* Its table may lead to its entry, or into a loop that has moved. */
static bool may_table_come_back(const struct program *program, const struct routine *routine,
                                const GArray *instructions)
{
    bool has_table = false;
    for (guint i = 0; i < instructions->len; i++)
        has_table |= g_array_index(instructions, struct instruction, i).flow == FLOW_TABLE_JUMP;
    const uint32_t entry = GUINT32_TO_LE(routine->address | routine->symbol->is_thumb);
    const uint8_t *bytes =
        memory_bytes(program->memory, routine->address, routine->end - routine->address);
    return has_table && bytes && !program->image->is_linux &&
           memmem(bytes, routine->end - routine->address, &entry, sizeof entry);
}

void inspect_routine(const struct program *program, struct routine *routine,
                     const GArray *instructions, const GArray *states)
{
    inspect_behaviour(routine, instructions, states);
    routine->displaced_end = find_displaced_end(program, routine, instructions);
    g_autoptr(GArray) displaced = g_array_new(false, false, sizeof(struct instruction));
    if (routine->displaced_end - routine->address > MAX_DISPLACED_BYTES ||
        may_table_come_back(program, routine, instructions)) {
        note_hazard(routine, "a long loop or a table jumps back to its first instructions");
        return;
    }
    program_decode(program, routine->address, routine->displaced_end, displaced);
    if (!has_room_for_patch(program, routine, displaced) ||
        (routine->displaced_end > routine->end &&
         routine->displaced_end > routine->address + patch_bytes(program)))
        note_hazard(routine, "it is too short for a branch");
    if (routine->is_veneer)
        routine->hazard = "it is a veneer of the linker; its target has the probe";
    if (program->image->is_linux && !is_all_code(routine, instructions))
        note_hazard(routine, "it holds bytes that are no instructions");
    if (routine->is_cold)
        routine->hazard = "it is the cold part of another function, and no call enters it";
    inspect_displaced(program, routine, displaced);
}

/* A jump hands the return address on, so it is the jumper's that gets read. The kernel only passes
 * it to the agent. */
static bool jumps_to_link_reader(const struct program *program, const struct routine *routine)
{
    for (uint32_t i = 0; i < routine->site_count; i++) {
        const struct site *site = &routine_sites(program, routine)[i];
        if (site->kind == SITE_TAIL && site->callee != NO_ROUTINE && site->is_to_entry &&
            program->routines[site->callee].reads_link && !program_is_kernel(program, site->callee))
            return true;
    }
    return false;
}

void inspect_program(struct program *program)
{
    for (uint32_t i = 0; i < program->sites->len; i++) {
        const struct site *site = &g_array_index(program->sites, struct site, i);
        /* The link register may hold anything then. */
        if (site->kind == SITE_TAIL && site->is_to_entry && site->depth != UNKNOWN_DEPTH &&
            site->depth != 0)
            note_hazard(&program->routines[site->callee],
                        "another function jumps to it with its own frame open");
    }
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (struct routine *routine = program->routines;
             routine < program->routines + program->routine_count; routine++) {
            if (routine->reads_link || !jumps_to_link_reader(program, routine))
                continue;
            routine->reads_link = has_spread = true;
            note_hazard(routine, "it jumps to a function that reads its return address");
        }
    }
    for (struct routine *routine = program->routines;
         routine < program->routines + program->routine_count; routine++) {
        /* Only a loop that has moved guards more than the patch. */
        uint32_t guarded_end = routine->has_moved_loop ? routine->displaced_end
                                                       : routine->address + patch_bytes(program);
        if (program_has_side_entry(program, routine->address + 1, guarded_end))
            note_hazard(routine, "other code jumps or points into its first instructions");
    }
}
