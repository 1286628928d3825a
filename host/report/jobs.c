/* Each thread's jobs, and for one thread a histogram of their responses. */
#include "host/analysis/deadlines.h"
#include "host/report/listing.h"
#include "host/store/scheduling.h"
#include "host/text/text.h"

enum {
    DEFAULT_ROWS = 50,
    BINS = 12,
    BAR_CELLS = 40,
    /* With more threads than this, only those with a miss get a histogram. */
    FEW_THREADS = 2,
};

struct spread {
    char *thread;
    int64_t id, most_ns, deadline_ns;
    bool has_missed;
};

static void print_histogram(const struct report *report, const struct spread *spread)
{
    g_autoptr(GByteArray) histogram = query_responses(report->store, report->run, spread->id);
    if (histogram->len == 0)
        return;
    int64_t least_ns =
        MIN(histogram_percentile(histogram->data, histogram->len, 0), spread->most_ns);
    unsigned count = histogram_bin_count(least_ns, spread->most_ns, BINS);
    int64_t bins[BINS] = {0};
    histogram_spread(histogram->data, histogram->len, least_ns, spread->most_ns, bins, count);
    int64_t fullest = 1;
    for (unsigned i = 0; i < count; i++)
        fullest = MAX(fullest, bins[i]);
    g_autoptr(GString) text = g_string_new(NULL);
    append_phrase(text, "\nResponses of %n\n", spread->thread);
    for (unsigned i = 0; i < count; i++) {
        int64_t from_ns = least_ns + (spread->most_ns - least_ns) / count * i;
        int64_t to_ns =
            i + 1 < count ? from_ns + (spread->most_ns - least_ns) / count : spread->most_ns;
        g_autofree char *from = cell_text(COLUMN_DURATION, &INTEGER(from_ns));
        g_autofree char *to = cell_text(COLUMN_DURATION, &INTEGER(to_ns));
        g_autofree char *jobs = cell_text(COLUMN_COUNT, &INTEGER(bins[i]));
        g_string_append_printf(text, "%9s to %9s %9s%s", from, to, jobs, bins[i] ? "  " : "");
        for (int64_t cell = 0; cell * fullest < bins[i] * BAR_CELLS; cell++)
            g_string_append(text, glyph("█", "#"));
        g_string_append(text, spread->deadline_ns > 0 && from_ns >= spread->deadline_ns && bins[i]
                                  ? " late\n"
                                  : "\n");
    }
    fputs(text->str, report->out);
}

static bool print_notes(const struct report *report, const GArray *spreads, GError **error)
{
    for (guint i = 0; i < spreads->len; i++)
        if (spreads->len <= FEW_THREADS || g_array_index(spreads, struct spread, i).has_missed)
            print_histogram(report, &g_array_index(spreads, struct spread, i));
    if (spreads->len == 0)
        fputs("\nNo thread has had a job: none has slept or waited, and then run again.\n",
              report->out);
    if (report->run->mode == RTS_MODE_TOTALS && report->run->lost_scheduling > 0)
        fputs("\nNot all events fitted the link. Jobs, max and misses of the firmware's own "
              "deadlines are counted on the target.\n",
              report->out);
    g_autoptr(Rows) cores = query_load(report->store, report->run, &NO_FILTER, error);
    bool was_away = false;
    while (cores && rows_next(cores))
        was_away |=
            rows_get(cores, "away_ns").integer > rows_get(cores, "elapsed_ns").integer / 1000;
    if (was_away)
        fputs("\nResponses include the emulator's turns between cores; rtscope explain takes them "
              "apart.\n",
              report->out);
    return cores && rows_check(cores, error);
}

static void clear_spread(void *spread)
{
    g_free(((struct spread *)spread)->thread);
}

bool report_jobs(const struct report *report, GError **error)
{
    static const char *const names[] = {
        "thread",  "jobs",      "deadline_ns",    "missed",    "p50_ns",
        "p99_ns",  "max_ns",    "latency_max_ns", "period_ns", "jitter_ns",
        "open_ns", "thread_id", "latency_p50_ns"};
    struct filter unsorted = report->filter;
    unsorted.sort = NULL;
    g_autoptr(Rows) rows = query_jobs(report->store, report->run, &unsorted, error);
    g_autoptr(GArray) spreads = g_array_new(false, false, sizeof(struct spread));
    g_array_set_clear_func(spreads, clear_spread);
    g_auto(Listing) listing;
    listing_init(&listing, names, G_N_ELEMENTS(names), G_N_ELEMENTS(names) - 2);
    while (rows && rows_next(rows)) {
        struct value values[G_N_ELEMENTS(names)];
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            values[i] = rows_get(rows, names[i]);
        int64_t deadline_ns =
            deadline_for(report->deadlines, values[0].text, rows_get(rows, "thread_id").integer);
        values[0] = listing_keep(&listing, values[0].text);
        values[2] = deadline_ns ? INTEGER(deadline_ns) : values[2];
        values[3] = count_misses(report->store, report->run, &report->filter, rows, deadline_ns);
        listing_add(&listing, values);
        struct spread spread = {g_strdup(values[0].text), rows_get(rows, "thread_id").integer,
                                rows_get(rows, "max_ns").integer, values[2].integer,
                                values[3].integer > 0};
        spread.id = rows_get(rows, "p50_ns").type == VALUE_NULL ? 0 : spread.id;
        g_array_append_val(spreads, spread);
    }
    return rows && rows_check(rows, error) &&
           listing_print(&listing, report, DEFAULT_ROWS, error) &&
           (report->format != FORMAT_TABLE || print_notes(report, spreads, error));
}
