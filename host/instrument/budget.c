#include "host/instrument/budget.h"

const char over_budget_reason[] =
    "it is too short and too hot for the budget; its time stays with its callers";

static int compare_lengths(const void *first, const void *second, void *argument)
{
    const struct usage *a = (const struct usage *)argument + *(const uint32_t *)first;
    const struct usage *b = (const struct usage *)argument + *(const uint32_t *)second;
    double a_ns = (double)a->total_ns / (double)a->calls;
    double b_ns = (double)b->total_ns / (double)b->calls;
    return (a_ns < b_ns) - (a_ns > b_ns);
}

int64_t fit_budget(const struct program *program, const struct usage *usages, int64_t most_calls,
                   struct verdict *verdicts)
{
    g_autoptr(GArray) longest_first = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < program->routine_count; i++)
        if (!verdicts[i].reason && usages[i].calls > 0)
            g_array_append_val(longest_first, i);
    g_array_sort_with_data(longest_first, compare_lengths, (void *)usages);
    int64_t calls = 0;
    for (guint rank = 0; rank < longest_first->len; rank++) {
        uint32_t index = g_array_index(longest_first, uint32_t, rank);
        if (calls + usages[index].calls <= most_calls) {
            calls += usages[index].calls;
        } else {
            verdicts[index].reason = over_budget_reason;
            verdicts[index].is_left_out = true;
        }
    }
    return calls;
}
