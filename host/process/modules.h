/* The files with probes that a program has loaded, and their ranges of function numbers. */
#ifndef PROCESS_MODULES_H
#define PROCESS_MODULES_H

#include "host/elf/image.h"
#include "host/process/shared.h"

/* Refuses a program if neither it nor a library that it starts with has the agent. */
bool modules_check_agent(const struct image *program, GError **error);
/* What compiler probes and callers' addresses count from. */
uint32_t modules_code_base(const struct image *program);

/* It appends a catalog frame for each library to `frames`. */
struct modules *modules_new(struct shared *shared, const struct image *program, GByteArray *frames);
void modules_free(struct modules *modules);
/* Answers a file that asks for its numbers, if one does. */
void modules_serve(struct modules *modules);

#endif
