/* rtscope diff. */
#include "host/analysis/compare.h"
#include "host/cli/commands.h"
#include "host/report/listing.h"
#include "host/text/text.h"

enum {
    DEFAULT_ROWS = 25,
};

static const char *state_of(const struct change *change)
{
    if (change->ns[0] < 0 || change->ns[1] < 0)
        return change->ns[0] < 0 ? "new" : "vanished";
    return change_ns(change) > 0 ? "slower" : change_ns(change) < 0 ? "faster" : "same";
}

static void print_runs(const struct report *report, const struct run runs[2],
                       const struct comparison *comparison)
{
    print_run_heading(report->out, &runs[0]);
    print_run_heading(report->out, &runs[1]);
    if (ABS(comparison->scale - 1) > 1e-4)
        fprintf(report->out,
                "They did not both run to their end, so the first one's sums are scaled by %.4g, "
                "to the same time.\n",
                comparison->scale);
    fputc('\n', report->out);
}

static bool print_and_judge(struct report *report, const struct run runs[2],
                            const struct comparison *comparison, double percent, GError **error)
{
    static const char *const names[] = {"change_ns",    "change_percent", "before_ns", "after_ns",
                                        "before_count", "after_count",    "state",     "kind",
                                        "figure",       "name",           "exceeds"};
    g_auto(Listing) listing;
    listing_init(&listing, names, G_N_ELEMENTS(names), G_N_ELEMENTS(names) - (percent < 0));
    g_autoptr(GString) worst = g_string_new(NULL);
    int64_t exceeding = 0;
    for (guint i = 0; i < comparison->changes->len; i++) {
        const struct change *change = comparison->changes->pdata[i];
        bool exceeds = percent >= 0 && change_exceeds(comparison, change, percent / 100);
        if (exceeds && exceeding++ == 0)
            append_phrase(worst, "%n %n, by %t", change->kind, change->name, change_ns(change));
        if (report->format != FORMAT_TABLE || change->ns[0] != change->ns[1] ||
            change->counts[0] != change->counts[1])
            listing_add(&listing,
                        (const struct value[]){
                            INTEGER(change_ns(change)),
                            change->ns[0] > 0 && change->ns[1] >= 0
                                ? REAL(100.0 * (double)change_ns(change) / (double)change->ns[0])
                                : NULL_VALUE,
                            INTEGER_IF(change->ns[0] >= 0, change->ns[0]),
                            INTEGER_IF(change->ns[1] >= 0, change->ns[1]),
                            INTEGER_IF(change->counts[0] >= 0, change->counts[0]),
                            INTEGER_IF(change->counts[1] >= 0, change->counts[1]),
                            text_value(state_of(change)), text_value(change->kind),
                            text_value(change->figure), text_value(change->name),
                            INTEGER_IF(percent >= 0, exceeds)});
    }
    report->run = &runs[1];
    listing.is_headless = true;
    if (report->format == FORMAT_TABLE)
        print_runs(report, runs, comparison);
    if (report->format == FORMAT_TABLE && listing.cells->len == 0)
        fputs("Nothing has changed.\n", report->out);
    else if (!listing_print(&listing, report, DEFAULT_ROWS, error))
        return false;
    if (exceeding > 0)
        return FAIL_AS(error, ERROR_IS_VERDICT,
                       "%" G_GINT64_FORMAT " %s grown by more than %g%%%s; the most: %s", exceeding,
                       exceeding == 1 ? "figure has" : "figures have", percent,
                       runs[1].is_emulated ? " under emulation" : "", worst->str);
    for (unsigned side = 0; percent >= 0 && side < 2; side++)
        if (!runs[side].is_complete)
            return FAIL_AS(
                error, ERROR_IS_VERDICT,
                "run %s is incomplete, so the threshold cannot be decided; record it again",
                runs[side].name);
    return true;
}

bool command_diff(const struct arguments *arguments, GError **error)
{
    const char *threshold = arguments->options[OPTION_THRESHOLD];
    double percent = -1;
    struct report report;
    if (threshold && !parse_percent(threshold, &percent))
        return FAIL(error, "--threshold %s is not a percentage; write it as in 5%%", threshold);
    g_autoptr(Store) store = read_report_options(arguments, &report, error)
                                 ? store_open(database_path(arguments), STORE_READ, error)
                                 : NULL;
    struct run runs[2] = {0};
    struct comparison comparison = {0};
    bool is_fine = store && store_find_run(store, arguments->operands[0], &runs[0], error) &&
                   store_find_run(store, arguments->operands[1], &runs[1], error) &&
                   compare_runs(store, runs, &comparison, error) &&
                   print_and_judge(&report, runs, &comparison, percent, error);
    g_clear_pointer(&comparison.changes, g_ptr_array_unref);
    run_clear(&runs[0]);
    run_clear(&runs[1]);
    return is_fine;
}
