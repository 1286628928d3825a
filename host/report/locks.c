/* Locks, with what is wrong with them in words. */
#include <jansson.h>

#include "host/analysis/lock_orders.h"
#include "host/report/report.h"
#include "host/store/scheduling.h"
#include "host/text/text.h"

enum {
    DESCRIBED_LOCKS = 5,
};

static const char *or_unknown(struct value value)
{
    return value.type == VALUE_TEXT ? value.text : "?";
}

static void append_site(GString *text, const char *site)
{
    if (site)
        append_phrase(text, " in %n", site);
}

static bool describe_worst(const struct report *report, GString *text, GError **error)
{
    g_autoptr(Rows) rows = query_locks(report->store, report->run, &NO_FILTER, error);
    for (unsigned rank = 0;
         rows && rows_next(rows) && g_str_has_suffix(or_unknown(rows_get(rows, "kind")), "mutex");
         rank++) {
        const char *name = rows_get(rows, "name").text;
        if (rank < DESCRIBED_LOCKS && rows_get(rows, "waits").integer > 0) {
            append_phrase(text, "\n%n: %n waited longest, %t", name,
                          or_unknown(rows_get(rows, "longest_waiter")),
                          rows_get(rows, "max_wait_ns").integer);
            append_site(text, rows_get(rows, "wait_site").text);
            if (rows_get(rows, "max_hold_ns").type != VALUE_NULL) {
                append_phrase(text, "; %n held it longest, %t",
                              or_unknown(rows_get(rows, "longest_holder")),
                              rows_get(rows, "max_hold_ns").integer);
                append_site(text, rows_get(rows, "hold_site").text);
            }
            g_string_append(text, ".\n");
        }
        if (rows_get(rows, "inversions").integer > 0)
            append_phrase(text,
                          "Priority inversion: in %c of the waits for %n, a less urgent thread "
                          "(%n, in the longest) kept the holder from running.\n",
                          rows_get(rows, "inversions").integer, name,
                          or_unknown(rows_get(rows, "inverted_by")));
    }
    return rows && rows_check(rows, error);
}

static bool describe_cycles(const struct report *report, GString *text, json_t *list,
                            GError **error)
{
    g_autoptr(GArray) cycles = find_lock_cycles(report->store, report->run, error);
    for (guint i = 0; cycles && i < cycles->len; i++) {
        const struct lock_order *order = &g_array_index(cycles, struct lock_order, i);
        if (i == 0 || order[-1].cycle != order->cycle)
            g_string_append(text, "\nThese orders could deadlock:\n");
        append_phrase(text, "  %n wants %n while it holds %n", order->thread, order->wanted_name,
                      order->held_name);
        append_site(text, order->site);
        g_string_append_c(text, '\n');
        json_array_append_new(list, json_pack("{s:i, s:s, s:s, s:s, s:s?}", "cycle", order->cycle,
                                              "thread", order->thread, "holds", order->held_name,
                                              "wants", order->wanted_name, "site", order->site));
    }
    return cycles;
}

static bool describe_deadlock(const struct report *report, GString *text, json_t *list,
                              GError **error)
{
    g_autoptr(Rows) rows = query_deadlocks(report->store, report->run, &NO_FILTER, error);
    while (rows && !report->has_window && rows_next(rows)) {
        const char *thread = or_unknown(rows_get(rows, "thread"));
        const char *mutex = or_unknown(rows_get(rows, "mutex"));
        const char *holder = or_unknown(rows_get(rows, "holder"));
        append_phrase(text,
                      json_array_size(list) ? "  %n waits for %n"
                                            : "\nThe run ended in a deadlock:\n  %n waits for %n",
                      thread, mutex);
        append_site(text, rows_get(rows, "site").text);
        append_phrase(text, ", held by %n\n", holder);
        json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:s?}", "thread", thread,
                                              "waits_for", mutex, "holder", holder, "site",
                                              rows_get(rows, "site").text));
    }
    return rows && rows_check(rows, error);
}

bool report_locks(const struct report *report, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    json_t *orders = json_array();
    json_t *deadlock = json_array();
    bool is_fine = describe_worst(report, text, error) &&
                   describe_cycles(report, text, orders, error) &&
                   describe_deadlock(report, text, deadlock, error);
    json_t *findings = json_pack("{s:o, s:o}", "lock_orders", orders, "deadlock", deadlock);
    g_autofree char *aside = json_dumps(findings, JSON_EMBED | JSON_ENSURE_ASCII);
    json_decref(findings);
    const struct layout layout = {
        query_locks, "name kind takes waits wait_ns max_wait_ns hold_ns max_hold_ns inversions",
        .default_rows = 30, .aside = aside};
    is_fine = is_fine && print_report(report, &layout, error);
    if (is_fine && report->format == FORMAT_TABLE)
        fputs(text->str, report->out);
    return is_fine;
}
