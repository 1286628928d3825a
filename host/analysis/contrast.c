#include "host/analysis/contrast.h"

#include "host/store/scheduling.h"

enum {
    /* Each has to be played. */
    JOBS_OF_A_KIND = 3,
};

static struct difference *find(GArray *differences, GHashTable *places, enum cause cause,
                               int64_t by, uint32_t function)
{
    char *key = g_strdup_printf("%d %" G_GINT64_FORMAT " %u", cause, by, function);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
    if (place == 0)
        place = g_array_append_val(differences,
                                   ((struct difference){cause, by, function, .long_ns = 0}))
                    ->len;
    g_hash_table_replace(places, key, GUINT_TO_POINTER(place));
    return &g_array_index(differences, struct difference, place - 1);
}

static void add(GArray *differences, GHashTable *places, const struct explanation *explanation,
                bool is_long, unsigned jobs)
{
    for (guint i = 0; i < explanation->parts->len; i++) {
        const struct part *part = explanation->parts->pdata[i];
        struct difference *difference =
            find(differences, places, part->cause, part->by, part->function);
        *(is_long ? &difference->long_ns : &difference->usual_ns) += (double)part->ns / jobs;
    }
    GHashTableIter all;
    g_hash_table_iter_init(&all, explanation->calls);
    for (void *function, *calls; g_hash_table_iter_next(&all, &function, &calls);) {
        struct difference *difference =
            find(differences, places, CAUSE_RUNNING, CONTEXT_IDLE, GPOINTER_TO_UINT(function));
        *(is_long ? &difference->long_calls : &difference->usual_calls) +=
            (double)GPOINTER_TO_SIZE(calls) / jobs;
    }
}

static int compare_differences(const void *first, const void *second)
{
    const struct difference *a = first;
    const struct difference *b = second;
    double a_ns = ABS(a->long_ns - a->usual_ns);
    double b_ns = ABS(b->long_ns - b->usual_ns);
    return (a_ns < b_ns) - (a_ns > b_ns);
}

struct contrast contrast_jobs(struct store *store, const struct run *run,
                              const struct explanation *explanation, int64_t limit_ns)
{
    const struct job *job = &explanation->job;
    g_autoptr(GArray) usual = find_similar_jobs(store, run, job, 0, limit_ns, JOBS_OF_A_KIND);
    g_autoptr(GArray) others = find_similar_jobs(store, run, job, limit_ns + 1, INT64_MAX,
                                                 usual->len ? JOBS_OF_A_KIND - 1 : 0);
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct contrast contrast = {1 + others->len, usual->len,
                                g_array_new(false, false, sizeof(struct difference))};
    if (usual->len > 0)
        add(contrast.differences, places, explanation, true, contrast.long_jobs);
    for (guint i = 0; i < others->len + usual->len; i++) {
        bool is_long = i < others->len;
        g_autoptr(Explanation) other =
            explain_job(store, run,
                        is_long ? &g_array_index(others, struct job, i)
                                : &g_array_index(usual, struct job, i - others->len));
        add(contrast.differences, places, other, is_long,
            is_long ? contrast.long_jobs : contrast.usual_jobs);
    }
    g_array_sort(contrast.differences, compare_differences);
    return contrast;
}
