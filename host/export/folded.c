/* A line for each stack: its frames with semicolons between, a space, and its weight. */
#include "host/analysis/stacks.h"
#include "host/export/export.h"

/* Without recursion, as a stack may be very deep. */
static void append_frames(GString *line, const struct stacks *stacks, uint32_t leaf, GArray *path)
{
    g_array_set_size(path, 0);
    for (uint32_t at = leaf; at != NO_STACK; at = stacks->all[at].parent)
        g_array_append_val(path, at);
    for (guint depth = path->len; depth-- > 0;) {
        size_t start = line->len;
        g_string_append(line, stacks->all[g_array_index(path, uint32_t, depth)].text);
        /* The format has no escape for it. */
        for (char *semicolon = line->str + start; (semicolon = strchr(semicolon, ';'));)
            *semicolon = ':';
        g_string_append_c(line, depth ? ';' : ' ');
    }
}

bool export_folded(const struct report *report, GError **error)
{
    g_auto(Names) names;
    names_init(&names, report->store, report->run, &report->filter);
    g_auto(Stacks) stacks = {0};
    if (!stacks_gather(&stacks, &names, report->is_of_samples, error))
        return false;
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < stacks.count; i++) {
        if (stacks.all[i].own == 0)
            continue;
        append_frames(g_string_truncate(line, 0), &stacks, i, path);
        fprintf(report->out, "%s%" G_GINT64_FORMAT "\n", line->str, stacks.all[i].own);
    }
    return true;
}
