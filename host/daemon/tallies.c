#include "host/daemon/tallies.h"

#include "host/daemon/code.h"
#include "host/elf/sources.h"
#include "host/isa/disassembly.h"
#include "host/search.h"
#include "host/source/planner.h"
#include "host/store/executions.h"
#include "host/store/results.h"

struct executed {
    uint32_t address, function;
    uint64_t bytes[2];
    const struct isa *isa;
    int64_t executions;
};

struct tallies {
    struct recording *recording;
    struct store *store;
    /* Of struct executed. */
    GArray *executed;
    /* NULL until a cache line needs them. */
    GArray *variables;
};

struct tallies *tallies_new(struct recording *recording)
{
    struct tallies *tallies = g_new(struct tallies, 1);
    *tallies = (struct tallies){recording, recording->plan->store,
                                g_array_new(false, false, sizeof(struct executed)), NULL};
    return tallies;
}

void tallies_free(struct tallies *tallies)
{
    g_array_unref(tallies->executed);
    g_clear_pointer(&tallies->variables, g_array_unref);
    g_free(tallies);
}

static void add_shared_line(struct tallies *tallies, const struct event *event)
{
    tallies->variables = tallies->variables
                             ? tallies->variables
                             : image_symbols_of_type(tallies->recording->plan->image, STT_OBJECT);
    g_autoptr(GString) cores = g_string_new(NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned bit = 0; bit < 64; bit++) {
        if (event->line_sum.cores >> bit & 1)
            g_string_append_printf(cores, "%s%u", cores->len ? " " : "", bit);
        uint32_t address = (uint32_t)event->line_sum.address + 4 * bit;
        const struct function_symbol *variable =
            event->line_sum.words >> bit & 1 ? symbol_at(tallies->variables, address) : NULL;
        g_autofree char *name = variable ? readable_name(variable->symbol) : NULL;
        if (variable)
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", name);
        if (variable && variable->size > sizeof address)
            g_string_append_printf(names, "+%u", (uint32_t)(address - variable->address));
    }
    store_add_shared_line(tallies->store, &tallies->recording->run,
                          (uint32_t)event->line_sum.address, (int64_t)event->line_sum.invalidations,
                          cores->str, names->len ? names->str : NULL);
}

void tallies_add(struct tallies *tallies, struct frame frame)
{
    for (struct event event; frame_next_notice(&frame, &event);) {
        if (event.type == RTS_COUNT_SUM) {
            struct scope scope = {event.count_sum.is_irq ? CONTEXT_OF_IRQ(event.count_sum.context)
                                                         : (uint32_t)event.count_sum.context,
                                  (uint32_t)event.count_sum.core, .key = 0};
            store_add_count(tallies->store, &tallies->recording->run,
                            (uint32_t)event.count_sum.function, &scope,
                            (unsigned)event.count_sum.counter, (int64_t)event.count_sum.count);
        } else if (event.type == RTS_INSTRUCTION_SUM) {
            uint64_t set = event.instruction_sum.set;
            struct executed executed = {(uint32_t)event.instruction_sum.address,
                                        (uint32_t)event.instruction_sum.function,
                                        {GUINT64_TO_LE(event.instruction_sum.bytes),
                                         GUINT64_TO_LE(event.instruction_sum.more_bytes)},
                                        set > 1 ? &x86_64_isa
                                        : set   ? &thumb_isa
                                                : &a32_isa,
                                        (int64_t)event.instruction_sum.executions};
            g_array_append_val(tallies->executed, executed);
        } else if (event.type == RTS_THREAD_SUM) {
            store_add_thread_executions(
                tallies->store, &tallies->recording->run, (uint32_t)event.thread_sum.thread,
                (uint32_t)event.thread_sum.address, (int64_t)event.thread_sum.executions);
        } else if (event.type == RTS_LINE_SUM) {
            add_shared_line(tallies, &event);
        }
    }
}

static struct instruction decode(const struct executed *executed)
{
    struct instruction instruction = {
        .isa = executed->isa, .address = executed->address, .size = 4};
    instruction.isa->decode((const uint8_t *)executed->bytes, sizeof executed->bytes,
                            executed->address, &(unsigned){0}, &instruction);
    return instruction;
}

static GHashTable *find_branch_targets(const GArray *all)
{
    GHashTable *targets = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < all->len; i++) {
        struct instruction instruction = decode(&g_array_index(all, struct executed, i));
        if (instruction.flow == FLOW_JUMP || instruction.flow == FLOW_CALL)
            g_hash_table_add(targets, GUINT_TO_POINTER(instruction_target(&instruction)));
    }
    return targets;
}

/* The target of a jump by pointer shows only in its count. */
static void store_instructions(struct tallies *tallies, struct code *code)
{
    const struct run *run = &tallies->recording->run;
    const struct executed *all = (const void *)tallies->executed->data;
    g_autoptr(GHashTable) targets = find_branch_targets(tallies->executed);
    g_autoptr(Disassembler) disassembler = disassembler_new();
    struct instruction earlier = {.flow = FLOW_TRAP};
    uint32_t block = 0;
    for (guint i = 0; i < tallies->executed->len; i++) {
        struct instruction instruction = decode(&all[i]);
        if (earlier.flow != FLOW_ON || earlier.address + earlier.size != all[i].address ||
            all[i - 1].function != all[i].function || all[i - 1].executions != all[i].executions ||
            g_hash_table_contains(targets, GUINT_TO_POINTER(all[i].address)))
            block = all[i].address;
        earlier = instruction;
        uint32_t index = program_routine_at(code->program, all[i].function);
        int64_t routine = index != NO_ROUTINE ? code_list(code, index)
                                              : code_store_address(code, all[i].function);
        const char *mnemonic;
        g_autofree char *text =
            disassemble_one(disassembler, &instruction, (const uint8_t *)all[i].bytes, &mnemonic);
        if (program_routine_at(code->program, all[i].address) == NO_ROUTINE)
            store_add_instruction(tallies->store, run, routine, all[i].address, text, NULL, 0);
        store_add_executions(tallies->store, run, routine, all[i].address, block, mnemonic,
                             all[i].executions);
    }
}

/* Also of the chosen functions that never ran. */
static void store_lines(struct tallies *tallies, struct code *code, uint32_t index)
{
    const struct routine *routine = &code->program->routines[index];
    g_autoptr(GArray) lines =
        image_lines_between(code->program->image, routine->address, routine->end);
    code_store(code, index);
    for (guint i = 0; i < lines->len; i++) {
        const struct source_row *row = &g_array_index(lines, struct source_row, i);
        const struct executed *executed =
            tallies->executed->len == 0
                ? NULL
                : bsearch(&(struct executed){.address = row->address}, tallies->executed->data,
                          tallies->executed->len, sizeof *executed, compare_addresses);
        store_add_line(tallies->store, &tallies->recording->run, row->place.file, row->place.line,
                       executed ? executed->executions : 0);
    }
}

void tallies_finish(struct tallies *tallies)
{
    const struct recording_plan *plan = tallies->recording->plan;
    struct code *code = plan->tracing && tallies->executed->len > 0
                            ? code_new(tallies->store, &tallies->recording->run, plan->image)
                            : NULL;
    if (!code)
        return;
    g_array_sort(tallies->executed, compare_addresses);
    store_instructions(tallies, code);
    for (uint32_t i = 0; i < code->program->routine_count; i++)
        if (plan_functions(plan->tracing)[i].roles & IS_CHOSEN)
            store_lines(tallies, code, i);
    code_free(code);
}
