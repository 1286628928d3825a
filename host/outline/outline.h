/* The reports on an image itself. */
#ifndef OUTLINE_OUTLINE_H
#define OUTLINE_OUTLINE_H

#include "host/instrument/choice.h"
#include "host/report/report.h"

/* Which functions have probes, and why the others have none. */
bool report_probes(const struct report *report, const struct program *program,
                   const struct verdict *verdicts, GError **error);

struct static_view {
    /* A row for each function, with its stack, in place of one for each edge. */
    bool lists_functions;
    /* Needs a run. */
    bool only_never_ran;
};

/* If the report has a run, that must be of this image, and the rows get its calls. */
bool report_static_graph(const struct report *report, const struct program *program,
                         struct static_view view, GError **error);

#endif
