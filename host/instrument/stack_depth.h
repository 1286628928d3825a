/* The most stack that a call of each function can take. */
#ifndef INSTRUMENT_STACK_DEPTH_H
#define INSTRUMENT_STACK_DEPTH_H

#include "host/instrument/program.h"

/* What makes a figure a lower bound. */
enum doubt {
    DOUBT_RECURSION,
    DOUBT_INDIRECT_CALL,
    DOUBT_VARIABLE_FRAME,
    DOUBTS,
};

struct stack_depth {
    int64_t frame_bytes, stack_bytes;
    /* The next on the deepest path, or NO_ROUTINE. */
    uint32_t deepest_callee;
    /* For each doubt, a routine at or below this one that raises it, or NO_ROUTINE. */
    uint32_t doubted_in[DOUBTS];
};

/* One for each routine. */
struct stack_depth *find_stack_depths(const struct program *program);

#endif
