/* The hardware counters: what the cores offer, and what they have counted. */
#include "host/report/listing.h"

static bool is_counted(const struct run *run, unsigned event)
{
    if (run->is_agentless && event == RTS_EVENT_instructions)
        return true;
    for (uint64_t events = run->counted_events; events; events >>= 8)
        if ((events & 0xff) == event)
            return true;
    return false;
}

bool report_events(const struct report *report, GError **error)
{
    static const char *const names[] = {"name", "offered", "counted", "meaning"};
    g_auto(Listing) listing;
    listing_init(&listing, names, G_N_ELEMENTS(names), G_N_ELEMENTS(names));
    for (unsigned event = RTS_EVENT_cycles; event < RTS_EVENT_KINDS; event++) {
        bool is_offered = report->run->offered_events >> event & 1;
        listing_add(&listing,
                    (const struct value[]){text_value(event_texts[event].name), INTEGER(is_offered),
                                           INTEGER(is_offered && is_counted(report->run, event)),
                                           text_value(event_texts[event].meaning)});
    }
    return listing_print(&listing, report, INT64_MAX, error);
}

bool report_counters(const struct report *report, GError **error)
{
    const struct run *run = report->run;
    if (!run->counted_events || run->mode == RTS_MODE_TOTALS)
        return FAIL(error,
                    "run %s has counted no events; build with COUNTERS=cycles,instructions in "
                    "trace mode, or see --list",
                    run->name);
    if (run->is_agentless && report->has_window)
        return FAIL(error, "the emulator counts for the whole run; leave out --from and --to, or "
                           "use emulate --start and --stop");
    bool is_modelled = run->is_agentless && is_counted(run, RTS_EVENT_l1d_misses);
    g_autoptr(GString) columns = g_string_new(NULL);
    g_autoptr(GString) missing = g_string_new(NULL);
    for (unsigned event = RTS_EVENT_cycles; event < RTS_EVENT_KINDS; event++) {
        g_string_append_printf(columns, "%s ", event_texts[event].name);
        if (is_counted(run, event) && !(run->offered_events >> event & 1))
            g_string_append_printf(missing, "%s%s", missing->len ? ", " : "",
                                   event_texts[event].name);
    }
    const struct layout layout = {
        query_counters, g_string_append(columns, "core id name")->str, .default_rows = 30,
        .aside = is_modelled ? "\"modelled\": [\"l1d_misses\", \"l1i_misses\"]" : NULL};
    if (!print_report(report, &layout, error))
        return false;
    if (report->format == FORMAT_TABLE && is_modelled)
        fputs("\nThe misses are modelled, not measured.\n", report->out);
    if (report->format == FORMAT_TABLE && missing->len > 0)
        fprintf(report->out, "\nThese cores do not count %s.\n", missing->str);
    return true;
}
