/* A run in the formats of other tools. Each writes to the report's `out`. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include "host/report/report.h"

report_function export_lcov, export_folded, export_pprof, export_callgrind, export_perfetto;

/* Its trace is a folder, which must exist. */
bool export_ctf(const struct report *report, const char *folder, GError **error);

#endif
