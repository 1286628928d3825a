#include "host/analysis/deadlines.h"

#include "host/store/scheduling.h"

static void clear_deadline(void *deadline)
{
    g_free(((struct deadline *)deadline)->thread);
}

GArray *deadlines_new(void)
{
    GArray *deadlines = g_array_new(false, false, sizeof(struct deadline));
    g_array_set_clear_func(deadlines, clear_deadline);
    return deadlines;
}

int64_t deadline_for(const GArray *deadlines, const char *name, int64_t id)
{
    g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, id);
    for (guint i = deadlines->len; i-- > 0;) {
        const struct deadline *deadline = &g_array_index(deadlines, struct deadline, i);
        if (strcmp(deadline->thread, name) == 0 || strcmp(deadline->thread, number) == 0)
            return deadline->ns;
    }
    return 0;
}

int64_t longest_response_ns(const struct rows *jobs)
{
    if (rows_get(jobs, "max_ns").type == VALUE_NULL && rows_get(jobs, "jobs").integer > 0)
        return -1;
    return MAX(rows_get(jobs, "max_ns").integer, rows_get(jobs, "open_ns").integer);
}

struct value count_misses(struct store *store, const struct run *run, const struct filter *filter,
                          const struct rows *jobs, int64_t deadline_ns)
{
    if (deadline_ns == 0 || deadline_ns == rows_get(jobs, "deadline_ns").integer)
        return rows_get(jobs, "missed");
    int64_t longest_ns = longest_response_ns(jobs);
    if (longest_ns >= 0 && longest_ns <= deadline_ns)
        return INTEGER(0);
    if (filter->from_ns < run->events_from_ns ||
        (run->mode == RTS_MODE_TOTALS && run->lost_scheduling > 0))
        return NULL_VALUE;
    return INTEGER(count_longer_jobs(store, run, rows_get(jobs, "thread_id").integer, deadline_ns,
                                     filter->from_ns, filter->to_ns));
}
