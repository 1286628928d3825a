/* The parts of the page's data, each as JSON. One that a run cannot fill is {"reason": why}. */
#ifndef WEB_PARTS_H
#define WEB_PARTS_H

#include <jansson.h>

#include "host/report/report.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* reports.c */
json_t *part_missing(const char *reason);
/* What the report gives with --format json, shortened to `rows`. */
json_t *part_of_report(const struct report *report, report_function *print, int64_t rows);
json_t *part_of_explanation(const struct report *report, int64_t thread, int64_t at_ns);
json_t *part_of_unrun_edges(const struct report *report, const char *image, GError **error);
/* The lines that it prints as text. */
char **lines_of_report(const struct report *report, report_function *print);

static inline int64_t number_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static inline const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "?";
}

static inline json_t *rows_in(const json_t *page, const char *part)
{
    return json_object_get(json_object_get(page, part), "rows");
}

/* charts.c */
json_t *part_of_load(const struct report *report, const char *database);
json_t *part_of_heap(const struct report *report);
json_t *part_of_flames(const struct report *report);
/* Adds to each row of jobs its points and its histogram. */
void add_responses(const struct report *report, json_t *jobs);

/* findings.c: both read the parts that the page has so far. */
json_t *part_of_explanations(const struct report *report, const json_t *page);
json_t *part_of_findings(const struct report *report, const json_t *page);

/* detail.c: the timeline, whole around these times if it cannot be whole everywhere. */
json_t *part_of_timeline(const struct report *report, const GArray *times_ns, GError **error);

#endif
