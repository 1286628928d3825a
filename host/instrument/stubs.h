/* Puts probes into an image: a branch at each chosen function's entry, to a stub that calls the
 * agent, runs the displaced instructions and goes back. */
#ifndef INSTRUMENT_STUBS_H
#define INSTRUMENT_STUBS_H

#include "host/instrument/choice.h"

/* Refuses a firmware with no agent, and an image with no room or with probes of either kind. */
bool check_instrumentable(const struct program *program, GError **error);

/* A function whose stub turns out to be out of reach gets that as its reason. */
bool write_probed_image(struct program *program, struct verdict *verdicts, const char *path,
                        GError **error);

/* For each routine, whether it has a probe of either kind. */
bool *find_probed_routines(const struct program *program);

#endif
