/* The load of each core, with a bar of who had it. */
#include "host/report/report.h"
#include "host/report/text.h"

enum {
    BAR_CELLS = 25,
};

static const struct part {
    const char *column, *legend, *unicode, *ascii;
} parts[] = {
    {"thread_ns", "threads", "█", "#"}, {"irq_ns", "interrupts", "▓", "!"},
    {"agent_ns", "agent", "▒", "+"},    {"away_ns", "away", "░", "~"},
    {"idle_ns", "idle", "·", "."},      {"unknown_ns", "unknown", "?", "?"},
};

/* It rounds where each part ends, so every bar has the same length. */
static struct value draw_bar(const struct rows *rows, GString *scratch)
{
    double elapsed_ns = (double)MAX(rows_get(rows, "elapsed_ns").integer, 1);
    double so_far_ns = 0;
    int drawn = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        so_far_ns += (double)rows_get(rows, parts[i].column).integer;
        for (; drawn < BAR_CELLS && drawn + 0.5 < BAR_CELLS * so_far_ns / elapsed_ns; drawn++)
            g_string_append(scratch, glyph(parts[i].unicode, parts[i].ascii));
    }
    return text_value(scratch->str);
}

static const struct derived_column load_extras[] = {{"share", draw_bar}};

const struct layout load_layout = {
    query_load,
    "start_ns core load_percent thread_ns irq_ns agent_ns away_ns idle_ns unknown_ns share",
    load_extras,
    G_N_ELEMENTS(load_extras),
    400,
};

void print_load_legend(FILE *out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        fprintf(out, "%s %s%s", glyph(parts[i].unicode, parts[i].ascii), parts[i].legend,
                i + 1 < G_N_ELEMENTS(parts) ? "  " : "\n");
}

bool report_load(const struct report *report, GError **error)
{
    if (!print_report(report, &load_layout, error))
        return false;
    if (report->format == FORMAT_TABLE) {
        fputc('\n', report->out);
        print_load_legend(report->out);
    }
    return true;
}
