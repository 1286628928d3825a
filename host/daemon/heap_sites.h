/* Gives a number to each stack that calls the heap, and stores it. */
#ifndef DAEMON_HEAP_SITES_H
#define DAEMON_HEAP_SITES_H

#include "host/daemon/code.h"
#include "host/daemon/unwinder.h"

enum {
    START_UP_STACK = 1,
};

struct heap_sites *heap_sites_new(struct code *code);
void heap_sites_free(struct heap_sites *sites);

/* The allocator's own frames do not count. */
uint32_t heap_sites_find(struct heap_sites *sites, const struct backtrace *backtrace);

#endif
