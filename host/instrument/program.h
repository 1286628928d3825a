/* An image's functions as machine code: who calls whom, and what stands in the way of a probe. */
#ifndef INSTRUMENT_PROGRAM_H
#define INSTRUMENT_PROGRAM_H

#include "host/elf/memory.h"
#include "host/isa/isa.h"

#define NO_ROUTINE UINT32_MAX
#define UNKNOWN_DEPTH INT32_MIN

enum site_kind {
    SITE_CALL,
    /* A jump into another function, or running on into the next. */
    SITE_TAIL,
    SITE_INDIRECT,
    SITE_KINDS,
};

struct site {
    uint32_t address;
    enum site_kind kind;
    /* Beyond any veneer; NO_ROUTINE if it is not known. */
    uint32_t callee;
    bool is_to_entry;
    /* Its callee is an IMPORT_POINTER, and a direct call can take its place. */
    bool is_through_pointer;
    /* The bytes of stack that the caller has in use there. */
    int32_t depth;
};

struct routine {
    uint32_t address, end;
    const struct function_symbol *symbol;
    uint32_t first_site, site_count;

    /* By its instructions. */
    int32_t frame_bytes;
    bool has_unknown_frame;

    /* Where a veneer of the linker leads, or 0. */
    uint32_t veneer_target;
    bool is_veneer;
    /* It is a part of another function, which the compiler has moved out of the way. */
    bool is_cold;
    bool reads_link, may_switch_stacks;
    /* The code up to here has to move into the stub. */
    uint32_t displaced_end;
    bool has_moved_loop;
    /* Why it cannot be probed, or NULL. */
    const char *hazard;
};

struct program {
    struct image *image;
    struct memory *memory;
    /* By address, one for each of the image's functions. */
    struct routine *routines;
    uint32_t routine_count;
    /* Of struct site. */
    GArray *sites;
    /* Sorted addresses inside functions that code elsewhere, or data, points to. */
    GArray *side_entries;
    struct address_range kernel;
};

struct program *program_read(struct image *image, GError **error);
struct program *program_read_even_if_stripped(struct image *image);
void program_free(struct program *program);
typedef struct program Program;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

/* The routine that holds the address, or NO_ROUTINE. */
uint32_t program_routine_at(const struct program *program, uint32_t address);

static inline const struct site *routine_sites(const struct program *program,
                                               const struct routine *routine)
{
    return routine->site_count ? &g_array_index(program->sites, struct site, routine->first_site)
                               : NULL;
}

/* Or the agent. */
bool program_is_kernel(const struct program *program, uint32_t routine);

/* Replaces the array's struct instruction with those in the range. Data is left out. */
void program_decode(const struct program *program, uint32_t address, uint32_t end,
                    GArray *instructions);

/* Whether the range holds a side entry. */
bool program_has_side_entry(const struct program *program, uint32_t address, uint32_t end);

#endif
