/* The report of rtscope instrument. */
#include "host/instrument/budget.h"
#include "host/outline/outline.h"
#include "host/report/listing.h"

enum {
    DEFAULT_ROWS = 30,
};

/* In the order of the rows: what a user may have to act on comes first. */
enum group {
    OVER_BUDGET,
    UNSAFE,
    PROBED,
    LEFT_OUT,
    GROUPS,
};

static enum group group_of(const struct verdict *verdict)
{
    if (!verdict->reason)
        return PROBED;
    if (verdict->reason == over_budget_reason)
        return OVER_BUDGET;
    return verdict->is_left_out ? LEFT_OUT : UNSAFE;
}

bool report_probes(const struct report *report, const struct program *program,
                   const struct verdict *verdicts, GError **error)
{
    static const char *const names[] = {"probed", "name", "reason", "symbol", "address"};
    g_auto(Listing) listing;
    listing_init(&listing, names, G_N_ELEMENTS(names), 3);
    unsigned counts[GROUPS] = {0};
    for (enum group group = 0; group < GROUPS; group++) {
        for (uint32_t i = 0; i < program->routine_count; i++) {
            if (group_of(&verdicts[i]) != group || program->routines[i].is_cold)
                continue;
            const struct routine *routine = &program->routines[i];
            counts[group]++;
            listing_add(&listing, (const struct value[]){INTEGER(group == PROBED),
                                                         text_value(verdicts[i].name),
                                                         text_value(verdicts[i].reason),
                                                         text_value(routine->symbol->symbol),
                                                         INTEGER(routine->address)});
        }
    }
    if (!listing_print(&listing, report, DEFAULT_ROWS, error))
        return false;
    if (report->format == FORMAT_TABLE)
        fprintf(report->out,
                "\nProbed %u functions. %u cannot be probed safely, and %u are the agent's or were "
                "not chosen.\n",
                counts[PROBED], counts[UNSAFE], counts[LEFT_OUT] + counts[OVER_BUDGET]);
    return true;
}
