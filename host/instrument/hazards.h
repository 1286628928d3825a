/* What makes a function unsafe to probe. */
#ifndef INSTRUMENT_HAZARDS_H
#define INSTRUMENT_HAZARDS_H

#include "host/instrument/flow.h"

/* From its own code: sets its hazard, its frame and what has to be displaced. */
void inspect_routine(const struct program *program, struct routine *routine,
                     const GArray *instructions, const GArray *states);

/* From how the functions enter each other. */
void inspect_program(struct program *program);

#endif
