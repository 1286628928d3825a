/* Follows the ways through one function, for its use of the stack and of its return address. */
#ifndef INSTRUMENT_FLOW_H
#define INSTRUMENT_FLOW_H

#include "host/instrument/program.h"

/* Before an instruction. */
struct flow_state {
    bool is_reached;
    /* The link register may still hold the return address. */
    bool has_link;
    int32_t depth;
};

/* `states` gets a struct flow_state for each instruction. */
void follow_flow(const GArray *instructions, int32_t first_depth, GArray *states);

/* The index of the instruction at that address, or -1. */
int instruction_index(const GArray *instructions, uint32_t address);

/* The depth after an instruction that has run. */
int32_t depth_after(const struct instruction *instruction, int32_t depth);

#endif
