#include "host/instrument/program.h"

#include "host/elf/libraries.h"
#include "host/elf/probes.h"
#include "host/instrument/hazards.h"
#include "host/instrument/jump_tables.h"
#include "host/search.h"

enum {
    THROUGH_POINTER_BYTES = 6,
};

uint32_t program_routine_at(const struct program *program, uint32_t address)
{
    uint32_t count = (uint32_t)count_up_to(program->routines, program->routine_count,
                                           sizeof *program->routines, sizeof address, address);
    return count > 0 && address < program->routines[count - 1].end ? count - 1 : NO_ROUTINE;
}

void program_decode(const struct program *program, uint32_t address, uint32_t end,
                    GArray *instructions)
{
    const struct segment *segment = memory_segment(program->memory, address, 1);
    end = segment && segment->is_code ? MIN(end, segment->address + segment->size) : address;
    /* Room for the most that there can be, so that the loop appends without a call. */
    g_array_set_size(instructions,
                     end > address ? (end - address) / (program->image->is_linux ? 1 : 2) + 1 : 0);
    struct instruction *decoded = (void *)instructions->data;
    guint count = 0;
    for (uint32_t kind_end; address < end; address = kind_end) {
        char kind = memory_kind(program->memory, address, &kind_end);
        const struct isa *isa = isa_of_kind(kind);
        kind_end = MIN(kind_end, segment->address + segment->size);
        for (unsigned state = 0; kind != 'd' && address < MIN(end, kind_end) &&
                                 isa->decode(segment->bytes + (address - segment->address),
                                             kind_end - address, address, &state, &decoded[count]);)
            address += decoded[count++].size;
    }
    g_array_set_size(instructions, count);
}

static void note_side_entry(struct program *program, uint32_t address)
{
    uint32_t routine = program_routine_at(program, address);
    if (routine != NO_ROUTINE && program->routines[routine].address != address)
        g_array_append_val(program->side_entries, address);
}

static bool is_inside(const struct routine *routine, uint32_t address)
{
    return routine && address - routine->address < routine->end - routine->address;
}

/* Until all is read, `callee` holds the address. */
static void add_site(struct program *program, struct routine *routine, uint32_t address,
                     enum site_kind kind, uint32_t target, int32_t depth)
{
    struct site site = {address, kind, target, false, false, depth};
    g_array_append_val(program->sites, site);
    routine->site_count++;
}

static void note_side_entries(struct program *program, const struct routine *routine,
                              const GArray *instructions)
{
    for (guint i = 0; i < instructions->len; i++) {
        const struct instruction *instruction = &g_array_index(instructions, struct instruction, i);
        if (instruction->flow == FLOW_CALL || instruction->traits & TAKES_ADDRESS ||
            (instruction->flow == FLOW_JUMP &&
             !is_inside(routine, instruction_target(instruction))))
            note_side_entry(program, instruction_target(instruction));
    }
}

/* After a call that never returns, padding is no way into the next function. */
static void note_running_on(struct program *program, struct routine *routine,
                            const GArray *instructions, const GArray *states)
{
    guint count = instructions->len;
    const struct instruction *all = (const void *)instructions->data;
    if (count == 0 || all[count - 1].address + all[count - 1].size != routine->end)
        return;
    while (count > 1 && all[count - 1].traits & IS_PADDING)
        count--;
    const struct instruction *last = &all[count - 1];
    const struct flow_state *state = &g_array_index(states, struct flow_state, count - 1);
    uint32_t next = program_routine_at(program, routine->end);
    /* The compiler also ends a function at a point that it knows to be unreachable. */
    bool is_shared = routine->symbol->size == 0 ||
                     routine->address + routine->symbol->size > routine->end ||
                     depth_after(last, state->depth) == 0;
    if (state->is_reached && instruction_goes_on(last) && !instruction_is_call(last) &&
        next != NO_ROUTINE && is_shared)
        add_site(program, routine, last->address, SITE_TAIL, routine->end,
                 last->flow == FLOW_ON ? depth_after(last, state->depth) : state->depth);
}

static void add_indirect_site(struct program *program, struct routine *routine,
                              const struct instruction *instruction, int32_t depth)
{
    uint32_t index = instruction->traits & HAS_FIXED_OPERAND
                         ? program_routine_at(program, instruction->target)
                         : NO_ROUTINE;
    if (index == NO_ROUTINE || program->routines[index].symbol->kind != IMPORT_POINTER) {
        add_site(program, routine, instruction->address, SITE_INDIRECT, 0, depth);
        return;
    }
    add_site(program, routine, instruction->address,
             instruction_is_call(instruction) ? SITE_CALL : SITE_TAIL, instruction->target, depth);
    g_array_index(program->sites, struct site, program->sites->len - 1).is_through_pointer =
        instruction->size == THROUGH_POINTER_BYTES;
}

static void note_sites(struct program *program, struct routine *routine, const GArray *instructions,
                       const GArray *states)
{
    routine->first_site = program->sites->len;
    for (guint i = 0; i < instructions->len; i++) {
        const struct instruction *instruction = &g_array_index(instructions, struct instruction, i);
        const struct flow_state *state = &g_array_index(states, struct flow_state, i);
        int32_t depth = state->is_reached ? state->depth : UNKNOWN_DEPTH;
        routine->may_switch_stacks |= (instruction->traits & SWITCHES_STACK) != 0;
        bool leaves = !is_inside(routine, instruction_target(instruction));
        if (instruction->flow == FLOW_CALL &&
            (leaves || instruction_target(instruction) == routine->address))
            add_site(program, routine, instruction->address, SITE_CALL,
                     instruction_target(instruction), depth);
        else if (instruction->flow == FLOW_JUMP && leaves)
            add_site(program, routine, instruction->address, SITE_TAIL,
                     instruction_target(instruction), depth);
        else if (instruction->flow == FLOW_INDIRECT_CALL || instruction->flow == FLOW_INDIRECT_JUMP)
            add_indirect_site(program, routine, instruction, depth);
    }
    note_running_on(program, routine, instructions, states);
}

/* GNU ld calls them __NAME_veneer, __NAME_from_arm and __NAME_from_thumb; LLVM's ends in
 * Thunk_NAME. */
static char *name_behind_veneer(const char *symbol)
{
    static const char *const endings[] = {"_veneer", "_from_arm", "_from_thumb"};
    if (!g_str_has_prefix(symbol, "__"))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(symbol + 2, endings[i]))
            return g_strndup(symbol + 2, strlen(symbol + 2) - strlen(endings[i]));
    const char *thunk = strstr(symbol, "Thunk_");
    return thunk ? g_strdup(thunk + strlen("Thunk_")) : NULL;
}

static void note_veneer(const struct program *program, struct routine *routine,
                        const GArray *instructions)
{
    g_autofree char *name =
        program->image->is_linux ? NULL : name_behind_veneer(routine->symbol->symbol);
    routine->is_veneer = name;
    for (guint i = 0; name && i < instructions->len; i++) {
        const struct instruction *instruction = &g_array_index(instructions, struct instruction, i);
        const uint8_t *literal =
            memory_bytes(program->memory, instruction->target, sizeof(uint32_t));
        if (instruction->flow == FLOW_JUMP && !is_inside(routine, instruction_target(instruction)))
            routine->veneer_target = instruction->target;
        else if (instruction->flow == FLOW_INDIRECT_JUMP && instruction->traits & LOADS_LITERAL &&
                 literal)
            routine->veneer_target = read_word(literal);
    }
    const struct function_symbol *named =
        name && !routine->veneer_target ? image_function_named(program->image, name) : NULL;
    if (named)
        routine->veneer_target = (uint32_t)named->address;
}

static void read_code(struct program *program)
{
    g_autoptr(GArray) instructions = g_array_new(false, false, sizeof(struct instruction));
    g_autoptr(GArray) states = g_array_new(false, false, sizeof(struct flow_state));
    g_autoptr(GArray) labels = program->image->is_linux ? find_labels(program) : NULL;
    for (uint32_t i = 0; i < program->routine_count; i++) {
        struct routine *routine = &program->routines[i];
        if (routine->symbol->kind == IMPORT_POINTER)
            continue;
        program_decode(program, routine->address, routine->end, instructions);
        if (labels)
            follow_jump_tables(program, routine, labels, instructions);
        follow_flow(instructions, routine->is_cold ? UNKNOWN_DEPTH : 0, states);
        note_veneer(program, routine, instructions);
        if (routine->symbol->kind == OWN_CODE)
            note_sites(program, routine, instructions, states);
        note_side_entries(program, routine, instructions);
        inspect_routine(program, routine, instructions, states);
        /* Code without a name may jump into a function too. */
        program_decode(program, routine->end,
                       i + 1 < program->routine_count ? routine[1].address : UINT32_MAX,
                       instructions);
        note_side_entries(program, NULL, instructions);
    }
}

/* Any word of data may be a label's address, as in a jump table. */
static void read_pointers(struct program *program, const struct segment *segment)
{
    uint32_t lowest = program->routines[0].address;
    uint32_t highest = program->routines[program->routine_count - 1].end;
    uint32_t end = segment->address + segment->size;
    for (uint32_t address = segment->address, data_end = end; address < end; address = data_end) {
        if (segment->is_code && memory_kind(program->memory, address, &data_end) != 'd')
            continue;
        data_end = MIN(data_end, end);
        for (uint64_t at = (address + UINT64_C(3)) & ~UINT64_C(3);
             at + sizeof(uint32_t) <= data_end; at += sizeof(uint32_t)) {
            uint32_t word = read_word(segment->bytes + (at - segment->address));
            uint32_t routine = word >= lowest && word < highest
                                   ? program_routine_at(program, word & ~1U)
                                   : NO_ROUTINE;
            if (routine != NO_ROUTINE &&
                (program->routines[routine].symbol->is_thumb ? word % 2 == 1 : word % 4 == 0))
                note_side_entry(program, word & ~1U);
        }
    }
}

static void resolve_sites(struct program *program)
{
    for (guint i = 0; i < program->sites->len; i++) {
        struct site *site = &g_array_index(program->sites, struct site, i);
        uint32_t target = site->callee;
        site->callee =
            site->kind == SITE_INDIRECT ? NO_ROUTINE : program_routine_at(program, target);
        if (site->callee != NO_ROUTINE && program->routines[site->callee].veneer_target) {
            target = program->routines[site->callee].veneer_target & ~1U;
            site->callee = program_routine_at(program, target);
        }
        site->is_to_entry =
            site->callee != NO_ROUTINE && program->routines[site->callee].address == target;
    }
}

/* A function ends with its size, at the next one, or with its section. */
static void lay_out_routines(struct program *program)
{
    const GArray *functions = program->image->functions;
    program->routine_count = functions->len;
    program->routines = g_new0(struct routine, functions->len);
    for (guint i = 0; i < functions->len; i++) {
        const struct function_symbol *symbol = &g_array_index(functions, struct function_symbol, i);
        const struct segment *segment =
            memory_segment(program->memory, (uint32_t)symbol->address, 1);
        uint64_t end = segment ? (uint64_t)segment->address + segment->size
                               : MIN(symbol->address + 1, UINT32_MAX);
        if (symbol->size > 0)
            end = MIN(end, symbol->address + symbol->size);
        if (i + 1 < functions->len)
            end = MIN(end, symbol[1].address);
        program->routines[i] = (struct routine){.symbol = symbol,
                                                .address = (uint32_t)symbol->address,
                                                .end = (uint32_t)end,
                                                .is_cold = strstr(symbol->symbol, ".cold")};
    }
}

struct program *program_read_even_if_stripped(struct image *image)
{
    struct memory *memory = memory_load(image);
    struct program *program = g_new(struct program, 1);
    *program = (struct program){
        .image = image,
        .memory = memory,
        .sites = g_array_new(false, false, sizeof(struct site)),
        .side_entries = g_array_new(false, false, sizeof(uint32_t)),
        .kernel = image_kernel(image),
    };
    lay_out_routines(program);
    read_code(program);
    for (guint i = 0; program->routine_count > 0 && !image->is_linux && i < memory->segments->len;
         i++)
        read_pointers(program, &g_array_index(memory->segments, struct segment, i));
    g_array_sort(program->side_entries, compare_addresses);
    resolve_sites(program);
    inspect_program(program);
    return program;
}

struct program *program_read(struct image *image, GError **error)
{
    g_autoptr(Program) program = program_read_even_if_stripped(image);
    if (program->memory->mappings->len == 0)
        return FAIL_NULL(error,
                         "%s lacks the symbols $a, $t and $d, which tell code from data; pass the "
                         "image from before it was stripped",
                         image->path);
    return g_steal_pointer(&program);
}

void program_free(struct program *program)
{
    memory_free(program->memory);
    g_array_unref(program->sites);
    g_array_unref(program->side_entries);
    g_free(program->routines);
    g_free(program);
}

bool program_has_side_entry(const struct program *program, uint32_t address, uint32_t end)
{
    return COUNT_UP_TO(program->side_entries, uint32_t, end - 1) >
           COUNT_UP_TO(program->side_entries, uint32_t, address - 1);
}

bool program_is_kernel(const struct program *program, uint32_t routine)
{
    uint32_t address = program->routines[routine].address;
    const char *library =
        image_has_kit(program->image) ? image_library_at(program->image, address) : "";
    return (address >= program->kernel.start && address < program->kernel.end) ||
           strcmp(library, KERNEL_LIBRARY) == 0 || strcmp(library, AGENT_LIBRARY) == 0;
}
