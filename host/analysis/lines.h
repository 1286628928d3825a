/* Files that users type. */
#ifndef ANALYSIS_LINES_H
#define ANALYSIS_LINES_H

#include "host/error.h"

/* Every line, without a byte-order mark, its end, what follows a #, or space around it. `what` is
 * what it should hold on each. */
char **read_lines(const char *path, const char *what, GError **error);

#endif
