/* The load of each core, with a bar of who had it. */
#include "host/report/report.h"
#include "host/text/terminal.h"
#include "host/text/text.h"

enum {
    MIN_BAR_CELLS = 8,
    MAX_BAR_CELLS = 25,
    /* What the figures of a core take beside it. */
    FIGURES_WIDTH = 72,
};

static const struct part {
    enum owner owner;
    const char *column, *legend, *unicode, *ascii;
} parts[] = {
    {OWNER_THREAD, "thread_ns", "threads", "█", "#"},
    {OWNER_IRQ, "irq_ns", "interrupts", "▓", "!"},
    {OWNER_AGENT, "agent_ns", "agent", "▒", "+"},
    {OWNER_AWAY, "away_ns", "away", "░", "~"},
    {OWNER_IDLE, "idle_ns", "idle", "·", "."},
    {OWNER_UNKNOWN, "unknown_ns", "unknown", "?", "?"},
};

/* It rounds where each part ends, so every bar has the same length. */
void append_load_bar(GString *out, const int64_t owners_ns[OWNERS], int cells)
{
    double all_ns = 0;
    for (enum owner owner = 0; owner < OWNERS; owner++)
        all_ns += (double)owners_ns[owner];
    double so_far_ns = 0;
    int drawn = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        so_far_ns += (double)owners_ns[parts[i].owner];
        for (; drawn < cells && drawn + 0.5 < cells * so_far_ns / MAX(all_ns, 1); drawn++)
            g_string_append(out, glyph(parts[i].unicode, parts[i].ascii));
    }
}

static int bar_cells(void)
{
    size_t width = terminal_width(stdout);
    return width < FIGURES_WIDTH + MIN_BAR_CELLS ? 0
                                                 : (int)MIN(width - FIGURES_WIDTH, MAX_BAR_CELLS);
}

static struct value draw_bar(const struct rows *rows, GString *scratch)
{
    int64_t owners_ns[OWNERS];
    if (rows_get(rows, "idle_ns").type == VALUE_NULL)
        return NULL_VALUE;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        owners_ns[parts[i].owner] = rows_get(rows, parts[i].column).integer;
    append_load_bar(scratch, owners_ns, bar_cells());
    return text_value(scratch->str);
}

static const struct derived_column load_extras[] = {{"share", draw_bar}};

const struct layout load_layout = {
    query_load,
    "start_ns core load_percent thread_ns irq_ns agent_ns away_ns idle_ns unknown_ns share",
    load_extras,
    G_N_ELEMENTS(load_extras),
    400,
    NULL,
};

void print_load_legend(FILE *out)
{
    for (size_t i = 0; bar_cells() > 0 && i < G_N_ELEMENTS(parts); i++)
        fprintf(out, "%s %s%s", glyph(parts[i].unicode, parts[i].ascii), parts[i].legend,
                i + 1 < G_N_ELEMENTS(parts) ? "  " : "\n");
}

bool report_load(const struct report *report, GError **error)
{
    if (!print_report(report, &load_layout, error))
        return false;
    if (report->format == FORMAT_TABLE && !report->run->is_agentless) {
        fputc('\n', report->out);
        print_load_legend(report->out);
    }
    return true;
}
