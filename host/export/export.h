/* A run in the formats of other tools. Each writes to the report's `out`. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include "host/report/report.h"

report_function export_lcov;

#endif
