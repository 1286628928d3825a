#include "host/elf/rewrite.h"

static void clear_label(void *label)
{
    g_free(((struct label *)label)->name);
}

void rewrite_init(struct rewrite *rewrite)
{
    *rewrite = (struct rewrite){
        .probes = g_array_new(false, false, sizeof(struct probe)),
        .patches = g_array_new(false, false, sizeof(struct patch)),
        .stubs = g_byte_array_new(),
        .labels = g_array_new(false, false, sizeof(struct label)),
        .moved = g_array_new(false, false, sizeof(struct moved_instruction)),
        .sites = g_array_new(false, false, sizeof(uint32_t)),
    };
    g_array_set_clear_func(rewrite->labels, clear_label);
}

void rewrite_clear(struct rewrite *rewrite)
{
    g_array_unref(rewrite->probes);
    g_array_unref(rewrite->patches);
    g_byte_array_unref(rewrite->stubs);
    g_array_unref(rewrite->labels);
    g_array_unref(rewrite->moved);
    g_array_unref(rewrite->sites);
}

static uint8_t *place_of(struct output *output, const struct memory *memory,
                         const struct patch *patch)
{
    const struct segment *segment = memory_segment(memory, patch->address, patch->size);
    return output->file->data + segment->file_offset + (patch->address - segment->address);
}

static void apply_patches(struct output *output, const struct memory *memory, GArray *patches)
{
    g_autoptr(GArray) originals = g_array_copy(patches);
    for (guint i = 0; i < originals->len; i++) {
        struct patch *original = &g_array_index(originals, struct patch, i);
        memcpy(original->bytes, place_of(output, memory, original), original->size);
    }
    for (guint i = 0; i < patches->len; i++) {
        const struct patch *patch = &g_array_index(patches, struct patch, i);
        memcpy(place_of(output, memory, patch), patch->bytes, patch->size);
    }
    output_add_section(output, ORIGINALS_SECTION, originals->data,
                       originals->len * sizeof(struct patch));
}

/* The old build id stands for all that is unchanged. */
static void find_identity(const struct output *output, const struct image *image,
                          const GByteArray *stubs, uint8_t identity[IDENTITY_BYTES])
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    if (image->build_id)
        g_checksum_update(checksum, (const uint8_t *)image->build_id, -1);
    else
        g_checksum_update(checksum, output->file->data, output->file->len);
    g_checksum_update(checksum, stubs->data, stubs->len);
    g_checksum_get_digest(checksum, identity, &(gsize){IDENTITY_BYTES});
}

bool image_rewrite(const struct image *image, const struct memory *memory, struct rewrite *rewrite,
                   const char *path, GError **error)
{
    g_auto(Output) output;
    if (!output_open(&output, image, error))
        return false;
    uint32_t count = GUINT32_TO_LE(rewrite->probes->len);
    memcpy(rewrite->stubs->data + STUBS_PROBE_COUNT * sizeof count, &count, sizeof count);
    uint8_t identity[IDENTITY_BYTES];
    find_identity(&output, image, rewrite->stubs, identity);

    apply_patches(&output, memory, rewrite->patches);
    size_t stubs = image_stub_home(image)->add_stubs(&output, image, rewrite, identity, error);
    if (stubs == 0)
        return false;
    output_add_section(&output, PROBES_SECTION, rewrite->probes->data,
                       rewrite->probes->len * sizeof(struct probe));
    output_add_section(&output, MOVED_SECTION, rewrite->moved->data,
                       rewrite->moved->len * sizeof(struct moved_instruction));
    if (image->debug_path)
        output_add_section(&output, DEBUG_FILE_SECTION, image->debug_path,
                           strlen(image->debug_path));
    /* So that objdump and gdb read the stubs as what they are, and a fault in one has a name. */
    output_add_labels(&output, rewrite->labels, stubs);
    return output_save(&output, path, error);
}
