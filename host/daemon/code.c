#include "host/daemon/code.h"

#include "host/elf/libraries.h"
#include "host/elf/sources.h"
#include "host/emulate/plan.h"
#include "host/isa/disassembly.h"

struct code *code_new(struct store *store, const struct run *run, struct image *image)
{
    struct program *program =
        run->is_agentless ? program_read_even_if_stripped(image) : program_read(image, NULL);
    if (!program)
        return NULL;
    struct code *code = g_new(struct code, 1);
    *code = (struct code){store, run, program, g_new0(struct code_routine, program->routine_count),
                          NULL};
    store_add_routine(store, run, ROUTINE_UNKNOWN,
                      &(struct routine_description){.name = "(unknown)"});
    store_add_routine(store, run, ROUTINE_HIDDEN,
                      &(struct routine_description){.name = "(hidden by masking)"});
    store_add_routine(store, run, ROUTINE_START_UP,
                      &(struct routine_description){.name = "(start-up)"});
    return code;
}

void code_free(struct code *code)
{
    for (uint32_t i = 0; i < code->program->routine_count; i++)
        g_free(code->routines[i].name);
    program_free(code->program);
    g_free(code->routines);
    g_free(code->depths);
    g_free(code);
}

const struct code_routine *code_routine(struct code *code, uint32_t index)
{
    struct code_routine *known = &code->routines[index];
    const struct routine *routine = &code->program->routines[index];
    if (!known->name) {
        known->name = readable_name(routine->symbol->symbol);
        known->library = image_library_at(code->program->image, routine->address);
    }
    return known;
}

int64_t code_store(struct code *code, uint32_t index)
{
    uint32_t address = code->program->routines[index].address;
    const struct code_routine *known = code_routine(code, index);
    if (!known->is_stored) {
        struct source_place place = image_source_of(code->program->image, address);
        store_add_routine(
            code->store, code->run, address,
            &(struct routine_description){known->name, known->library, place.file, place.line});
    }
    code->routines[index].is_stored = true;
    return address;
}

int64_t code_list(struct code *code, uint32_t index)
{
    const struct routine *routine = &code->program->routines[index];
    if (code->routines[index].is_listed)
        return routine->address;
    code->routines[index].is_listed = true;
    struct image *image = code->program->image;
    g_autoptr(GArray) instructions = g_array_new(false, false, sizeof(struct instruction));
    program_decode(code->program, routine->address, routine->end, instructions);
    const struct instruction *all = (const void *)instructions->data;
    g_autoptr(GPtrArray) texts = disassemble(
        instructions,
        instructions->len ? memory_bytes(code->program->memory, all[0].address, 1) : NULL);
    const char *own_file = image_source_of(image, routine->address).file;
    for (guint i = 0; i < instructions->len; i++) {
        const struct function_symbol *callee =
            all[i].flow == FLOW_CALL || all[i].flow == FLOW_JUMP
                ? image_function_at(image, instruction_target(&all[i]))
                : NULL;
        g_autofree char *name =
            callee && callee->address != routine->address ? readable_name(callee->symbol) : NULL;
        g_autofree char *text = g_strconcat(texts->pdata[i], name ? " <" : NULL, name, ">", NULL);
        struct source_place place = image_line_at(image, all[i].address);
        store_add_instruction(code->store, code->run, routine->address, all[i].address, text,
                              place.file == own_file ? NULL : place.file, place.line);
    }
    return code_store(code, index);
}

int64_t code_store_address(struct code *code, uint32_t address)
{
    g_autofree char *name = code->program->image->is_linux && address == OUTSIDE_PROGRAM
                                ? g_strdup("(shared libraries)")
                                : g_strdup_printf("0x%08x", address);
    store_add_routine(code->store, code->run, address, &(struct routine_description){.name = name});
    return address;
}

const struct stack_depth *code_stack_depth(struct code *code, uint32_t address)
{
    uint32_t index =
        program_routine_at(code->program, image_code_address(code->program->image, address));
    if (index == NO_ROUTINE)
        return NULL;
    code->depths = code->depths ? code->depths : find_stack_depths(code->program);
    return &code->depths[index];
}
