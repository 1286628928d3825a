#include "host/daemon/unwinder.h"

#include "host/elf/frames.h"
#include "host/elf/probes.h"
#include "host/elf/vectors.h"
#include "host/instrument/flow.h"
#include "host/isa/disassembly.h"

enum {
    /* A return address less this is inside its call. */
    INSIDE_CALL = 2,
    MAX_JUMPS = 4,
};

/* What is known of an address. */
struct step {
    uint32_t routine;
    bool has_rule, is_handler;
    struct frame_rule rule;
    /* The call that it is inside of, or NULL. */
    const struct site *call;
};

struct unwinder {
    const struct program *program;
    uint32_t code_base, exit_probe;
    GHashTable *steps;
    GArray *handlers;
};

struct unwinder *unwinder_new(const struct program *program, uint32_t code_base)
{
    const struct function_symbol *probe = image_function_named(program->image, "rts_exit_probe");
    struct unwinder *unwinder = g_new(struct unwinder, 1);
    *unwinder = (struct unwinder){program, code_base, probe ? (uint32_t)probe->address : 0,
                                  g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                  image_handlers(program->image)};
    return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
    g_hash_table_unref(unwinder->steps);
    g_array_unref(unwinder->handlers);
    g_free(unwinder);
}

/* For assembly without call-frame information: right as long as it has left the link register
 * alone. A frame pointer that it names at all may be saved anywhere. */
static bool read_rule_from_code(const struct program *program, const struct routine *routine,
                                uint32_t address, struct frame_rule *rule)
{
    g_autoptr(GArray) instructions = g_array_new(false, false, sizeof(struct instruction));
    g_autoptr(GArray) states = g_array_new(false, false, sizeof(struct flow_state));
    program_decode(program, routine->address, routine->end, instructions);
    follow_flow(instructions, 0, states);
    int index = instruction_index(instructions, address);
    if (index < 0)
        return false;
    const struct flow_state *state = &g_array_index(states, struct flow_state, index);
    bool is_link_safe = true;
    for (guint i = 0; i < instructions->len; i++)
        is_link_safe &= !(g_array_index(instructions, struct instruction, i).traits & WRITES_LINK);
    *rule = (struct frame_rule){FRAME_STACK_POINTER, state->depth, {0}, address + 1};
    g_autoptr(GPtrArray) texts =
        state->depth > 0 && is_link_safe
            ? disassemble(instructions,
                          memory_bytes(program->memory,
                                       g_array_index(instructions, struct instruction, 0).address,
                                       1))
            : NULL;
    for (guint i = 0; texts && i < texts->len; i++) {
        rule->saved_at[0] = strstr(texts->pdata[i], "r7") ? FRAME_UNDEFINED : rule->saved_at[0];
        rule->saved_at[1] = strstr(texts->pdata[i], "fp") ? FRAME_UNDEFINED : rule->saved_at[1];
    }
    return state->is_reached && state->depth >= 0 &&
           (is_link_safe || (state->has_link && state->depth == 0));
}

/* Hand-written information may miss a leaf's last pop, as that of newlib's strcmp does. */
static bool find_rule(const struct program *program, const struct routine *routine,
                      uint32_t address, struct frame_rule *rule)
{
    if (!image_frame_at(program->image, address, rule))
        return read_rule_from_code(program, routine, address, rule);
    struct frame_rule of_code;
    if (rule->base == FRAME_STACK_POINTER && rule->offset > 0 &&
        rule->saved_at[FRAME_LINK] == FRAME_UNCHANGED &&
        read_rule_from_code(program, routine, address, &of_code) && of_code.offset == 0)
        rule->offset = 0;
    return true;
}

static const struct step *step_at(struct unwinder *unwinder, uint32_t address)
{
    struct step *step = g_hash_table_lookup(unwinder->steps, GUINT_TO_POINTER(address));
    static const struct step nowhere = {.routine = NO_ROUTINE};
    const struct program *program = unwinder->program;
    uint32_t index = step ? step->routine : program_routine_at(program, address);
    if (step || index == NO_ROUTINE)
        return step ? step : &nowhere;
    step = g_new0(struct step, 1);
    g_hash_table_insert(unwinder->steps, GUINT_TO_POINTER(address), step);
    const struct routine *routine = &program->routines[index];
    step->routine = index;
    step->has_rule = find_rule(program, routine, address, &step->rule);
    /* On Cortex-M a handler is an ordinary function, with an exception's return value for a link.
     */
    step->is_handler = strcmp(routine->symbol->symbol, "rts_irq_entry") == 0;
    for (guint i = 0; i < unwinder->handlers->len; i++)
        step->is_handler |= g_array_index(unwinder->handlers, uint32_t, i) == routine->address;
    for (uint32_t i = 0; i < routine->site_count; i++) {
        const struct site *site = &routine_sites(program, routine)[i];
        if (site->kind != SITE_TAIL && address - site->address <= INSIDE_CALL)
            step->call = site;
    }
    return step;
}

static const struct stack_word *word_at(const struct note *note, int64_t offset, bool is_return)
{
    for (size_t i = 0; offset % 4 == 0 && i < note->word_count; i++)
        if (note->words[i].place == RTS_ENTRY_REGISTERS + offset / 4 &&
            (note->words[i].kind == RTS_ENTRY_RETURN) == is_return)
            return &note->words[i];
    return NULL;
}

struct cursor {
    /* From where the stack pointer was at the note. */
    int64_t stack_offset;
    /* Each is NULL if it is no address of code or stack, or not known. */
    const struct stack_word *registers[RTS_ENTRY_REGISTERS];
};

static bool leave_frame(const struct note *note, const struct frame_rule *rule,
                        struct cursor *cursor)
{
    const struct stack_word *base =
        rule->base == FRAME_STACK_POINTER ? NULL : cursor->registers[rule->base];
    if (rule->base != FRAME_STACK_POINTER && (!base || base->kind != RTS_ENTRY_STACK))
        return false;
    int64_t inner = cursor->stack_offset;
    cursor->stack_offset = (base ? base->value : inner) + (int64_t)rule->offset;
    /* What lies below the stack pointer has been loaded again, in an epilogue. */
    for (int i = 0; i < RTS_ENTRY_REGISTERS; i++)
        if (rule->saved_at[i] == FRAME_UNDEFINED)
            cursor->registers[i] = NULL;
        else if (rule->saved_at[i] != FRAME_UNCHANGED &&
                 cursor->stack_offset + rule->saved_at[i] >= 0)
            cursor->registers[i] = word_at(note, cursor->stack_offset + rule->saved_at[i], false);
    return cursor->stack_offset >= inner;
}

/* Inside the call, or 0. A probe has swapped the address for its own, and keeps the real one. */
static uint32_t take_return(const struct unwinder *unwinder, const struct note *note,
                            struct cursor *cursor)
{
    const struct stack_word *link = g_steal_pointer(&cursor->registers[FRAME_LINK]);
    if (!link || link->kind != RTS_ENTRY_CODE)
        return 0;
    if (((unwinder->code_base + link->value) & ~1U) == unwinder->exit_probe)
        link = word_at(note, cursor->stack_offset, true);
    return link ? ((unwinder->code_base + link->value) & ~1U) - INSIDE_CALL : 0;
}

/* NO_ROUTINE unless it can leave by a jump to just one other. */
static uint32_t only_jump_of(const struct program *program, uint32_t index)
{
    const struct routine *routine = &program->routines[index];
    uint32_t target = NO_ROUTINE;
    for (uint32_t i = 0; i < routine->site_count; i++) {
        const struct site *site = &routine_sites(program, routine)[i];
        if (site->kind == SITE_TAIL && target != NO_ROUTINE && site->callee != target)
            return NO_ROUTINE;
        target = site->kind == SITE_TAIL ? site->callee : target;
    }
    return target;
}

/* A call names a function that may since have jumped on to `inner`. Those between are added only if
 * the code leaves no choice. */
static void add_jumpers(const struct program *program, uint32_t callee, uint32_t inner,
                        struct backtrace *backtrace)
{
    uint32_t chain[MAX_JUMPS];
    unsigned count = 0;
    for (; callee != inner && callee != NO_ROUTINE && count < MAX_JUMPS;
         callee = only_jump_of(program, callee))
        chain[count++] = callee;
    for (count = callee == inner ? count : MIN(count, 1); count-- > 0;)
        backtrace->frames[backtrace->count++] =
            (struct backtrace_frame){chain[count], program->routines[chain[count]].address};
}

void unwind(struct unwinder *unwinder, const struct note *note, struct backtrace *backtrace)
{
    struct cursor cursor = {0};
    for (int i = 0; i < RTS_ENTRY_REGISTERS; i++)
        cursor.registers[i] = word_at(note, (int64_t)4 * (i - RTS_ENTRY_REGISTERS), false);
    uint32_t address =
        image_origin_of(unwinder->program->image, (uint32_t)note->event.sample.pc & ~1U);
    const struct step *step = step_at(unwinder, address);
    backtrace->count = 0;
    backtrace->is_cut = true;
    backtrace->is_in_exception = false;
    while (step->routine != NO_ROUTINE && backtrace->count < MAX_BACKTRACE_FRAMES - MAX_JUMPS) {
        uint32_t routine = step->routine;
        backtrace->frames[backtrace->count++] = (struct backtrace_frame){routine, address};
        if (!step->is_handler && (!step->has_rule || !leave_frame(note, &step->rule, &cursor)))
            return;
        backtrace->is_in_exception =
            step->is_handler || step->rule.saved_at[FRAME_LINK] == FRAME_UNDEFINED;
        if (backtrace->is_in_exception ||
            cursor.stack_offset == (int64_t)note->event.sample.to_top) {
            backtrace->is_cut = false;
            return;
        }
        address = image_origin_of(unwinder->program->image, take_return(unwinder, note, &cursor));
        step = step_at(unwinder, address);
        if (!step->call)
            return;
        add_jumpers(unwinder->program, step->call->callee, routine, backtrace);
    }
}
