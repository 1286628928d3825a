/* Why a job took as long as it did: a sentence, its parts, and what the other jobs did not have. */
#include <jansson.h>

#include "host/analysis/contrast.h"
#include "host/analysis/deadlines.h"
#include "host/report/listing.h"
#include "host/report/story.h"
#include "host/store/scheduling.h"
#include "host/text/text.h"

enum {
    DEFAULT_ROWS = 15,
    DIFFERENCES = 6,
};

static struct value by_name(const struct report *report, struct listing *listing, int64_t by)
{
    g_autofree char *name =
        by == CONTEXT_IDLE ? NULL : describe_context(report->store, report->run, by).name;
    return listing_keep(listing, name);
}

static struct value function_name(const struct report *report, struct listing *listing,
                                  uint32_t function)
{
    g_autofree char *name = function == FUNCTION_ROOT
                                ? NULL
                                : query_function_name(report->store, report->run, function);
    return listing_keep(listing, name);
}

static json_t *json_of_job(const struct job *job, int64_t deadline_ns, const char *story)
{
    return json_pack("{s:I, s:I, s:I, s:o, s:b, s:s}", "release_ns", (json_int_t)job->release_ns,
                     "response_ns", (json_int_t)(job->end_ns - job->release_ns), "thread_id",
                     (json_int_t)job->thread, "deadline_ns",
                     deadline_ns ? json_integer(deadline_ns) : json_null(), "has_ended",
                     job->has_ended, "summary", story);
}

static void list_differences(const struct report *report, const struct contrast *contrast,
                             int64_t response_ns, struct listing *listing)
{
    for (guint i = 0; i < contrast->differences->len && i < DIFFERENCES; i++) {
        const struct difference *row = &g_array_index(contrast->differences, struct difference, i);
        bool has_calls = row->cause == CAUSE_RUNNING && row->function != FUNCTION_ROOT;
        if (ABS(row->long_ns - row->usual_ns) * 200 > (double)response_ns)
            listing_add(listing,
                        (const struct value[]){
                            INTEGER(row->long_ns + 0.5), INTEGER(row->usual_ns + 0.5),
                            INTEGER_IF(has_calls, row->long_calls + 0.5),
                            INTEGER_IF(has_calls, row->usual_calls + 0.5),
                            text_value(cause_names[row->cause]), by_name(report, listing, row->by),
                            function_name(report, listing, row->function)});
    }
}

static json_t *json_of_listing(const struct listing *listing)
{
    json_t *rows = json_array();
    for (guint cell = 0; cell < listing->cells->len; cell++) {
        const struct value *value = &g_array_index(listing->cells, struct value, cell);
        if (cell % listing->column_count == 0)
            json_array_append_new(rows, json_object());
        json_object_set_new(json_array_get(rows, json_array_size(rows) - 1),
                            listing->names[cell % listing->column_count],
                            value->type == VALUE_TEXT      ? json_string(value->text)
                            : value->type == VALUE_INTEGER ? json_integer(value->integer)
                                                           : json_null());
    }
    return rows;
}

struct standing {
    /* The thread's deadline, or 0. */
    int64_t deadline_ns;
    /* Jobs above this are the long ones. */
    int64_t limit_ns;
    /* The longest response, if it is not this job's; or 0. */
    int64_t unseen_ns;
};

/* Without a deadline, or within it, the usual jobs are those near the median. */
static bool find_standing(const struct report *report, const struct job *job,
                          struct standing *standing, GError **error)
{
    g_autoptr(Rows) rows = query_jobs(report->store, report->run, &report->filter, error);
    int64_t response_ns = job->end_ns - job->release_ns;
    *standing = (struct standing){.limit_ns = response_ns / 2};
    while (rows && rows_next(rows)) {
        /* The target's own count starts and ends a little apart from the events. */
        if (longest_response_ns(rows) > response_ns + response_ns / 20)
            standing->unseen_ns = MAX(standing->unseen_ns, longest_response_ns(rows));
        if (rows_get(rows, "thread_id").integer != job->thread)
            continue;
        int64_t given_ns =
            deadline_for(report->deadlines, rows_get(rows, "thread").text, job->thread);
        standing->deadline_ns = given_ns           ? given_ns
                                : job->deadline_ns ? job->deadline_ns
                                : report->run->lost_scheduling > 0
                                    ? rows_get(rows, "deadline_ns").integer
                                    : 0;
        if (rows_get(rows, "p50_ns").type != VALUE_NULL)
            standing->limit_ns = MIN((rows_get(rows, "p50_ns").integer + response_ns) / 2,
                                     response_ns - response_ns / 20);
    }
    if (standing->deadline_ns > 0 && standing->deadline_ns < response_ns)
        standing->limit_ns = standing->deadline_ns;
    return rows && rows_check(rows, error);
}

static void print_opening(const struct report *report, const struct job *job, const char *story,
                          int64_t deadline_ns, int64_t unseen_ns)
{
    g_autoptr(GString) text = g_string_new(story);
    append_phrase(text, "\n\nIt was released at %t and took %t", job->release_ns,
                  job->end_ns - job->release_ns);
    append_phrase(text, deadline_ns ? ", against a deadline of %t.\n" : ".\n", deadline_ns);
    if (unseen_ns > 0)
        append_phrase(text, "The longest job took %t, but its events are gone.\n", unseen_ns);
    fputs(text->str, report->out);
    print_heading(report);
}

static bool choose_job(const struct report *report, int64_t at_ns, struct job *job, GError **error)
{
    struct filter rest = report->filter;
    rest.from_ns = MAX(MAX(rest.from_ns, report->run->events_from_ns), 1);
    bool is_found = find_job(report->store, report->run, &report->filter, at_ns, job) &&
                    job->release_ns >= report->run->events_from_ns;
    if (is_found || (at_ns < 0 && find_job(report->store, report->run, &rest, at_ns, job)))
        return true;
    return store_check(report->store, error) &&
           FAIL(error,
                "run %s has no such job of %s with all of its events; a job runs from a wake-up to "
                "the next sleep or wait, and rtscope jobs lists them",
                report->run->name, report->filter.thread);
}

bool report_explanation(const struct report *whole, int64_t at_ns, GError **error)
{
    static const char *const part_names[] = {"ns", "percent", "cause", "by", "function"};
    static const char *const difference_names[] = {
        "long_ns", "usual_ns", "long_calls", "usual_calls", "cause", "by", "function"};
    struct job job;
    struct standing standing;
    if (!choose_job(whole, at_ns, &job, error) || !find_standing(whole, &job, &standing, error))
        return false;
    int64_t deadline_ns = standing.deadline_ns;
    int64_t unseen_ns = at_ns < 0 && !whole->has_window ? standing.unseen_ns : 0;
    /* The job's events are all there, so what a slow link dropped matters only if it hid a longer
     * one. */
    struct run run = *whole->run;
    struct report shown = *whole;
    const struct report *report = &shown;
    shown.run = &run;
    if (unseen_ns > 0 || whole->has_window)
        run_rely_on_events(&run);
    int64_t response_ns = job.end_ns - job.release_ns;
    g_autoptr(Explanation) explanation = explain_job(report->store, report->run, &job);
    g_autofree char *story = tell_story(report, explanation, deadline_ns);

    g_auto(Listing) parts;
    listing_init(&parts, part_names, G_N_ELEMENTS(part_names), G_N_ELEMENTS(part_names));
    for (guint i = 0; i < explanation->parts->len; i++) {
        const struct part *part = explanation->parts->pdata[i];
        listing_add(&parts,
                    (const struct value[]){
                        INTEGER(part->ns), REAL(100.0 * (double)part->ns / (double)response_ns),
                        text_value(cause_names[part->cause]), by_name(report, &parts, part->by),
                        function_name(report, &parts, part->function)});
    }
    struct contrast contrast =
        contrast_jobs(report->store, report->run, explanation, standing.limit_ns);
    g_auto(Listing) differences;
    listing_init(&differences, difference_names, G_N_ELEMENTS(difference_names),
                 G_N_ELEMENTS(difference_names));
    list_differences(report, &contrast, response_ns, &differences);
    g_array_unref(contrast.differences);
    if (!store_check(report->store, error))
        return false;

    json_t *more = json_pack("{s:o, s:o}", "job", json_of_job(&job, deadline_ns, story),
                             "differences", json_of_listing(&differences));
    g_autofree char *aside = json_dumps(more, JSON_EMBED | JSON_ENSURE_ASCII);
    json_decref(more);
    parts.aside = aside;
    parts.is_headless = differences.is_headless = true;
    if (report->format == FORMAT_TABLE)
        print_opening(report, &job, story, deadline_ns, unseen_ns);
    if (!listing_print(&parts, report, DEFAULT_ROWS, error) || report->format != FORMAT_TABLE ||
        differences.cells->len == 0)
        return !*error;
    fprintf(report->out, "\nWhat sets %s apart from %u usual %s nearby, for one job:\n",
            contrast.long_jobs > 1 ? "it and the nearest long ones" : "it", contrast.usual_jobs,
            contrast.usual_jobs == 1 ? "one" : "ones");
    return listing_print(&differences, report, DEFAULT_ROWS, error);
}
