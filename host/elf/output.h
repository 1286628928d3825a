/* An ELF file of either class while it is rewritten. Sections that grow move to the end, and all
 * else keeps its offset, so debug information and the segments stay as they are. */
#ifndef ELF_OUTPUT_H
#define ELF_OUTPUT_H

#include "host/elf/image.h"

struct output {
    GByteArray *file;
    GElf_Ehdr header;
    /* Of GElf_Shdr and of GElf_Phdr. There stay as many segments as there were. */
    GArray *sections, *segments;
};

bool output_open(struct output *output, const struct image *image, GError **error);
/* The file appears whole or not at all. */
bool output_save(struct output *output, const char *path, GError **error);
void output_clear(struct output *output);
typedef struct output Output;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Output, output_clear)

static inline GElf_Shdr *output_section(const struct output *output, size_t index)
{
    return &g_array_index(output->sections, GElf_Shdr, index);
}

static inline GElf_Phdr *output_segment(const struct output *output, size_t index)
{
    return &g_array_index(output->segments, GElf_Phdr, index);
}

/* Returns their offset, which is `residue` modulo `alignment`. */
uint32_t output_append(struct output *output, const void *bytes, size_t size, uint64_t alignment,
                       uint64_t residue);
/* Both return its index. The second makes one that is not loaded. */
size_t output_add_shape(struct output *output, const char *name, GElf_Shdr shape);
size_t output_add_section(struct output *output, const char *name, const void *bytes, size_t size);

struct label {
    char *name;
    uint32_t address;
};

/* Of struct label, as local symbols of that section; unless the file's symbols cannot take more. */
void output_add_labels(struct output *output, const GArray *labels, size_t section);

#endif
