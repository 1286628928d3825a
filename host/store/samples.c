#include "host/store/samples.h"

#include "host/decode/archive.h"
#include "host/profile/sums.h"
#include "host/store/select.h"

enum {
    MAX_SUMS_IN_MEMORY = 40000,
    MAX_STORED_DEPTH = 1024,
};

/* Of an edge, `detail` is the caller, and otherwise the address. */
struct sample_sum {
    int64_t routine, detail, context;
    uint32_t core;
    bool is_edge;
    int64_t count;
    /* So that recursion counts a sample once. */
    uint64_t last_sample;
};

void store_add_routine(struct store *store, const struct run *run, int64_t routine,
                       const struct routine_description *description)
{
    EXECUTE(store, "INSERT OR IGNORE INTO routines VALUES (?, ?, ?, ?, ?, ?)", INTEGER(run->id),
            INTEGER(routine), text_value(description->name), text_value(description->library),
            text_value(description->file), INTEGER_IF(description->line > 0, description->line));
}

void store_add_instruction(struct store *store, const struct run *run, int64_t routine,
                           uint32_t address, const char *text, const char *other_file, int line)
{
    EXECUTE(store, "INSERT OR IGNORE INTO instructions VALUES (?, ?, ?, ?, ?, ?)", INTEGER(run->id),
            INTEGER(routine), INTEGER(address), text_value(text), text_value(other_file),
            INTEGER_IF(line > 0, line));
}

static guint hash_sum(const void *pointer)
{
    const struct sample_sum *sum = pointer;
    return hash_of_pair((uint64_t)sum->routine << 32 ^ (uint64_t)sum->detail) +
           (guint)sum->context * 64 + sum->core;
}

static gboolean is_same_sum(const void *first, const void *second)
{
    const struct sample_sum *a = first;
    const struct sample_sum *b = second;
    return a->routine == b->routine && a->detail == b->detail && a->context == b->context &&
           a->core == b->core && a->is_edge == b->is_edge;
}

GHashTable *sample_sums_new(void)
{
    return g_hash_table_new_full(hash_sum, is_same_sum, g_free, NULL);
}

void store_add_sample_sums(struct store *store, const struct run *run, GHashTable *sums)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, sums);
    for (void *item; g_hash_table_iter_next(&all, &item, NULL);) {
        const struct sample_sum *sum = item;
        EXECUTE(store,
                sum->is_edge ? "INSERT INTO sample_edges VALUES (?1, ?3, ?2, ?4, ?5, ?6) ON "
                               "CONFLICT DO UPDATE SET samples = samples + ?6"
                             : "INSERT INTO sample_sums VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON "
                               "CONFLICT DO UPDATE SET samples = samples + ?6",
                INTEGER(run->id), INTEGER(sum->routine), INTEGER(sum->detail),
                INTEGER(sum->context), INTEGER(sum->core), INTEGER(sum->count));
    }
    g_hash_table_remove_all(sums);
}

static void add_once(GHashTable *sums, struct sample_sum key)
{
    struct sample_sum *sum = g_hash_table_lookup(sums, &key);
    if (!sum) {
        g_hash_table_add(sums, g_memdup2(&key, sizeof key));
    } else if (sum->last_sample != key.last_sample) {
        sum->count += key.count;
        sum->last_sample = key.last_sample;
    }
}

struct tally {
    struct store *store;
    const struct run *run;
    GHashTable *sums;
};

static void add_up(void *self, const struct sample *sample)
{
    static uint64_t samples;
    const struct tally *tally = self;
    struct sample_sum key = {
        sample->routines[0], sample->address, sample->context, sample->core, false,
        sample->count,       ++samples};
    add_once(tally->sums, key);
    key.is_edge = true;
    for (size_t i = 0; i < sample->depth; i++) {
        key.routine = sample->routines[i];
        key.detail = i + 1 < sample->depth ? sample->routines[i + 1]
                     : sample->is_cut      ? ROUTINE_UNKNOWN
                                           : ROUTINE_ROOT;
        add_once(tally->sums, key);
        key.detail = ROUTINE_ANY;
        add_once(tally->sums, key);
    }
    if (g_hash_table_size(tally->sums) > MAX_SUMS_IN_MEMORY)
        store_add_sample_sums(tally->store, tally->run, tally->sums);
}

/* Each as its distance from the one before, which is mostly short. */
static size_t archive_routines(struct archive *archive, int64_t *routines, size_t depth)
{
    depth = archive_number(archive, depth, MAX_STORED_DEPTH);
    for (size_t i = 0; i < depth; i++) {
        int64_t earlier = i > 0 ? routines[i - 1] : 0;
        routines[i] = earlier + archive_signed(archive, routines[i] - earlier);
    }
    return depth;
}

void store_add_sample(struct store *store, const struct run *run, GHashTable *sums,
                      const struct sample *sample)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autofree int64_t *routines = g_memdup2(sample->routines, sample->depth * sizeof *routines);
    struct archive archive = archive_saving(bytes);
    archive_routines(&archive, routines, sample->depth);
    EXECUTE(store, "INSERT OR IGNORE INTO sample_rows VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            INTEGER(run->id), INTEGER(sample->time_ns), INTEGER(sample->core),
            INTEGER(sample->context), INTEGER(sample->address), INTEGER(sample->count),
            INTEGER(sample->is_cut), BLOB(bytes->data, bytes->len));
    add_up(&(struct tally){store, run, sums}, sample);
}

static size_t read_sampled_routines(const void *bytes, size_t size,
                                    int64_t routines[MAX_STORED_DEPTH])
{
    struct archive archive = archive_loading(bytes, size);
    size_t depth = archive_routines(&archive, routines, 0);
    return archive.is_damaged ? 0 : depth;
}

void store_visit_samples(struct store *store, const struct run *run, int64_t from_ns, int64_t to_ns,
                         sample_visitor *visit, void *self)
{
    int64_t routines[MAX_STORED_DEPTH] = {0};
    sqlite3_stmt *row =
        QUERY(store,
              "SELECT time_ns, context, samples, core, address, is_cut, routines FROM sample_rows"
              " WHERE run_id = ? AND time_ns >= ? AND time_ns < ?",
              INTEGER(run->id), INTEGER(from_ns), INTEGER(to_ns));
    while (statement_step(store, row)) {
        struct value blob = statement_value(row, 6);
        struct sample sample = {sqlite3_column_int64(row, 0),
                                sqlite3_column_int64(row, 1),
                                sqlite3_column_int64(row, 2),
                                (unsigned)sqlite3_column_int(row, 3),
                                (uint32_t)sqlite3_column_int64(row, 4),
                                sqlite3_column_int(row, 5),
                                routines,
                                read_sampled_routines(blob.bytes, blob.size, routines)};
        if (sample.depth > 0)
            visit(self, &sample);
        else
            store_fail_as_damaged(store);
    }
}

void store_select_sample_window(struct store *store, const struct run *run, int64_t from_ns,
                                int64_t to_ns)
{
    g_autoptr(GHashTable) sums = sample_sums_new();
    store_hide_sums(store);
    store_visit_samples(store, run, from_ns, to_ns, add_up, &(struct tally){store, run, sums});
    store_add_sample_sums(store, run, sums);
}

void sample_stack_function(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    int64_t routines[MAX_STORED_DEPTH] = {0};
    const void *bytes = sqlite3_value_blob(values[0]);
    size_t depth = read_sampled_routines(bytes, (size_t)sqlite3_value_bytes(values[0]), routines);
    GString *list = g_string_new("[");
    while (depth-- > 0)
        g_string_append_printf(list, "%" G_GINT64_FORMAT "%s", routines[depth], depth ? "," : "");
    sqlite3_result_text(context, g_string_free(g_string_append_c(list, ']'), false), -1, g_free);
}
