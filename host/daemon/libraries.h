/* The probed libraries of a Linux program, as LIBRARY records announce them. */
#ifndef DAEMON_LIBRARIES_H
#define DAEMON_LIBRARIES_H

#include "host/decode/event.h"
#include "host/elf/image.h"

struct library {
    uint32_t first_function;
    /* Where the program has loaded it. */
    uint64_t base;
    /* NULL if the file is gone, or is another build by now. */
    struct image *image;
};

/* All zero at first. */
struct libraries {
    GArray *known;
    GString *text;
};

void libraries_add(struct libraries *libraries, const struct event *event);
/* The one that has the function, or NULL if it is the program's own. */
const struct library *libraries_find(const struct libraries *libraries, uint32_t function);
void libraries_clear(struct libraries *libraries);

#endif
