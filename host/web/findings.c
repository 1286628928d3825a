/* What the page leads with, and the explanations that it carries. */
#include "host/text/text.h"
#include "host/web/parts.h"

enum {
    MOST_EXPLANATIONS = 24,
    MOST_OF_A_KIND = 10,
    SHORT_JOB_NS = 50000000,
    NO_TIME = -1,
};

static void explain(const struct report *report, json_t *explanations, const json_t *thread,
                    int64_t at_ns)
{
    if (json_array_size(explanations) >= MOST_EXPLANATIONS)
        return;
    g_autoptr(json_t) part = part_of_explanation(report, number_in(thread, "thread_id"), at_ns);
    if (json_object_get(part, "job"))
        json_array_append(explanations, part);
}

/* Explaining a job plays all of it, and one that lasts much of a long run tells little. */
static bool is_worth_explaining(const struct report *report, const json_t *thread)
{
    int64_t longest_ns = MAX(number_in(thread, "max_ns"), number_in(thread, "open_ns"));
    return number_in(thread, "missed") > 0 ||
           longest_ns <= MAX(report->run->elapsed_ns / MOST_EXPLANATIONS, SHORT_JOB_NS);
}

/* The worst job of each thread, those with misses first; then other late ones. */
json_t *part_of_explanations(const struct report *report, const json_t *page)
{
    json_t *explanations = json_array();
    size_t index;
    const json_t *thread;
    for (int has_missed = 1; has_missed >= 0; has_missed--)
        json_array_foreach (rows_in(page, "jobs"), index, thread)
            if ((number_in(thread, "missed") > 0) == has_missed &&
                is_worth_explaining(report, thread))
                explain(report, explanations, thread, -1);
    json_array_foreach (rows_in(page, "jobs"), index, thread) {
        size_t place;
        const json_t *point;
        json_array_foreach (json_object_get(thread, "points"), place, point) {
            int64_t response_ns = json_integer_value(json_array_get(point, 1));
            if (number_in(thread, "missed") > 1 && response_ns > number_in(thread, "deadline_ns"))
                explain(report, explanations, thread,
                        json_integer_value(json_array_get(point, 0)) + response_ns - 1);
        }
    }
    return explanations;
}

/* The first explanation of the thread, or -1. */
static json_int_t find_explanation(const json_t *page, int64_t thread)
{
    size_t index;
    const json_t *part;
    json_array_foreach (json_object_get(page, "explanations"), index, part)
        if (number_in(json_object_get(part, "job"), "thread_id") == thread)
            return (json_int_t)index;
    return -1;
}

static void add(json_t *findings, const char *kind, const char *text, int64_t time_ns,
                json_int_t explanation)
{
    json_array_append_new(findings,
                          json_pack("{s:s, s:s, s:I, s:I}", "kind", kind, "text", text, "time_ns",
                                    (json_int_t)time_ns, "explanation", explanation));
}

static void add_for_thread(json_t *findings, const json_t *page, const char *kind, const char *text,
                           int64_t thread)
{
    json_int_t index = find_explanation(page, thread);
    const json_t *job = json_object_get(
        json_array_get(json_object_get(page, "explanations"), (size_t)index), "job");
    add(findings, kind, text, job ? number_in(job, "release_ns") : NO_TIME, index);
}

static void add_misses(json_t *findings, const json_t *page, GString *text)
{
    size_t index;
    const json_t *row;
    json_array_foreach (rows_in(page, "jobs"), index, row) {
        if (number_in(row, "missed") == 0 || json_array_size(findings) >= MOST_OF_A_KIND)
            continue;
        append_phrase(g_string_truncate(text, 0), "%n missed its deadline of %t in %c of %c jobs.",
                      text_in(row, "thread"), number_in(row, "deadline_ns"),
                      number_in(row, "missed"),
                      MAX(number_in(row, "jobs"), number_in(row, "missed")));
        add_for_thread(findings, page, "miss", text->str, number_in(row, "thread_id"));
    }
}

static int64_t thread_named(const json_t *page, const char *name)
{
    size_t index;
    const json_t *row;
    json_array_foreach (rows_in(page, "jobs"), index, row)
        if (strcmp(text_in(row, "thread"), name) == 0)
            return number_in(row, "thread_id");
    return -1;
}

static void add_inversions(json_t *findings, const json_t *page, GString *text)
{
    size_t index;
    const json_t *row;
    json_array_foreach (rows_in(page, "locks"), index, row) {
        if (number_in(row, "inversions") == 0 || json_array_size(findings) >= 2 * MOST_OF_A_KIND)
            continue;
        append_phrase(g_string_truncate(text, 0),
                      "Priority inversions on %n: %c. The longest wait for it was that of %n, %t.",
                      text_in(row, "name"), number_in(row, "inversions"),
                      text_in(row, "longest_waiter"), number_in(row, "max_wait_ns"));
        add_for_thread(findings, page, "inversion", text->str,
                       thread_named(page, text_in(row, "longest_waiter")));
    }
}

static int64_t first_unknown_ns(const json_t *page)
{
    size_t index;
    const json_t *row;
    json_array_foreach (rows_in(page, "load"), index, row)
        if (number_in(row, "unknown_ns") > 0)
            return number_in(row, "start_ns");
    return NO_TIME;
}

json_t *part_of_findings(const struct report *report, const json_t *page)
{
    json_t *findings = json_array();
    g_autoptr(GString) text = g_string_new(NULL);
    add_misses(findings, page, text);
    add_inversions(findings, page, text);
    g_auto(GStrv) warnings = lines_of_report(report, print_stack_warnings);
    for (char **warning = warnings; *warning; warning++)
        add(findings, "stack", *warning, NO_TIME, -1);
    if (!report->run->is_complete) {
        append_run_state(g_string_assign(text, "The run is "), report->run);
        add(findings, "loss", g_string_append_c(text, '.')->str, first_unknown_ns(page), -1);
    }
    return findings;
}
