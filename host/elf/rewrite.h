/* Writes a copy of an image with probes in it. Nothing of the original moves in memory. */
#ifndef ELF_REWRITE_H
#define ELF_REWRITE_H

#include "host/elf/memory.h"
#include "host/elf/output.h"
#include "host/elf/probes.h"

struct rewrite {
    /* Of struct probe, by number; and of struct patch, of which the later wins. */
    GArray *probes, *patches;
    /* All of the new STUBS_SECTION, and where it lies. */
    GByteArray *stubs;
    uint32_t address;
    /* Of struct label, and of struct moved_instruction. */
    GArray *labels, *moved;
    /* Of uint32_t, on Linux: the addresses in stubs that calls return to. */
    GArray *sites;
};

/* How an image takes its stubs in. */
struct stub_home {
    /* Gives the section's address, what it starts with, and how large it may grow. */
    bool (*find_room)(const struct image *image, struct rewrite *rewrite, uint32_t *most_bytes,
                      GError **error);
    /* Makes the section part of the file, with `identity` in place. Returns its index, or 0. */
    size_t (*add_stubs)(struct output *output, const struct image *image, struct rewrite *rewrite,
                        const uint8_t identity[IDENTITY_BYTES], GError **error);
};

extern const struct stub_home firmware_home, linux_home;

static inline const struct stub_home *image_stub_home(const struct image *image)
{
    return image->is_linux ? &linux_home : &firmware_home;
}

void rewrite_init(struct rewrite *rewrite);
void rewrite_clear(struct rewrite *rewrite);
typedef struct rewrite Rewrite;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rewrite, rewrite_clear)

/* The copy has a build id of its own. */
bool image_rewrite(const struct image *image, const struct memory *memory, struct rewrite *rewrite,
                   const char *path, GError **error);

#endif
