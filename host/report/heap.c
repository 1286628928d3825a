/* Who holds the heap, its peak, and how it grew. */
#include "host/report/report.h"
#include "host/store/memory.h"
#include "host/text/text.h"

enum {
    CHART_CELLS = 60,
};

static void append_chart(const struct report *report, int64_t peak_bytes, GString *text)
{
    static const char *const blocks[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const marks[] = {" ", "_", ".", ":", "-", "=", "+", "*", "#"};
    const int64_t steps = G_N_ELEMENTS(blocks) - 1;
    g_string_append(text, "Over the run: |");
    for (int64_t cell = 1; cell <= CHART_CELLS; cell++) {
        int64_t bytes = query_live_bytes_at(report->store, report->run,
                                            report->run->elapsed_ns / CHART_CELLS * cell);
        int64_t step = CLAMP((bytes * steps + peak_bytes - 1) / peak_bytes, 0, steps);
        g_string_append(text, bytes < 0 ? "?" : glyph(blocks[step], marks[step]));
    }
    g_string_append(text, "|\n");
}

static void print_notes(const struct report *report, const struct rows *peak)
{
    g_autoptr(GString) text = g_string_new(NULL);
    int64_t peak_bytes = rows_get(peak, "peak_bytes").integer;
    append_phrase(text, "\n%c bytes are live at the end. The peak was %c, at %t.\n",
                  rows_get(peak, "live_bytes").integer, peak_bytes,
                  rows_get(peak, "peak_ns").integer);
    if (peak_bytes > 0)
        append_chart(report, peak_bytes, text);
    if (rows_get(peak, "failed").integer > 0)
        append_phrase(text, "Allocations that failed: %c.\n", rows_get(peak, "failed").integer);
    if (rows_get(peak, "double_frees").integer > 0)
        append_phrase(text,
                      "Double frees, or frees of what was never allocated: %c. Their site is the "
                      "function that freed.\n",
                      rows_get(peak, "double_frees").integer);
    if (report->run->lost_heap_calls > 0)
        g_string_append(text, "Calls were lost, so counts and the peak are too low. A block that "
                              "they may have freed is uncertain, not live.\n");
    fputs(text->str, report->out);
}

bool report_heap(const struct report *report, GError **error)
{
    g_autoptr(Rows) peak = query_heap_peak(report->store, report->run, &NO_FILTER, error);
    if (!peak || !rows_next(peak))
        return peak && rows_check(peak, error) &&
               FAIL(error,
                    "run %s has not followed the heap; build with HEAP=on, in a mode other than "
                    "flight",
                    report->run->name);
    g_autofree char *aside = g_strdup_printf(
        "\"heap\": {\"live_bytes\": %" G_GINT64_FORMAT ", \"peak_bytes\": %" G_GINT64_FORMAT
        ", \"peak_ns\": %" G_GINT64_FORMAT "}",
        rows_get(peak, "live_bytes").integer, rows_get(peak, "peak_bytes").integer,
        rows_get(peak, "peak_ns").integer);
    const struct layout layout = {
        query_heap,
        "start_ns live_bytes peak_bytes at_peak_bytes uncertain_bytes allocated_bytes allocs frees "
        "failed double_frees thread site stack",
        .default_rows = 30, .aside = aside};
    if (!print_report(report, &layout, error))
        return false;
    if (report->format == FORMAT_TABLE)
        print_notes(report, peak);
    return store_check(report->store, error);
}
