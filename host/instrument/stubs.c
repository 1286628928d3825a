#include "host/instrument/stubs.h"

#include "host/elf/probes.h"
#include "host/elf/rewrite.h"
#include "host/instrument/flow.h"

enum {
    /* The agent makes a function's number from its word as from an address. */
    WORD_STEP = 8,
};

struct stub_writer {
    const struct program *program;
    struct rewrite rewrite;
    uint32_t address, entry_probe, code_start;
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
    if (!image_check_agent(image, error))
        return false;
    g_autofree bool *is_probed = find_probed_routines(program);
    if (image_stubs_header(image, STUBS_PROBE_COUNT) > 0 ||
        memchr(is_probed, true, program->routine_count))
        return FAIL(error, "%s already has probes; build it with PROBES=none", image->path);
    uint32_t address;
    uint32_t room;
    return image_stub_room(image, &address, &room) ||
           FAIL(error,
                "%s has no room for stubs; build the agent with RTS_WITH_ELF_PROBES, and "
                "reserve " STUBS_SECTION
                " in the linker script up to rts_stubs_end (docs/instrument.md)",
                image->path);
}

/* Whether the code leaves only through its last instruction, and not to come back. */
static bool has_one_way_out(const GArray *displaced)
{
    const struct instruction *all = (const void *)displaced->data;
    for (guint i = 0; i < displaced->len; i++)
        if (all[i].flow != FLOW_ON &&
            !(all[i].flow == FLOW_JUMP && instruction_index(displaced, all[i].target & ~1U) >= 0))
            return !instruction_goes_on(&all[i]);
    return false;
}

static void assemble(struct stub_writer *writer, const struct routine *routine)
{
    struct assembly *out = &writer->assembly;
    const struct isa *isa = g_array_index(writer->displaced, struct instruction, 0).isa;
    uint32_t *moved_to = (void *)writer->moved_to->data;
    g_byte_array_set_size(out->code, 0);
    g_byte_array_set_size(out->pool, 0);
    out->is_out_of_reach = false;
    isa->put_probe(out, (writer->code_start + writer->rewrite.patches->len * WORD_STEP) | 1,
                   writer->entry_probe);
    /* In place of the jump back, so that every stub costs what the agent has measured. */
    if (has_one_way_out(writer->displaced))
        isa->put_nop(out);

    bool goes_on = true;
    for (guint i = 0; i < writer->displaced->len; i++) {
        struct instruction instruction = g_array_index(writer->displaced, struct instruction, i);
        int inside = instruction.flow == FLOW_JUMP
                         ? instruction_index(writer->displaced, instruction.target & ~1U)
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

static void add_mapping(struct stub_writer *writer, uint32_t address, char kind)
{
    g_array_append_val(writer->rewrite.mappings, ((struct mapping){address, kind}));
}

static void note_moved_loop(struct stub_writer *writer)
{
    const uint32_t *moved_to = (const void *)writer->moved_to->data;
    for (guint i = 0, count = writer->displaced->len; i < count; i++) {
        struct moved_instruction moved = {
            moved_to[i], i + 1 < count ? moved_to[i + 1] : writer->assembly.pool_address,
            g_array_index(writer->displaced, struct instruction, i).address};
        g_array_append_val(writer->rewrite.moved, moved);
    }
}

static bool add_stub(struct stub_writer *writer, const struct routine *routine)
{
    struct assembly *out = &writer->assembly;
    program_decode(writer->program, routine->address, routine->displaced_end, writer->displaced);
    const struct isa *isa = g_array_index(writer->displaced, struct instruction, 0).isa;
    uint32_t start = writer->address + writer->rewrite.stubs->len;
    g_array_set_size(writer->moved_to, writer->displaced->len);
    for (guint i = 0; i < writer->moved_to->len; i++)
        g_array_index(writer->moved_to, uint32_t, i) = start;

    /* The first pass finds where the instructions and the constants go. */
    out->address = out->pool_address = start;
    assemble(writer, routine);
    out->pool_address = assembly_here(out);
    assemble(writer, routine);

    g_autoptr(GByteArray) branch = g_byte_array_new();
    struct assembly entry = {.code = branch, .address = routine->address};
    isa->put_jump(&entry, start | isa->pointer_bit);
    if (out->is_out_of_reach || entry.is_out_of_reach || out->pool_address != assembly_here(out))
        return false;
    struct patch patch = {routine->address, {0}, routine->symbol->symbol, start, out->pool_address};
    memcpy(patch.bytes, branch->data, sizeof patch.bytes);
    g_array_append_val(writer->rewrite.patches, patch);
    if (routine->has_moved_loop)
        note_moved_loop(writer);
    add_mapping(writer, start, isa->mapping_symbol[1]);
    add_mapping(writer, out->pool_address, 'd');
    g_byte_array_append(writer->rewrite.stubs, out->code->data, out->code->len);
    g_byte_array_append(writer->rewrite.stubs, out->pool->data, out->pool->len);
    return true;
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

bool write_probed_image(const struct program *program, struct verdict *verdicts, const char *path,
                        GError **error)
{
    const struct image *image = program->image;
    g_autoptr(GArray) patches = g_array_new(false, false, sizeof(struct patch));
    g_autoptr(GArray) mappings = g_array_new(false, false, sizeof(struct mapping));
    g_autoptr(GArray) displaced = g_array_new(false, false, sizeof(struct instruction));
    g_autoptr(GArray) moved_to = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) moved = g_array_new(false, false, sizeof(struct moved_instruction));
    g_autoptr(GByteArray) stubs = g_byte_array_new();
    g_autoptr(GByteArray) code = g_byte_array_new();
    g_autoptr(GByteArray) pool = g_byte_array_new();
    struct stub_writer writer = {
        .program = program,
        .rewrite = {patches, stubs, mappings, moved},
        .entry_probe = image_stubs_header(image, STUBS_ENTRY_PROBE),
        .code_start = image_stubs_header(image, STUBS_CODE_START),
        .assembly = {code, pool},
        .displaced = displaced,
        .moved_to = moved_to,
    };
    uint32_t room = 0;
    size_t header_bytes;
    const uint8_t *header = image_section(image, STUBS_SECTION, &header_bytes);
    g_byte_array_append(stubs, header, STUBS_HEADER_BYTES);
    image_stub_room(image, &writer.address, &room);

    for (uint32_t i = 0; i < program->routine_count; i++)
        if (!verdicts[i].reason && !add_stub(&writer, &program->routines[i]))
            verdicts[i].reason = is_in_ram(program, &program->routines[i])
                                     ? "it runs from RAM, where a branch cannot reach the stubs"
                                     : "the stubs are too far away for a branch";
    if (stubs->len > room)
        return FAIL(
            error,
            "%s has no room for stubs: they need %u bytes and there are %u; choose fewer with "
            "--only or --skip, or raise rts_stubs_bytes in the linker script",
            image->path, stubs->len, room);
    uint32_t count = GUINT32_TO_LE(patches->len);
    memcpy(stubs->data + STUBS_PROBE_COUNT * sizeof count, &count, sizeof count);
    return image_rewrite(image, program->memory, &writer.rewrite, path, error);
}
