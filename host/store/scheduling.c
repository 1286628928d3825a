#include "host/store/scheduling.h"

#include "host/store/select.h"

#define JOB_COLUMNS \
    "context, end_ns, response_ns, coalesce(latency_ns, -1), coalesce(deadline_ns, 0), has_ended"

enum {
    /* Of all threads, on each side of a job. */
    NEARBY_JOBS = 5000,
};

#define MEASURE_NAME(NAME, name) name,
static const char *const measure_names[MEASURE_KINDS] = {MEASURES(MEASURE_NAME)};

void store_add_measures(struct store *store, const struct run *run, const struct sums *sums)
{
    g_autoptr(GByteArray) histogram = g_byte_array_new();
    size_t index = 0;
    for (const struct measure *measure; (measure = sum_table_next(&sums->measures, &index));) {
        if (measure->kind == MEASURE_SITE)
            continue;
        histogram_save(&measure->histogram, g_byte_array_set_size(histogram, 0));
        EXECUTE(store,
                "INSERT INTO measures VALUES (?1, ?2, ?3, ?4, ?5, ?6, percentile(?8, 50, ?6, ?7), "
                "percentile(?8, 99, ?6, ?7), ?7, ?8, ?9, ?10, ?11)"
                " ON CONFLICT DO UPDATE SET count = count + ?4, total_ns = total_ns + ?5,"
                " (min_ns, p50_ns, p99_ns, max_ns, histogram) = (SELECT l, percentile(h, 50, l, "
                "m), percentile(h, 99, l, m), m, h FROM"
                " (SELECT merge_two(histogram, ?8) h, min(min_ns, ?6) l, max(max_ns, ?7) m)),"
                " longest_start_ns = iif(?7 > max_ns, ?9, longest_start_ns), longest_context = "
                "iif(?7 > max_ns, ?10, longest_context),"
                " longest_site = iif(?7 > max_ns, ?11, longest_site)",
                INTEGER(run->id), text_value(measure_names[measure->kind]),
                INTEGER(measure->subject), INTEGER(measure->count), INTEGER(measure->total_ns),
                INTEGER_IF(measure->min_ns != INT64_MAX, measure->min_ns),
                INTEGER_IF(measure->max_ns >= 0, measure->max_ns),
                histogram->len > 0 ? BLOB(histogram->data, histogram->len) : NULL_VALUE,
                INTEGER(measure->longest.start_ns), INTEGER(measure->longest.context),
                INTEGER(measure->longest.site));
    }
}

void store_add_jobs_and_marks(struct store *store, const struct run *run, const struct sums *sums)
{
    static const char *const kinds[RTS_MARK_KINDS] = {NULL, "span", "value", "message"};
    for (guint i = 0; i < sums->jobs->len; i++) {
        const struct job *job = &g_array_index(sums->jobs, struct job, i);
        EXECUTE(store, "INSERT OR IGNORE INTO job_rows VALUES (?, ?, ?, ?, ?, ?, ?)",
                INTEGER(run->id), INTEGER(job->end_ns), INTEGER(job->thread),
                INTEGER(job->end_ns - job->release_ns),
                INTEGER_IF(job->start_ns >= 0, job->start_ns - job->release_ns),
                INTEGER_IF(job->deadline_ns > 0, job->deadline_ns), INTEGER(job->has_ended));
    }
    for (guint i = 0; i < sums->marks->len; i++) {
        const struct mark *mark = &g_array_index(sums->marks, struct mark, i);
        g_autofree char *name = g_utf8_make_valid(mark->name, -1);
        EXECUTE(store, "INSERT INTO mark_rows VALUES (?, ?, ?, ?, ?, ?, ?)", INTEGER(run->id),
                INTEGER(mark->end_ns), INTEGER(mark->context), INTEGER(mark->core),
                text_value(kinds[mark->kind]), text_value(name),
                INTEGER_IF(mark->kind != RTS_MARK_MESSAGE, mark->kind == RTS_MARK_VALUE
                                                               ? mark->value
                                                               : mark->end_ns - mark->start_ns));
    }
}

void store_add_object(struct store *store, const struct run *run, const struct object_info *object)
{
    static const char *const kinds[] = {"mutex", "inheriting mutex", "semaphore", "queue", "other"};
    EXECUTE(store,
            "INSERT INTO objects VALUES (?1, ?2, iif(?3 = '', ?4 || ' ' || ?2, ?3), ?4)"
            " ON CONFLICT DO UPDATE SET name = excluded.name, kind = ?4"
            " WHERE (name, kind) != (excluded.name, ?4)",
            INTEGER(run->id), INTEGER(object->id), text_value(object->name),
            text_value(kinds[MIN((unsigned)object->kind, G_N_ELEMENTS(kinds) - 1)]));
}

void store_add_site(struct store *store, const struct run *run, uint32_t site, const char *name)
{
    EXECUTE(store, "INSERT OR IGNORE INTO sites VALUES (?, ?, ?)", INTEGER(run->id), INTEGER(site),
            text_value(name));
}

void store_set_deadlocks(struct store *store, const struct run *run, const GArray *links)
{
    EXECUTE(store, "DELETE FROM deadlocks WHERE run_id = ?", INTEGER(run->id));
    for (guint i = 0; i < links->len; i++) {
        const struct deadlock_link *link = &g_array_index(links, struct deadlock_link, i);
        EXECUTE(store, "INSERT OR IGNORE INTO deadlocks VALUES (?, ?, ?, ?, ?)", INTEGER(run->id),
                INTEGER(link->thread), INTEGER(link->mutex), INTEGER(link->holder),
                INTEGER(link->site));
    }
}

struct rows *query_jobs(struct store *store, const struct run *run, const struct filter *filter,
                        GError **error)
{
    return select_sorted(
        store, run, filter,
        "SELECT thread, thread_id, jobs, deadline_ns, missed, p50_ns, p99_ns, max_ns, "
        "latency_p50_ns, latency_max_ns,"
        " period_ns, jitter_ns, open_ns FROM jobs WHERE run = " RUN_NAME THREAD_IS("thread_id"),
        "jobs DESC, thread_id", error);
}

struct rows *query_longest_jobs(struct store *store, const struct run *run,
                                const struct filter *filter, GError **error)
{
    g_autofree char *select =
        g_strdup_printf("SELECT context AS thread_id, end_ns - response_ns AS release_ns, "
                        "max(response_ns) AS response_ns"
                        " FROM job_rows WHERE run_id = ?1 AND end_ns BETWEEN %" G_GINT64_FORMAT
                        " AND %" G_GINT64_FORMAT " GROUP BY context, end_ns / %" G_GINT64_FORMAT,
                        filter->from_ns, filter->to_ns, filter->interval_ns);
    return select_sorted(store, run, filter, select, "release_ns", error);
}

struct rows *query_locks(struct store *store, const struct run *run, const struct filter *filter,
                         GError **error)
{
    return select_sorted(
        store, run, filter,
        "SELECT name, kind, id, takes, waits, wait_ns, max_wait_ns, hold_ns, max_hold_ns, "
        "inversions, longest_waiter,"
        " wait_site, longest_holder, hold_site, inverted_by FROM locks WHERE run = " RUN_NAME,
        "kind NOT LIKE '%mutex', wait_ns DESC, takes DESC, id", error);
}

struct rows *query_irqs(struct store *store, const struct run *run, const struct filter *filter,
                        GError **error)
{
    return select_sorted(store, run, filter,
                         "SELECT name, number, count, total_ns, p50_ns, max_ns, nested, max_depth, "
                         "mean_latency_ns, max_latency_ns"
                         " FROM irqs WHERE count > 0 AND run = " RUN_NAME,
                         "total_ns DESC, number", error);
}

struct rows *query_marks(struct store *store, const struct run *run, const struct filter *filter,
                         GError **error)
{
    g_autofree char *select = g_strdup_printf(
        "SELECT kind, name, count(*) AS count, min(end_ns - iif(kind = 'span', value, 0)) AS "
        "first_ns, max(end_ns) AS last_ns,"
        " iif(kind = 'span', sum(value), NULL) AS total_ns, iif(kind = 'span', max(value), NULL) "
        "AS max_ns,"
        " iif(kind = 'value', min(value), NULL) AS least, iif(kind = 'value', round(avg(value), "
        "3), NULL) AS mean,"
        " iif(kind = 'value', max(value), NULL) AS most FROM mark_rows WHERE run_id = ?1 AND "
        "end_ns BETWEEN %" G_GINT64_FORMAT " AND %" G_GINT64_FORMAT CONTEXT_IS CORE_IS
        " GROUP BY kind, name",
        filter->from_ns, filter->to_ns);
    return select_sorted(store, run, filter, select,
                         "kind = 'message', kind, total_ns DESC, first_ns", error);
}

struct rows *query_lock_orders(struct store *store, const struct run *run,
                               const struct filter *filter, GError **error)
{
    G_STATIC_ASSERT(ORDER_BITS == 28);
    return select_sorted(
        store, run, filter,
        "SELECT held, wanted, coalesce(h.name, '?') AS held_name,"
        " coalesce(w.name, '?') AS wanted_name, c.name AS thread, s.name AS site"
        " FROM (SELECT subject >> 28 AS held, subject & 0xfffffff AS wanted, * FROM measures"
        " WHERE run_id = ?1 AND kind = 'order')"
        " LEFT JOIN objects h ON (h.run_id, h.object) = (?1, held)"
        " LEFT JOIN objects w ON (w.run_id, w.object) = (?1, wanted)"
        " LEFT JOIN contexts c ON (c.run_id, c.context) = (?1, longest_context)"
        " LEFT JOIN sites s ON (s.run_id, s.site) = (?1, longest_site)",
        "held, wanted", error);
}

struct rows *query_deadlocks(struct store *store, const struct run *run,
                             const struct filter *filter, GError **error)
{
    return select_sorted(
        store, run, filter,
        "SELECT d.context AS id, c.name AS thread, b.name AS mutex, h.name AS holder,"
        " s.name AS site FROM deadlocks d LEFT JOIN contexts c USING (run_id, context)"
        " LEFT JOIN objects b USING (run_id, object) LEFT JOIN sites s USING (run_id, site)"
        " LEFT JOIN contexts h ON (h.run_id, h.context) = (?1, d.holder) WHERE d.run_id = ?1",
        "id", error);
}

int64_t count_longer_jobs(struct store *store, const struct run *run, int64_t thread,
                          int64_t response_ns, int64_t from_ns, int64_t to_ns)
{
    return statement_number(store,
                            QUERY(store,
                                  "SELECT count(*) FROM job_rows WHERE run_id = ? AND end_ns "
                                  "BETWEEN ? AND ? AND context = ? AND response_ns > ?",
                                  INTEGER(run->id), INTEGER(from_ns), INTEGER(to_ns),
                                  INTEGER(thread), INTEGER(response_ns)));
}

GByteArray *query_responses(struct store *store, const struct run *run, int64_t thread)
{
    GByteArray *histogram = g_byte_array_new();
    sqlite3_stmt *row = QUERY(
        store,
        "SELECT histogram FROM measures WHERE run_id = ? AND kind = 'response' AND subject = ?",
        INTEGER(run->id), INTEGER(thread));
    if (statement_step(store, row))
        g_byte_array_append(histogram, sqlite3_column_blob(row, 0),
                            (guint)sqlite3_column_bytes(row, 0));
    sqlite3_reset(row);
    return histogram;
}

static bool read_job(struct store *store, sqlite3_stmt *row, struct job *job)
{
    if (!statement_step(store, row))
        return false;
    int64_t release_ns = sqlite3_column_int64(row, 1) - sqlite3_column_int64(row, 2);
    int64_t latency_ns = sqlite3_column_int64(row, 3);
    *job = (struct job){sqlite3_column_int64(row, 0),
                        release_ns,
                        latency_ns < 0 ? -1 : release_ns + latency_ns,
                        sqlite3_column_int64(row, 1),
                        sqlite3_column_int64(row, 4),
                        sqlite3_column_int(row, 5)};
    return true;
}

bool find_job(struct store *store, const struct run *run, const struct filter *filter,
              int64_t at_ns, struct job *job)
{
    sqlite3_stmt *row;
    if (at_ns >= 0)
        row =
            QUERY(store,
                  "SELECT " JOB_COLUMNS
                  " FROM job_rows WHERE run_id = ?1 AND end_ns > ?6" CONTEXT_IS " ORDER BY end_ns",
                  FILTER_VALUES(run, filter), INTEGER(at_ns));
    else if (filter->from_ns > 0 || filter->to_ns < run->elapsed_ns)
        row = QUERY(store,
                    "SELECT " JOB_COLUMNS
                    " FROM job_rows WHERE run_id = ?1 AND end_ns BETWEEN ?6 AND ?7 AND end_ns - "
                    "response_ns >= ?8" CONTEXT_IS " ORDER BY response_ns DESC, end_ns LIMIT 1",
                    FILTER_VALUES(run, filter), INTEGER(filter->from_ns), INTEGER(filter->to_ns),
                    INTEGER(run->events_from_ns));
    else
        row = QUERY(store,
                    "SELECT " JOB_COLUMNS " FROM (SELECT subject AS context, max_ns AS response_ns,"
                    " longest_start_ns + max_ns AS end_ns, run_id FROM measures WHERE run_id = ?1"
                    " AND kind IN ('response', 'open job')" CONTEXT_IS
                    " ORDER BY max_ns DESC LIMIT 1)"
                    " CROSS JOIN job_rows USING (run_id, end_ns, context, response_ns)",
                    FILTER_VALUES(run, filter));
    bool is_found = read_job(store, row, job);
    sqlite3_reset(row);
    return is_found;
}

GArray *find_similar_jobs(struct store *store, const struct run *run, const struct job *job,
                          int64_t least_ns, int64_t most_ns, unsigned count)
{
    GArray *jobs = g_array_new(false, false, sizeof(struct job));
    sqlite3_stmt *row =
        QUERY(store,
              "SELECT " JOB_COLUMNS " FROM (SELECT * FROM (SELECT * FROM job_rows WHERE run_id = "
              "?1 AND end_ns < ?2 ORDER BY end_ns DESC LIMIT ?3)"
              " UNION ALL SELECT * FROM (SELECT * FROM job_rows WHERE run_id = ?1 AND end_ns > ?2 "
              "ORDER BY end_ns LIMIT ?3))"
              " WHERE context = ?4 AND has_ended AND response_ns BETWEEN ?5 AND ?6 AND end_ns - "
              "response_ns >= ?7 ORDER BY abs(end_ns - ?2) LIMIT ?8",
              INTEGER(run->id), INTEGER(job->end_ns), INTEGER(NEARBY_JOBS), INTEGER(job->thread),
              INTEGER(least_ns), INTEGER(most_ns), INTEGER(run->events_from_ns), INTEGER(count));
    for (struct job other; read_job(store, row, &other);)
        g_array_append_val(jobs, other);
    return jobs;
}

static struct description_of describe(struct store *store, sqlite3_stmt *row)
{
    bool is_found = statement_step(store, row);
    struct description_of description = {
        g_strdup(is_found ? (const char *)sqlite3_column_text(row, 0) : "?"),
        is_found ? sqlite3_column_int64(row, 1) : -1, is_found && sqlite3_column_int(row, 2)};
    sqlite3_reset(row);
    return description;
}

struct description_of describe_context(struct store *store, const struct run *run, int64_t context)
{
    return describe(
        store,
        QUERY(
            store,
            "SELECT name, coalesce(priority, -1), 0 FROM contexts WHERE run_id = ? AND context = ?",
            INTEGER(run->id), INTEGER(context)));
}

struct description_of describe_object(struct store *store, const struct run *run, uint32_t object)
{
    return describe(
        store,
        QUERY(store,
              "SELECT name, -1, kind != 'mutex' FROM objects WHERE run_id = ? AND object = ?",
              INTEGER(run->id), INTEGER(object)));
}
