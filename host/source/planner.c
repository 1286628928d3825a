#include "host/source/planner.h"

#include "host/elf/members.h"
#include "host/elf/probes.h"
#include "host/elf/vectors.h"
#include "host/emulate/qemu.h"
#include "host/search.h"

enum {
    A32_VECTORS = 8,
};

/* A kernel is known by its record of a thread. */
static const struct kernel {
    const char *creator, *record, *name, *priority, *fault, *deferrer;
    bool idles_on_boot_stack;
} kernels[] = {
    {"reef_thread_start_with_stack", "reef_thread", "name", "base_priority", "reef_fault",
     "arch_leave_irq", true},
    {"vTaskStartScheduler", "tskTaskControlBlock", "pcTaskName", "uxPriority", "", "", false},
};

static const struct kernel *find_kernel(struct image *image, struct plan *plan)
{
    for (const struct kernel *kernel = kernels; kernel < kernels + G_N_ELEMENTS(kernels);
         kernel++) {
        const struct function_symbol *creator = image_function_named(image, kernel->creator);
        uint32_t unused;
        if (!creator)
            continue;
        plan->idles_on_boot_stack = kernel->idles_on_boot_stack;
        if (!image_find_member(image, creator->address, kernel->record, kernel->name,
                               &plan->name_offset, &plan->name_bytes) ||
            !image_find_member(image, creator->address, kernel->record, kernel->priority,
                               &plan->priority_offset, &unused))
            plan->name_bytes = 0;
        return kernel;
    }
    return NULL;
}

static void add_vector(GArray *vectors, uint32_t address, uint32_t number, const char *name)
{
    struct plan_vector vector = {address, number, ""};
    g_strlcpy(vector.name, name, sizeof vector.name);
    for (guint i = 0; i < vectors->len; i++)
        if (g_array_index(vectors, struct plan_vector, i).address == address)
            return;
    g_array_append_val(vectors, vector);
}

static bool find_handlers(const struct image *image, GArray *vectors)
{
    g_autoptr(GArray) handlers = image_handlers(image);
    for (uint32_t number = 0; number < handlers->len; number++) {
        uint32_t address = g_array_index(handlers, uint32_t, number);
        const struct function_symbol *handler = image_function_at(image, address);
        g_autofree char *name =
            handler ? readable_name(handler->symbol) : g_strdup_printf("exception %u", number);
        if (address)
            add_vector(vectors, address, number, name);
    }
    return handlers->len > 0;
}

/* Eight aligned words, nearly all of which jump. */
static void find_tables(const struct segment *segment, GArray *vectors)
{
    static const char *const names[A32_VECTORS] = {
        NULL, "undefined instruction", "svc", "prefetch abort", "data abort", NULL, "irq", "fiq"};
    const uint32_t table_bytes = A32_VECTORS * sizeof(uint32_t);
    for (uint64_t offset = -segment->address % table_bytes; offset + table_bytes <= segment->size;
         offset += table_bytes) {
        unsigned jumps = 0;
        for (unsigned i = 0; i < A32_VECTORS; i++) {
            uint32_t word = read_word(segment->bytes + offset + i * sizeof word);
            jumps += word >> 24 == 0xea || (word & 0xff7ff000) == 0xe51ff000;
        }
        for (unsigned i = 0; jumps >= A32_VECTORS - 2 && i < A32_VECTORS; i++)
            if (names[i])
                add_vector(vectors, (uint32_t)(segment->address + offset + i * sizeof(uint32_t)), i,
                           names[i]);
    }
}

static GArray *find_vectors(const struct image *image, const struct memory *memory,
                            struct plan *plan)
{
    GArray *vectors = g_array_new(false, false, sizeof(struct plan_vector));
    if (image->is_linux)
        return vectors;
    plan->is_microcontroller = find_handlers(image, vectors);
    const struct segment *segments = (const void *)memory->segments->data;
    for (guint i = 0; i < memory->segments->len; i++) {
        plan->code_base =
            segments[i].is_code ? MIN(plan->code_base, segments[i].address & ~1U) : plan->code_base;
    }
    for (guint i = 0; !plan->is_microcontroller && i < memory->segments->len; i++)
        if (segments[i].is_code)
            find_tables(&segments[i], vectors);
    g_array_sort(vectors, compare_addresses);
    return vectors;
}

static bool mark_role(const struct program *program, const char *option, const char *pattern,
                      enum function_role role, struct plan_function *functions, GError **error)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    g_autofree bool *matches = g_new0(bool, program->routine_count);
    if (pattern)
        g_ptr_array_add(patterns, (void *)pattern);
    if (!match_routines(program, patterns, option, matches, error))
        return false;
    for (uint32_t i = 0; i < program->routine_count; i++)
        functions[i].roles |= matches[i] ? role : 0;
    return true;
}

static bool plan_routines(const struct program *program, const struct wishes *wishes,
                          const struct kernel *kernel, struct plan_function *functions,
                          GError **error)
{
    g_autofree bool *wanted = g_new0(bool, program->routine_count);
    g_autofree bool *skipped = g_new0(bool, program->routine_count);
    if (!match_routines(program, wishes->choice.only, "--only", wanted, error))
        return false;
    match_routines(program, wishes->choice.skip, NULL, skipped, NULL);
    for (uint32_t i = 0; i < program->routine_count; i++) {
        const struct routine *routine = &program->routines[i];
        g_autofree char *name = readable_name(routine->symbol->symbol);
        bool is_chosen = (wanted[i] || wishes->choice.only->len == 0) && !skipped[i] &&
                         !routine->is_veneer && !routine->is_cold;
        functions[i] = (struct plan_function){
            routine->address, routine->end,
            (is_chosen ? IS_CHOSEN : 0) | (routine->may_switch_stacks ? MAY_SWITCH_STACKS : 0) |
                (routine->is_veneer ? IS_GLUE : 0) |
                (routine->symbol->kind == IMPORT_POINTER ? IS_POINTER : 0) |
                (routine->symbol->kind == IMPORT_ENTRY ? IS_IMPORT : 0) |
                (strcmp(name, "main") == 0 ? IS_MAIN : 0) |
                (kernel && strcmp(name, kernel->fault) == 0 ? REPORTS_FAULT : 0) |
                (kernel && strcmp(name, kernel->deferrer) == 0 ? DEFERS_RETURN : 0),
            ""};
        g_strlcpy(functions[i].name, name, sizeof functions[i].name);
    }
    return mark_role(program, "--start", wishes->start, STARTS_RUN, functions, error) &&
           mark_role(program, "--stop", wishes->stop, STOPS_RUN, functions, error);
}

static void append_mappings(GByteArray *bytes, const struct memory *memory, struct plan *plan)
{
    for (guint i = 0; i < memory->mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(memory->mappings, struct mapping, i);
        if (mapping->kind == 'd')
            continue;
        g_byte_array_append(
            bytes, (const void *)&(struct plan_mapping){mapping->address, mapping->kind == 't'},
            sizeof(struct plan_mapping));
        plan->mapping_count++;
    }
}

/* Its code is what QEMU takes it to be: the executable segments. */
static void plan_process(const struct image *image, struct plan *plan)
{
    GElf_Phdr segment;
    uint64_t end = 0;
    for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X) {
            plan->code_base = end ? plan->code_base : (uint32_t)segment.p_vaddr;
            end = segment.p_vaddr + segment.p_memsz;
        }
    }
    g_autofree char *name = g_path_get_basename(image->path);
    g_strlcpy(plan->program_name, name, sizeof plan->program_name);
    plan->code_bytes = (uint32_t)(end - plan->code_base);
    plan->is_process = true;
}

GByteArray *plan_tracing(struct image *image, const struct wishes *wishes, GError **error)
{
    g_autoptr(Program) program = program_read_even_if_stripped(image);
    GElf_Ehdr header;
    gelf_getehdr(image->elf, &header);
    struct plan plan = wishes->settings;
    plan.function_count = program->routine_count;
    plan.output = QEMU_TRACE_DESCRIPTOR;
    plan.entry = plan.code_base = image_code_address(image, header.e_entry);
    if (image->is_linux)
        plan_process(image, &plan);
    plan.are_unnamed_chosen = wishes->choice.only->len == 0;
    plan.has_start = wishes->start;
    g_autoptr(GByteArray) bytes = g_byte_array_set_size(
        g_byte_array_new(),
        (guint)(sizeof plan + plan.function_count * sizeof(struct plan_function)));
    if (!plan_routines(program, wishes, image->is_linux ? NULL : find_kernel(image, &plan),
                       (struct plan_function *)plan_functions(bytes), error))
        return NULL;
    append_mappings(bytes, program->memory, &plan);
    g_autoptr(GArray) vectors = find_vectors(image, program->memory, &plan);
    plan.vector_count = vectors->len;
    g_byte_array_append(bytes, (const void *)vectors->data,
                        vectors->len * (guint)sizeof(struct plan_vector));
    memcpy(bytes->data, &plan, sizeof plan);
    return g_steal_pointer(&bytes);
}
