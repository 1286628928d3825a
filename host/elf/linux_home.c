/* A Linux file gets the agent with its stubs, in a new segment above all others. The agent's one
 * page of data lies just below that, at the end of the file's own zeros. */
#include "host/elf/rewrite.h"
#include "host/elf/unwind_table.h"
#include "protocol/process.h"

static int last_loaded(const struct image *image, GElf_Phdr *last)
{
    int found = -1;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD) {
            *last = segment;
            found = i;
        }
    }
    return found;
}

static bool find_room(const struct image *image, struct rewrite *rewrite, uint32_t *most_bytes,
                      GError **error)
{
    GElf_Phdr last = {0};
    last_loaded(image, &last);
    uint64_t end = last.p_vaddr + last.p_memsz;
    if (image_find_section(image, ".go.buildinfo"))
        return FAIL(error,
                    "%s is a Go program, whose runtime moves and reads its stacks; use "
                    "rtscope emulate, or a program from gcc or clang",
                    image->path);
    if (!(last.p_flags & PF_W) || end < last.p_vaddr || end > INT32_MAX / 4 * 3)
        return FAIL(error,
                    "%s does not end with writable data below 1.5 GiB, so its stubs would be out "
                    "of reach; link it in the usual layout",
                    image->path);
    rewrite->address = (uint32_t)(end + -end % RTS_PAGE_BYTES + RTS_PAGE_BYTES);
    *most_bytes = INT32_MAX - rewrite->address;
    g_byte_array_append(rewrite->stubs, linux_agent_start, (guint)linux_agent_bytes());
    return true;
}

static int find_segment(const struct output *output, uint32_t type)
{
    for (guint i = 0; i < output->segments->len; i++)
        if (output_segment(output, i)->p_type == type)
            return (int)i;
    return -1;
}

/* The table of segments cannot grow where it lies, and no loader needs the notes. */
static bool drop_a_note(struct output *output)
{
    int index = find_segment(output, PT_GNU_PROPERTY);
    index = index >= 0 ? index : find_segment(output, PT_NOTE);
    if (index >= 0)
        g_array_remove_index(output->segments, (guint)index);
    return index >= 0;
}

/* They may ask the processor to check return addresses and the targets of jumps. */
static void void_properties(struct output *output, const struct image *image)
{
    GElf_Shdr note;
    if (gelf_getshdr(image_find_section(image, ".note.gnu.property"), &note) &&
        note.sh_type == SHT_NOTE && note.sh_size >= sizeof(Elf64_Nhdr))
        memset(output->file->data + note.sh_offset + offsetof(Elf64_Nhdr, n_type), 0,
               sizeof(Elf64_Word));
}

static GElf_Phdr segment_of(uint32_t type, uint32_t flags, const GElf_Shdr *section)
{
    return (GElf_Phdr){type,
                       flags,
                       section->sh_offset,
                       section->sh_addr,
                       section->sh_addr,
                       section->sh_size,
                       section->sh_size,
                       section->sh_addralign};
}

static size_t add_segments(struct output *output, const struct rewrite *rewrite, uint32_t table_at)
{
    GElf_Shdr code = {
        .sh_type = SHT_PROGBITS,
        .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
        .sh_addr = rewrite->address,
        .sh_offset =
            output_append(output, rewrite->stubs->data, rewrite->stubs->len, RTS_PAGE_BYTES, 0),
        .sh_size = rewrite->stubs->len,
        .sh_addralign = RTS_PAGE_BYTES,
    };
    guint after = output->segments->len;
    while (output_segment(output, after - 1)->p_type != PT_LOAD)
        after--;
    GElf_Phdr *data = output_segment(output, after - 1);
    data->p_memsz = code.sh_addr - data->p_vaddr;
    output_add_shape(output, ".rts_state",
                     (GElf_Shdr){.sh_type = SHT_NOBITS,
                                 .sh_flags = SHF_ALLOC | SHF_WRITE,
                                 .sh_addr = code.sh_addr - RTS_PAGE_BYTES,
                                 .sh_offset = data->p_offset + data->p_filesz,
                                 .sh_size = RTS_PAGE_BYTES,
                                 .sh_addralign = 1});
    GElf_Phdr loaded = segment_of(PT_LOAD, PF_R | PF_X, &code);
    g_array_insert_val(output->segments, after, loaded);

    GElf_Shdr table = {.sh_type = SHT_PROGBITS,
                       .sh_flags = SHF_ALLOC,
                       .sh_addr = code.sh_addr + table_at,
                       .sh_offset = code.sh_offset + table_at,
                       .sh_size = code.sh_size - table_at,
                       .sh_addralign = sizeof(uint32_t)};
    GElf_Phdr for_unwinder = segment_of(PT_GNU_EH_FRAME, PF_R, &table);
    g_array_append_val(output->segments, for_unwinder);
    code.sh_size = table_at;
    size_t index = output_add_shape(output, STUBS_SECTION, code);
    output_add_shape(output, ".rts_unwind", table);
    return index;
}

/* The build id stays, as it leads debuggers to the file's debug information. */
static size_t add_stubs(struct output *output, const struct image *image, struct rewrite *rewrite,
                        const uint8_t identity[IDENTITY_BYTES], GError **error)
{
    memcpy(rewrite->stubs->data + STUBS_IDENTITY * sizeof(uint32_t), identity, IDENTITY_BYTES);
    void_properties(output, image);
    int old = find_segment(output, PT_GNU_EH_FRAME);
    GElf_Phdr old_table = old >= 0 ? *output_segment(output, (size_t)old) : (GElf_Phdr){0};
    if (old >= 0)
        g_array_remove_index(output->segments, (guint)old);
    if ((old < 0 && !drop_a_note(output)) || !drop_a_note(output))
        return FAIL(error,
                    "%s has no header to spare for the agent's segment; link it with "
                    "-Wl,--build-id,--eh-frame-hdr",
                    image->path);
    uint32_t table_at = add_unwind_table(rewrite, output->file, &old_table);
    if (table_at == 0)
        return FAIL(error, "%s has a damaged or unusual .eh_frame_hdr; link it again", image->path);
    return add_segments(output, rewrite, table_at);
}

const struct stub_home linux_home = {find_room, add_stubs};
