/* An explanation in plain sentences. */
#ifndef REPORT_STORY_H
#define REPORT_STORY_H

#include "host/analysis/explain.h"
#include "host/report/report.h"

/* A deadline of 0 is none. */
char *tell_story(const struct report *report, const struct explanation *explanation,
                 int64_t deadline_ns);

#endif
