/* What rtscope tells its plugin of an image that it is to trace: this, then the functions, the
 * mappings and the vectors, each by address. */
#ifndef EMULATE_PLAN_H
#define EMULATE_PLAN_H

#include <stdbool.h>
#include <stdint.h>

#define PLUGIN_VERSION_VARIABLE "RTSCOPE_PLUGIN_VERSION"

/* Of a Linux program: this bit marks the addresses of code in other files. */
#define OUTSIDE_PROGRAM 0x80000000U

struct plan {
    uint32_t function_count, mapping_count, vector_count;
    /* The descriptor that the frames go to; for a Linux program, which may close any, its path. */
    int32_t output;
    char output_path[48];
    /* A function's number is its distance from the first, or on ARM half that. */
    uint32_t code_base, code_bytes, entry;
    bool is_process;
    char program_name[16];
    bool is_microcontroller;
    /* What a function that has no symbol is. */
    bool are_unnamed_chosen;
    bool has_start, lists_blocks;
    /* Of the modelled caches, or 0. */
    uint32_t cache_sets, cache_ways, line_bytes;
    /* Of a known kernel: where a thread's record has its name and priority. 0 for another. */
    uint32_t name_offset, name_bytes, priority_offset;
    /* What each core starts with becomes its idle thread. */
    bool idles_on_boot_stack;
};

enum function_role {
    IS_CHOSEN = 1 << 0,
    STARTS_RUN = 1 << 1,
    STOPS_RUN = 1 << 2,
    MAY_SWITCH_STACKS = 1 << 3,
    REPORTS_FAULT = 1 << 4,
    IS_MAIN = 1 << 5,
    /* No thread is named after it. */
    IS_GLUE = 1 << 6,
    /* A handler returns to it and not to the thread; its supervisor call does that later. */
    DEFERS_RETURN = 1 << 7,
    /* It is no code, but a pointer to a shared library's function; or the jump through one. */
    IS_POINTER = 1 << 8,
    IS_IMPORT = 1 << 9,
};

struct plan_function {
    uint32_t address, end, roles;
    char name[32];
};

struct plan_mapping {
    uint32_t address, is_thumb;
};

/* Where an exception begins. */
struct plan_vector {
    uint32_t address, number;
    char name[32];
};

#endif
