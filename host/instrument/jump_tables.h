/* Where an x86-64 function's indirect jumps may lead. Unlike ARM's, its tables lie among the data,
 * and the jump does not show that it uses one. */
#ifndef INSTRUMENT_JUMP_TABLES_H
#define INSTRUMENT_JUMP_TABLES_H

#include "host/instrument/program.h"

/* Of uint32_t, sorted: the addresses inside functions that the image's data holds. */
GArray *find_labels(const struct program *program);
/* Adds the targets to the side entries, and makes table jumps of those that use them. */
void follow_jump_tables(struct program *program, const struct routine *routine,
                        const GArray *labels, GArray *instructions);

#endif
