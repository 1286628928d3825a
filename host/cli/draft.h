/* An export on its way: the old file, or folder of a trace, is replaced only by a whole new one. */
#ifndef CLI_DRAFT_H
#define CLI_DRAFT_H

#include <stdio.h>

#include "host/error.h"

struct draft {
    /* Where it is written for now, and where it belongs. */
    char *path, *goal;
    /* NULL for a folder. */
    FILE *file;
};

/* "-" is standard output. */
bool draft_open(struct draft *draft, const char *goal, bool is_folder, GError **error);
/* Without `is_whole` it is thrown away, and the caller has set the error. */
bool draft_close(struct draft *draft, bool is_whole, GError **error);

#endif
