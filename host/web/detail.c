/* Chooses the stretches that the timeline has whole, so that the page stays small. */
#include "host/web/items.h"
#include "host/web/parts.h"

enum {
    /* Before compression, which leaves about a third. */
    DETAIL_BYTES = 12000000,
    CHOSEN_WINDOW_BYTES = 200000000,
    /* A little above what they take. */
    CALL_BYTES = 12,
    SWITCH_BYTES = 80,
    INTERRUPT_BYTES = 50,
};

static double estimate_bytes(const struct report *report)
{
    g_autoptr(Rows) rows = query_activity(report->store, report->run, &NO_FILTER, NULL);
    if (!rows || !rows_next(rows))
        return 0;
    bool has_calls = report->run->mode != RTS_MODE_TOTALS;
    return (double)rows_get(rows, "calls").integer * CALL_BYTES * has_calls +
           (double)rows_get(rows, "switches").integer * SWITCH_BYTES +
           (double)rows_get(rows, "interrupts").integer * INTERRUPT_BYTES;
}

static void add_window(json_t *windows, int64_t from_ns, int64_t to_ns)
{
    json_t *last = json_array_get(windows, json_array_size(windows) - 1);
    if (last && json_integer_value(json_array_get(last, 1)) == from_ns)
        json_array_set_new(last, 1, json_integer(to_ns));
    else
        json_array_append_new(windows, json_pack("[I, I]", (json_int_t)from_ns, (json_int_t)to_ns));
}

/* Each gets a like share of what is left, and a little of what led up to its time. */
static void add_around(const struct report *report, const GArray *times_ns, struct items *items,
                       struct names *names, json_t *windows)
{
    int64_t done_ns = MAX(report->from_ns, report->run->events_from_ns);
    double all_bytes = estimate_bytes(report);
    double ns_per_byte = (double)report->run->elapsed_ns / MAX(all_bytes, 1);
    int64_t lead_ns = (int64_t)MIN(ns_per_byte * DETAIL_BYTES / (times_ns->len + 1) / 8, 1e18);
    for (guint i = 0; i <= times_ns->len && done_ns < report->to_ns; i++) {
        int64_t from_ns =
            i ? MAX(g_array_index(times_ns, int64_t, i - 1) - lead_ns, done_ns) : done_ns;
        size_t used = MIN(items_size(items), DETAIL_BYTES);
        size_t share = (DETAIL_BYTES - used) / (times_ns->len + 1 - i);
        if (from_ns >= report->to_ns)
            break;
        /* Going on would cut every open call in two. */
        if (i == 0 && all_bytes < DETAIL_BYTES)
            share = DETAIL_BYTES;
        done_ns = items_add_window(items, names, from_ns, report->to_ns, used + share);
        add_window(windows, from_ns, done_ns);
    }
}

static json_t *list_owners(const struct names *names)
{
    json_t *owners = json_object();
    for (guint i = 0; i < names->all->len; i++) {
        const struct name *name = names->all->pdata[i];
        g_autofree char *number = g_strdup_printf("%u", name->number);
        if (name->kind == NAMED_CONTEXT || name->is_mutex)
            json_object_set_new(owners, number,
                                json_pack("{s:s, s:I, s:I}", "name", name->text, "id",
                                          (json_int_t)name->id, "priority",
                                          (json_int_t)name->priority));
    }
    return owners;
}

json_t *part_of_timeline(const struct report *report, const GArray *times_ns, GError **error)
{
    g_auto(Names) names;
    names_init(&names, report->store, report->run, &report->filter);
    g_auto(Items) items;
    items_init(&items);
    g_autoptr(json_t) windows = json_array();
    if (!report->has_window) {
        add_around(report, times_ns, &items, &names, windows);
    } else if (items_add_window(&items, &names, report->from_ns, report->to_ns,
                                CHOSEN_WINDOW_BYTES) == report->to_ns) {
        add_window(windows, report->from_ns, report->to_ns);
    } else {
        return FAIL_NULL(error,
                         "the window has more than about 15 million calls, the limit of a page; "
                         "choose a shorter one, or export perfetto");
    }
    bytes_room(&items.bytes, 1);
    bytes_gzip(&items.bytes);
    g_autofree char *packed = g_base64_encode(items.bytes.data, items.bytes.size);
    return json_pack("{s:O, s:O, s:o, s:s}", "windows", windows, "texts", items.texts, "owners",
                     list_owners(&names), "items", packed);
}
