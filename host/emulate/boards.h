/* The boards that rtscope can start, and which of them an image is for. */
#ifndef EMULATE_BOARDS_H
#define EMULATE_BOARDS_H

#include "host/elf/image.h"

/* One that has no `cpu` to choose has a fixed clock and number of cores, and no switch for its
 * power: its firmware ends through semihosting. */
struct board {
    const char *name, *machine, *cpu;
    uint64_t finest_clock_hz;
};

struct build {
    const struct board *board;
    unsigned cores;
    bool uses_virtio, uses_uart, uses_rtt;
};

/* `way_out` ends the message for an image that names none of them. */
bool read_build(const struct image *image, struct build *build, const char *way_out,
                GError **error);

#endif
