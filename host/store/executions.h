/* What the emulator has counted of single instructions and of cache lines. */
#ifndef STORE_EXECUTIONS_H
#define STORE_EXECUTIONS_H

#include "host/store/queries.h"

/* `block` is where its basic block starts. */
void store_add_executions(struct store *store, const struct run *run, int64_t routine,
                          uint32_t address, uint32_t block, const char *mnemonic,
                          int64_t executions);

/* A line has run as often as the most frequent of its instructions. */
void store_add_thread_executions(struct store *store, const struct run *run, uint32_t thread,
                                 uint32_t address, int64_t executions);
void store_add_line(struct store *store, const struct run *run, const char *file, int line,
                    int64_t executions);

void store_add_shared_line(struct store *store, const struct run *run, uint32_t address,
                           int64_t invalidations, const char *cores, const char *variables);

query_function query_blocks, query_mix, query_shared_lines;

/* As query_annotation, with executions for samples. */
query_function query_executions;

/* By file: first its functions with their calls, and then, with a null name, its lines. */
query_function query_coverage;

/* Of the instruction at that address, or "?". */
char *query_routine_name(struct store *store, const struct run *run, uint32_t address);

#endif
