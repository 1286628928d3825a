/* The patterns with which users choose functions. */
#ifndef TEXT_PATTERN_H
#define TEXT_PATTERN_H

#include <stdbool.h>

/* A shell pattern over the function's name, with or without C++ parameters; or, after "file:", over
 * its source file or any tail of that path. `file` may be NULL. */
bool function_matches(const char *pattern, const char *name, const char *file);

/* Finding the file is slow, and only such a pattern needs it. */
bool pattern_is_for_files(const char *pattern);

#endif
