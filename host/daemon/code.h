/* Stores what a run needs of the image's code, so that it can be read without the ELF file. */
#ifndef DAEMON_CODE_H
#define DAEMON_CODE_H

#include "host/instrument/stack_depth.h"
#include "host/store/samples.h"

struct code {
    struct store *store;
    const struct run *run;
    struct program *program;
    /* For each routine. */
    struct code_routine {
        /* NULL until it is asked for. */
        const char *library;
        char *name;
        bool is_stored, is_listed;
    } * routines;
    /* NULL until it is asked for. */
    struct stack_depth *depths;
};

/* NULL if the image's code cannot be read. */
struct code *code_new(struct store *store, const struct run *run, struct image *image);
void code_free(struct code *code);

const struct code_routine *code_routine(struct code *code, uint32_t index);

/* Both return the routine's key in the store. The second also stores its instructions. */
int64_t code_store(struct code *code, uint32_t index);
int64_t code_list(struct code *code, uint32_t index);

/* For an address in no function. */
int64_t code_store_address(struct code *code, uint32_t address);

/* Of the function at that address, or NULL. */
const struct stack_depth *code_stack_depth(struct code *code, uint32_t address);

#endif
