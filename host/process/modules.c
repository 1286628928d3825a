#include "host/process/modules.h"

#include <fcntl.h>
#include <unistd.h>

#include "host/decode/frame_writer.h"
#include "host/elf/probes.h"

struct module {
    const struct image *image;
    uint32_t first_function;
};

struct modules {
    struct shared *shared;
    GByteArray *frames;
    /* Of struct module: the program, and then the libraries, whose images are its own. */
    GArray *loaded;
    uint32_t next_function;
};

static bool has_linked_agent(const struct image *image)
{
    return image_function_named(image, "rts_own_thread");
}

/* Far quicker than opening it as an image. */
static bool file_has_probes(const char *path)
{
    int file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    bool has_probes = elf_section_named(elf, PROBES_SECTION);
    elf_end(elf);
    if (file >= 0)
        close(file);
    return has_probes;
}

/* Its loader lists them, as for ldd. */
static bool has_probed_library(const struct image *program)
{
    size_t size;
    const char *bytes = image_section(program, ".interp", &size);
    g_autofree char *loader = g_strndup(bytes, size);
    g_autofree char *path = realpath(program->path, NULL);
    g_autofree char *list = NULL;
    if (!loader || !path ||
        !g_spawn_sync(NULL, (char *[]){loader, "--list", path, NULL}, NULL,
                      G_SPAWN_STDIN_FROM_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &list,
                      NULL, NULL, NULL))
        return false;
    g_autoptr(GRegex) line =
        g_regex_new("^\\t(?:.* => )?(.*) \\(0x", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(line, list, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *library = g_match_info_fetch(match, 1);
        if (file_has_probes(library))
            return true;
    }
    return false;
}

bool modules_check_agent(const struct image *program, GError **error)
{
    return image_find_section(program, PROBES_SECTION) || has_linked_agent(program) ||
           has_probed_library(program) ||
           FAIL(error,
                "%s has no rtscope agent, and nor has a library that it starts with; make a copy "
                "with probes by rtscope instrument %s -o OUT",
                program->path, program->path);
}

uint32_t modules_code_base(const struct image *program)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(program->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            return (uint32_t)(segment.p_vaddr - segment.p_offset);
    return 0;
}

struct modules *modules_new(struct shared *shared, const struct image *program, GByteArray *frames)
{
    struct modules *modules = g_new(struct modules, 1);
    *modules = (struct modules){shared, frames, g_array_new(false, false, sizeof(struct module)),
                                (uint32_t)image_probe_count(program)};
    g_array_append_val(modules->loaded, ((struct module){program, 0}));
    if (modules->next_function == 0 && has_linked_agent(program)) {
        const struct function_symbol *last =
            &g_array_index(program->functions, struct function_symbol, program->functions->len - 1);
        modules->next_function =
            (uint32_t)((last->address + last->size - modules_code_base(program)) >>
                       RTS_CODE_SHIFT) +
            1;
    }
    return modules;
}

void modules_free(struct modules *modules)
{
    for (guint i = 1; i < modules->loaded->len; i++)
        image_close((struct image *)g_array_index(modules->loaded, struct module, i).image);
    g_array_unref(modules->loaded);
    g_free(modules);
}

static void announce(struct modules *modules, const struct module *library, uint64_t base)
{
    g_autofree char *text = g_strconcat(library->image->build_id, library->image->path, NULL);
    for (size_t at = 0, length = strlen(text); at < length; at += RTS_MAX_TEXT_BYTES) {
        uint8_t frame[2 * RTS_MAX_RECORD_BYTES];
        uint8_t *out = rts_put_header(frame, RTS_FRAME_CATALOG, 0, &(struct rts_position){0});
        const uint32_t fields[RTS_LIBRARY_FIELDS] = {library->first_function, (uint32_t)base,
                                                     (uint32_t)(base >> 32),
                                                     at + RTS_MAX_TEXT_BYTES >= length};
        frame_append(modules->frames, frame,
                     rts_put_typed(rts_put_head(out, RTS_TAG_TYPED, 0), RTS_LIBRARY, fields,
                                   RTS_LIBRARY_FIELDS, (const uint8_t *)text + at,
                                   (unsigned)MIN(length - at, RTS_MAX_TEXT_BYTES)));
    }
}

/* Its first function's number, or -1 if it has no probes or there are too many. */
static int64_t find_module(struct modules *modules, const char *path, uint64_t base)
{
    const struct module *all = (const void *)modules->loaded->data;
    for (guint i = 1; i < modules->loaded->len; i++)
        if (strcmp(all[i].image->path, path) == 0)
            return all[i].first_function;
    struct image *image = file_has_probes(path) ? image_open_even_if_stripped(path, NULL) : NULL;
    if (!image)
        return -1;
    if (!image->build_id ||
        modules->next_function + image_probe_count(image) >= RTS_MAX_PROCESS_FUNCTIONS) {
        image_close(image);
        return -1;
    }
    struct module library = {image, modules->next_function};
    modules->next_function += (uint32_t)image_probe_count(image);
    g_array_append_val(modules->loaded, library);
    announce(modules, &library, base);
    return library.first_function;
}

static void add_exports(const struct image *image, GHashTable *names)
{
    g_autoptr(GHashTable) probed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < image_probe_count(image); i++)
        g_hash_table_add(probed, GUINT_TO_POINTER(image_probe(image, i).address));
    Elf_Scn *table = elf_section_of_type(image->elf, SHT_DYNSYM);
    Elf_Data *data = elf_getdata(table, NULL);
    GElf_Shdr shape = {0};
    GElf_Sym symbol;
    gelf_getshdr(table, &shape);
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        char *name = elf_strptr(image->elf, shape.sh_link, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF && GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
            g_hash_table_contains(probed, GSIZE_TO_POINTER(symbol.st_value)))
            g_hash_table_add(names, name);
    }
}

/* Otherwise a call into a probed library would count twice. */
static void supersede_imports(struct modules *modules)
{
    const struct module *all = (const void *)modules->loaded->data;
    g_autoptr(GHashTable) exports = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < modules->loaded->len; i++)
        add_exports(all[i].image, exports);
    for (const struct module *module = all; module < all + modules->loaded->len; module++) {
        for (uint32_t i = 0; i < image_probe_count(module->image); i++) {
            const struct function_symbol *function =
                image_function_at(module->image, image_probe(module->image, i).address);
            g_autofree char *name = function ? import_name(function) : NULL;
            uint32_t number = module->first_function + i;
            if (name && g_hash_table_contains(exports, name) && number < RTS_MAX_PROCESS_FUNCTIONS)
                modules->shared->process->superseded[number / 8] |= 1U << number % 8;
        }
    }
}

/* All libraries get their numbers at once, so that their imports are known before any is called. */
static int64_t look_up(struct modules *modules, uint64_t address)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d", modules->shared->process->pid);
    g_autofree char *maps_path = g_build_filename(folder, "maps", NULL);
    g_autofree char *program_link = g_build_filename(folder, "exe", NULL);
    g_autofree char *program = g_file_read_link(program_link, NULL);
    g_autofree char *maps = NULL;
    g_auto(GStrv) lines =
        g_strsplit(g_file_get_contents(maps_path, &maps, NULL, NULL) ? maps : "", "\n", -1);
    const char *current = "";
    int64_t first_function = -1;
    int64_t found = -1;
    for (char **line = lines; *line; line++) {
        const char *path = strchr(*line, '/');
        char *rest;
        uint64_t start = g_ascii_strtoull(*line, &rest, 16);
        if (path && strcmp(path, current) != 0)
            first_function = g_strcmp0(path, program) == 0 ? 0 : find_module(modules, path, start);
        current = path ? path : current;
        if (path && address >= start && address < g_ascii_strtoull(rest + 1, NULL, 16))
            found = first_function;
    }
    supersede_imports(modules);
    return found;
}

void modules_serve(struct modules *modules)
{
    struct rts_process *process = modules->shared->process;
    uint64_t address = __atomic_load_n(&process->question, __ATOMIC_SEQ_CST);
    if (address <= RTS_QUESTION_TAKEN)
        return;
    __atomic_store_n(&process->question, RTS_QUESTION_TAKEN, __ATOMIC_SEQ_CST);
    int64_t first_function = look_up(modules, address);
    /* Its calls go unseen, so the run is not complete. */
    if (first_function < 0)
        __atomic_fetch_add(&process->skipped_calls, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&process->answer,
                     first_function < 0 ? UINT32_MAX : (uint32_t)first_function + 1,
                     __ATOMIC_SEQ_CST);
    shared_wake(&process->answer);
}
