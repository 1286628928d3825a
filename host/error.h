/* Host modules return errors as GError; only the command line prints them. A message names the
 * thing, the cause and the way out. */
#ifndef HOST_ERROR_H
#define HOST_ERROR_H

#include <glib.h>
#include <stdbool.h>

/* Sets the error and is false, for `return FAIL(error, ...)`. */
#define FAIL(error, ...) FAIL_AS(error, 0, __VA_ARGS__)
#define FAIL_AS(error, code, ...) \
    (g_set_error(error, g_quark_from_static_string("rtscope"), code, __VA_ARGS__), false)

/* The same for a function that returns a pointer. */
#define FAIL_NULL(error, ...) ((void)FAIL(error, __VA_ARGS__), NULL)
#define FAIL_NULL_AS(error, code, ...) ((void)FAIL_AS(error, code, __VA_ARGS__), NULL)

/* The code of an error that is a verdict: a check or a comparison has failed. */
enum {
    ERROR_IS_VERDICT = 100,
};

#endif
