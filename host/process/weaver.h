/* Weaves the threads' rings into a stream for each core, as a firmware's agent would send them. */
#ifndef PROCESS_WEAVER_H
#define PROCESS_WEAVER_H

#include "host/process/switches.h"

/* It appends to `frames`. */
struct weaver *weaver_new(struct shared *shared, const struct process_clock *clock, unsigned cores,
                          GByteArray *frames);
void weaver_free(struct weaver *weaver);

/* `changes` are all the struct change up to that time, and are sorted here. */
void weaver_advance(struct weaver *weaver, GArray *changes, uint64_t now_ns);
/* Takes what the rings still hold, and ends the streams. */
void weaver_finish(struct weaver *weaver, uint64_t now_ns);

#endif
