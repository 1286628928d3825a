/* The command line's reports, as parts of the page. */
#include "host/outline/outline.h"
#include "host/web/parts.h"

enum {
    MOST_UNRUN_EDGES = 10000,
    MOST_CAUSES = 12,
};

struct capture {
    struct report report;
    char *text;
    size_t size;
    GError *failure;
};

static void start_capture(struct capture *capture, const struct report *report, int64_t rows)
{
    *capture = (struct capture){.report = *report};
    capture->report.out = open_memstream(&capture->text, &capture->size);
    capture->report.format = FORMAT_JSON;
    capture->report.limit = rows;
}

static json_t *end_capture(struct capture *capture)
{
    fclose(capture->report.out);
    g_autoptr(GError) failure = capture->failure;
    json_t *part = failure ? part_missing(failure->message) : json_loads(capture->text, 0, NULL);
    free(capture->text);
    return part;
}

json_t *part_missing(const char *reason)
{
    g_autofree char *valid = g_utf8_make_valid(reason, -1);
    return json_pack("{s:s, s:[]}", "reason", valid, "rows");
}

json_t *part_of_report(const struct report *report, report_function *print, int64_t rows)
{
    struct capture capture;
    start_capture(&capture, report, rows);
    print(&capture.report, &capture.failure);
    json_t *part = end_capture(&capture);
    json_object_set_new(
        part, "is_shortened",
        json_boolean(json_array_size(json_object_get(part, "rows")) == (size_t)rows));
    return part;
}

json_t *part_of_explanation(const struct report *report, int64_t thread, int64_t at_ns)
{
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, thread);
    struct capture capture;
    start_capture(&capture, report, MOST_CAUSES);
    capture.report.filter.thread = id;
    report_explanation(&capture.report, at_ns, &capture.failure);
    return end_capture(&capture);
}

json_t *part_of_unrun_edges(const struct report *report, const char *path, GError **error)
{
    if (!path)
        return part_missing("add --static FIRMWARE.elf to the export for the edges that never ran");
    g_autoptr(Image) image = image_open(path, error);
    g_autoptr(Program) program = image ? program_read(image, error) : NULL;
    if (!program)
        return NULL;
    struct capture capture;
    start_capture(&capture, report, MOST_UNRUN_EDGES);
    bool is_fine = report_static_graph(&capture.report, program,
                                       (struct static_view){.only_never_ran = true}, error);
    g_autoptr(json_t) part = end_capture(&capture);
    return is_fine ? g_steal_pointer(&part) : NULL;
}

char **lines_of_report(const struct report *report, report_function *print)
{
    struct capture capture;
    start_capture(&capture, report, NO_LIMIT);
    print(&capture.report, NULL);
    fclose(capture.report.out);
    char **lines = g_strsplit(g_strstrip(capture.text), "\n", -1);
    free(capture.text);
    return lines;
}
