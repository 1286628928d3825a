/* The sections through which the agent and rtscope instrument talk (docs/instrument.md). */
#ifndef ELF_PROBES_H
#define ELF_PROBES_H

#include "host/elf/image.h"

#define STUBS_SECTION ".rts_stubs"
#define PROBES_SECTION ".rts_probes"
#define ORIGINALS_SECTION ".rts_originals"
#define DEBUG_FILE_SECTION ".rts_debug_file"
/* Of a Linux program that is built with reef. */
#define KERNEL_SECTION "rts_kernel"
#define MOVED_SECTION ".rts_moved"
#define NO_PROBE_SECTION "rts_no_probe"

/* The words with which the agent starts STUBS_SECTION. */
enum stubs_header {
    STUBS_PROBE_COUNT,
    STUBS_ENTRY_PROBE,
    STUBS_CODE_START,
    STUBS_END,
    STUBS_KERNEL_START,
    STUBS_KERNEL_END,
    STUBS_HEADER_WORDS,
    /* The agent for Linux has these too, and its addresses count from the section's start. */
    STUBS_EXIT_PROBE = STUBS_HEADER_WORDS,
    STUBS_PERSONALITY,
    STUBS_MEASURE_CALL,
    STUBS_IDENTITY,
};

enum {
    /* Of what stands for the build id of an image with probes. */
    IDENTITY_BYTES = 20,
};

extern const uint8_t linux_agent_start[], linux_agent_end[];

static inline size_t linux_agent_bytes(void)
{
    return (uintptr_t)linux_agent_end - (uintptr_t)linux_agent_start;
}

#define STUBS_HEADER_BYTES (STUBS_HEADER_WORDS * sizeof(uint32_t))

/* An entry of PROBES_SECTION. Its index is the function's number on the wire. */
struct probe {
    uint32_t address;
    /* Of the word that its stub passes to the agent. */
    uint32_t word_address;
};

/* Bytes to put into the code; or in ORIGINALS_SECTION, those that were there. */
struct patch {
    uint32_t address;
    uint8_t size, bytes[7];
};

/* An entry of MOVED_SECTION, which is in order of address: an instruction of a loop that now runs
 * in a stub. */
struct moved_instruction {
    uint32_t start, end, origin;
};

static inline uint32_t read_word(const uint8_t *bytes)
{
    return bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* 0 if the image has no such word. */
static inline uint32_t image_stubs_header(const struct image *image, enum stubs_header word)
{
    size_t size;
    const uint8_t *header = image_section(image, STUBS_SECTION, &size);
    return size >= STUBS_HEADER_BYTES ? read_word(header + word * sizeof(uint32_t)) : 0;
}

/* Puts the original bytes back into libelf's copy of the code. */
void image_undo_probes(const struct image *image);

/* What the linker script marks as the kernel's code; empty if it does not. */
struct address_range {
    uint32_t start, end;
} image_kernel(const struct image *image);

/* Where the code at that address came from, if it is part of a loop in a stub; or else itself. */
uint32_t image_origin_of(const struct image *image, uint32_t address);

static inline size_t image_probe_count(const struct image *image)
{
    return image->probe_table_bytes / sizeof(struct probe);
}

static inline struct probe image_probe(const struct image *image, size_t index)
{
    struct probe probe;
    memcpy(&probe, image->probe_table + index * sizeof probe, sizeof probe);
    probe.address = GUINT32_FROM_LE(probe.address);
    return probe;
}

#endif
