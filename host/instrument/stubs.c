#include "host/instrument/stubs.h"

#include "host/elf/probes.h"
#include "host/elf/rewrite.h"
#include "host/instrument/flow.h"
#include "protocol/process.h"

struct stub_writer {
    struct program *program;
    struct rewrite *rewrite;
    struct probe_pair probes;
    uint32_t code_start;
    struct assembly assembly;
    GArray *displaced;
    /* Of uint32_t: where each displaced instruction is now. */
    GArray *moved_to;
};

bool *find_probed_routines(const struct program *program)
{
    bool *is_probed = g_new0(bool, program->routine_count);
    const struct function_symbol *hook =
        image_function_named(program->image, "__cyg_profile_func_enter");
    for (uint32_t i = 0; hook && i < program->routine_count; i++) {
        const struct routine *routine = &program->routines[i];
        for (uint32_t k = 0; k < routine->site_count; k++) {
            const struct site *site = &routine_sites(program, routine)[k];
            is_probed[i] |= site->kind == SITE_CALL && site->is_to_entry &&
                            program->routines[site->callee].address == hook->address;
        }
    }
    for (size_t i = 0; i < image_probe_count(program->image); i++) {
        uint32_t index = program_routine_at(program, image_probe(program->image, i).address);
        if (index != NO_ROUTINE)
            is_probed[index] = true;
    }
    return is_probed;
}

bool check_instrumentable(const struct program *program, GError **error)
{
    const struct image *image = program->image;
    g_autofree bool *is_probed = find_probed_routines(program);
    if (image_find_section(image, PROBES_SECTION) ||
        memchr(is_probed, true, program->routine_count))
        return FAIL(error, "%s already has probes; %s", image->path,
                    image->is_linux ? "pass the file from before it got them"
                                    : "build it with PROBES=none");
    g_auto(Rewrite) rewrite;
    rewrite_init(&rewrite);
    return image_stub_home(image)->find_room(image, &rewrite, &(uint32_t){0}, error);
}

/* A firmware's agent makes a function's number from its word as from an address. */
static uint32_t word_for(const struct stub_writer *writer, const struct routine *routine,
                         const struct verdict *verdict)
{
    uint32_t number = writer->rewrite->probes->len;
    if (!writer->program->image->is_linux)
        return (writer->code_start + (number << RTS_CODE_SHIFT)) | 1;
    return number << RTS_STUB_INDEX_SHIFT | verdict->stub_flags |
           (verdict->reason ? 0 : RTS_STUB_RECORDS) |
           (routine->symbol->kind == OWN_CODE ? 0 : RTS_STUB_IS_IMPORT);
}

static void start_stub(struct stub_writer *writer, const struct isa *isa, uint32_t word)
{
    struct assembly *out = &writer->assembly;
    g_byte_array_set_size(out->code, 0);
    g_byte_array_set_size(out->pool, 0);
    out->address = writer->rewrite->address + writer->rewrite->stubs->len;
    out->is_out_of_reach = false;
    isa->put_probe(out, word, writer->probes);
}

/* Whether the code leaves only through its last instruction, and not to come back. */
static bool has_one_way_out(const GArray *displaced)
{
    const struct instruction *all = (const void *)displaced->data;
    for (guint i = 0; i < displaced->len; i++)
        if (all[i].flow != FLOW_ON &&
            !(all[i].flow == FLOW_JUMP &&
              instruction_index(displaced, instruction_target(&all[i])) >= 0))
            return !instruction_goes_on(&all[i]);
    return false;
}

static void assemble(struct stub_writer *writer, const struct routine *routine, uint32_t word)
{
    struct assembly *out = &writer->assembly;
    const struct isa *isa = g_array_index(writer->displaced, struct instruction, 0).isa;
    uint32_t *moved_to = (void *)writer->moved_to->data;
    start_stub(writer, isa, word);
    /* In place of the jump back, so that every stub costs what the agent has measured. */
    if (has_one_way_out(writer->displaced))
        isa->put_nop(out);

    bool goes_on = true;
    for (guint i = 0; i < writer->displaced->len; i++) {
        struct instruction instruction = g_array_index(writer->displaced, struct instruction, i);
        int inside = instruction.flow == FLOW_JUMP
                         ? instruction_index(writer->displaced, instruction_target(&instruction))
                         : -1;
        if (inside >= 0)
            instruction.target = moved_to[inside] | isa->pointer_bit;
        moved_to[i] = assembly_here(out);
        goes_on = instruction_goes_on(&instruction) && instruction.address < routine->end;
        if (i + 1 == writer->displaced->len && instruction_is_call(&instruction) &&
            !(instruction.traits & IS_CONDITIONAL)) {
            isa->put_call_in_place(out, &instruction);
            goes_on = false;
        } else {
            isa->put_moved(out, &instruction,
                           memory_bytes(writer->program->memory, instruction.target,
                                        instruction.literal_bytes));
        }
    }
    if (goes_on)
        isa->put_jump(out, routine->displaced_end | isa->pointer_bit);
    /* A load that comes last still has its constant ahead of the program counter. */
    if (!goes_on && out->pool->len > sizeof(uint32_t))
        isa->put_nop(out);
    while (out->code->len % sizeof(uint32_t) != 0)
        isa->put_nop(out);
}

static void add_label(struct stub_writer *writer, uint32_t address, char *name)
{
    g_array_append_val(writer->rewrite->labels, ((struct label){name, address}));
}

static void note_moved_loop(struct stub_writer *writer)
{
    const uint32_t *moved_to = (const void *)writer->moved_to->data;
    for (guint i = 0, count = writer->displaced->len; i < count; i++) {
        struct moved_instruction moved = {
            moved_to[i], i + 1 < count ? moved_to[i + 1] : writer->assembly.pool_address,
            g_array_index(writer->displaced, struct instruction, i).address};
        g_array_append_val(writer->rewrite->moved, moved);
    }
}

static void keep_stub(struct stub_writer *writer, const struct routine *routine,
                      const struct verdict *verdict, const struct isa *isa)
{
    const struct assembly *out = &writer->assembly;
    struct rewrite *rewrite = writer->rewrite;
    if (!verdict->reason)
        g_array_append_val(rewrite->probes, ((struct probe){routine->address, out->pool_address}));
    add_label(writer, out->address, g_strconcat(routine->symbol->symbol, ".stub", NULL));
    if (writer->program->image->is_linux) {
        g_array_append_val(rewrite->sites, out->site);
    } else {
        add_label(writer, out->address, g_strdup_printf("$%c", isa->kind));
        add_label(writer, out->pool_address, g_strdup("$d"));
    }
    g_byte_array_append(rewrite->stubs, out->code->data, out->code->len);
    g_byte_array_append(rewrite->stubs, out->pool->data, out->pool->len);
}

static struct patch add_patch(struct stub_writer *writer, const struct assembly *branch)
{
    struct patch patch = {branch->address, (uint8_t)branch->code->len, {0}};
    memcpy(patch.bytes, branch->code->data, patch.size);
    g_array_append_val(writer->rewrite->patches, patch);
    return patch;
}

static bool add_stub(struct stub_writer *writer, const struct routine *routine,
                     const struct verdict *verdict)
{
    struct assembly *out = &writer->assembly;
    program_decode(writer->program, routine->address, routine->displaced_end, writer->displaced);
    const struct isa *isa = g_array_index(writer->displaced, struct instruction, 0).isa;
    uint32_t start = writer->rewrite->address + writer->rewrite->stubs->len;
    g_array_set_size(writer->moved_to, writer->displaced->len);
    for (guint i = 0; i < writer->moved_to->len; i++)
        g_array_index(writer->moved_to, uint32_t, i) = start;

    /* The first pass finds where the instructions and the constants go. */
    out->pool_address = start;
    assemble(writer, routine, word_for(writer, routine, verdict));
    out->pool_address = assembly_here(out);
    assemble(writer, routine, word_for(writer, routine, verdict));

    g_autoptr(GByteArray) branch = g_byte_array_new();
    struct assembly entry = {.code = branch, .address = routine->address};
    isa->put_jump(&entry, start | isa->pointer_bit);
    if (out->is_out_of_reach || entry.is_out_of_reach || out->pool_address != assembly_here(out))
        return false;
    add_patch(writer, &entry);
    if (routine->has_moved_loop)
        note_moved_loop(writer);
    keep_stub(writer, routine, verdict, isa);
    return true;
}

static bool needs_stub(const struct routine *routine, const struct verdict *verdict)
{
    return !verdict->reason || (verdict->stub_flags && !routine->hazard);
}

/* Code built with -fno-plt calls through a pointer, which has no entry to patch: each call is. That
 * comes first, and in memory too, as such a call may be among a function's first instructions. */
static void add_pointer_stubs(struct stub_writer *writer, const struct verdict *verdicts)
{
    struct program *program = writer->program;
    g_autofree uint32_t *stubs = g_new0(uint32_t, program->routine_count);
    g_autoptr(GByteArray) branch = g_byte_array_new();
    for (guint i = 0; i < program->sites->len; i++) {
        const struct site *site = &g_array_index(program->sites, struct site, i);
        const struct routine *callee =
            site->is_through_pointer ? &program->routines[site->callee] : NULL;
        if (!callee || !needs_stub(callee, &verdicts[site->callee]) ||
            program_is_kernel(program, program_routine_at(program, site->address)))
            continue;
        if (!stubs[site->callee]) {
            start_stub(writer, &x86_64_isa, word_for(writer, callee, &verdicts[site->callee]));
            x86_64_put_jump_through(&writer->assembly, callee->address);
            stubs[site->callee] = writer->assembly.address;
            keep_stub(writer, callee, &verdicts[site->callee], &x86_64_isa);
        }
        struct assembly direct = {.code = g_byte_array_set_size(branch, 0),
                                  .address = site->address};
        x86_64_put_direct(&direct, site->kind == SITE_CALL, stubs[site->callee]);
        struct patch patch = add_patch(writer, &direct);
        memory_patch(program->memory, &patch);
    }
}

/* It is loaded at another address than it runs at. */
static bool is_in_ram(const struct program *program, const struct routine *routine)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(program->image->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && routine->address - segment.p_vaddr < segment.p_memsz)
            return segment.p_paddr != segment.p_vaddr;
    return false;
}

static uint32_t header_word(const struct rewrite *rewrite, enum stubs_header word)
{
    return read_word(rewrite->stubs->data + word * sizeof(uint32_t));
}

bool write_probed_image(struct program *program, struct verdict *verdicts, const char *path,
                        GError **error)
{
    const struct image *image = program->image;
    g_auto(Rewrite) rewrite;
    uint32_t room;
    rewrite_init(&rewrite);
    if (!image_stub_home(image)->find_room(image, &rewrite, &room, error))
        return false;
    g_autoptr(GArray) displaced = g_array_new(false, false, sizeof(struct instruction));
    g_autoptr(GArray) moved_to = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GByteArray) code = g_byte_array_new();
    g_autoptr(GByteArray) pool = g_byte_array_new();
    struct stub_writer writer = {
        .program = program,
        .rewrite = &rewrite,
        .probes.entry = header_word(&rewrite, STUBS_ENTRY_PROBE),
        .code_start = header_word(&rewrite, STUBS_CODE_START),
        .assembly = {code, pool},
        .displaced = displaced,
        .moved_to = moved_to,
    };
    if (image->is_linux)
        writer.probes =
            (struct probe_pair){rewrite.address + writer.probes.entry,
                                rewrite.address + header_word(&rewrite, STUBS_EXIT_PROBE)};

    add_pointer_stubs(&writer, verdicts);
    for (uint32_t i = 0; i < program->routine_count; i++) {
        const struct routine *routine = &program->routines[i];
        if (routine->symbol->kind != IMPORT_POINTER && needs_stub(routine, &verdicts[i]) &&
            !add_stub(&writer, routine, &verdicts[i]))
            verdicts[i].reason = is_in_ram(program, routine)
                                     ? "it runs from RAM, where a branch cannot reach the stubs"
                                     : "the stubs are too far away for a branch";
    }
    if (rewrite.stubs->len > room)
        return FAIL(
            error,
            "%s has no room for stubs: they need %u bytes and there are %u; choose fewer with "
            "--only or --skip, or raise rts_stubs_bytes in the linker script",
            image->path, rewrite.stubs->len, room);
    return image_rewrite(image, program->memory, &rewrite, path, error);
}
