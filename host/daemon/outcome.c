#include "host/daemon/outcome.h"

#include "host/daemon/notes.h"
#include "host/elf/probes.h"
#include "host/elf/sources.h"
#include "host/store/results.h"
#include "host/store/scheduling.h"
#include "host/store/trim.h"

#define NS_PER_SECOND INT64_C(1000000000)

enum {
    /* More call paths than this are stored only now and then. */
    FEW_PATHS = 16384,
    MANY_PATHS_SPACING_US = 30 * G_USEC_PER_SEC,
    TRIM_SPACING_US = 2 * G_USEC_PER_SEC,
    /* With less of the run, a core is not counted as busy. */
    BUSY_PERCENT = 1,
};

static void name_function(struct recording *recording, uint32_t function)
{
    const struct library *library = libraries_find(&recording->target->libraries, function);
    struct image *image = library ? library->image : recording->plan->image;
    uint32_t index = function - (library ? library->first_function : 0);
    uint64_t address =
        (uint32_t)(recording->code_base + ((uint64_t)function << recording->code_shift));
    if (library && !image) {
        g_autofree char *name = g_strdup_printf("(function %u of a library that is gone)", index);
        store_add_symbol(recording->plan->store, &recording->run, function,
                         &(struct symbol){name, .address = library->base});
        return;
    }
    if (index < image_probe_count(image) && !recording->run.is_agentless)
        address = image_probe(image, index).address;
    const struct function_symbol *found = image_function_at(image, address);
    g_autofree char *name = found ? readable_name(found->symbol)
                                  : g_strdup_printf("0x%08" G_GINT64_MODIFIER "x", address);
    g_autofree char *raw = found ? g_utf8_make_valid(found->symbol, -1) : NULL;
    address = found ? found->address : address;
    struct source_place place = image_source_of(image, address);
    store_add_symbol(recording->plan->store, &recording->run, function,
                     &(struct symbol){name, raw, place.file, place.line,
                                      address + (library ? library->base : 0)});
}

static void store_sums(struct recording *recording, const struct profile_results *results,
                       bool with_paths)
{
    size_t index = 0;
    for (const struct function_sum *sum; (sum = sum_table_next(&results->sums.functions, &index));)
        if (sum->function <= INT32_MAX &&
            g_hash_table_add(recording->named_functions, GUINT_TO_POINTER(sum->function)))
            name_function(recording, sum->function);
    store_add_load(recording->plan->store, &recording->run, 0, results->core_ns);
    store_add_sums(recording->plan->store, &recording->run, results, with_paths);
}

/* A site is a return address. After a tail call, it is the exit probe's, and says nothing. */
static void name_site(struct recording *recording, uint32_t site)
{
    struct image *image = recording->plan->image;
    uint32_t address = image_code_address(image, recording->code_base + site) - 2;
    const struct function_symbol *function = image_function_at(image, address);
    if (!function || g_str_has_prefix(function->symbol, "rts_"))
        return;
    g_autofree char *name = readable_name(function->symbol);
    struct source_place place = image_line_at(image, address);
    g_autofree char *file = place.file ? g_path_get_basename(place.file) : NULL;
    g_autofree char *whole = file ? g_strdup_printf("%s (%s:%d)", name, file, place.line) : NULL;
    store_add_site(recording->plan->store, &recording->run, site, whole ? whole : name);
}

static void store_scheduling(struct recording *recording, const struct profile_results *results)
{
    struct store *store = recording->plan->store;
    for (guint i = 0; i < results->objects->len; i++)
        store_add_object(store, &recording->run,
                         &g_array_index(results->objects, struct object_info, i));
    size_t index = 0;
    for (const struct measure *measure;
         (measure = sum_table_next(&results->sums.measures, &index));)
        if (measure->kind == MEASURE_SITE)
            name_site(recording, (uint32_t)measure->subject);
    store_add_jobs_and_marks(store, &recording->run, &results->sums);
    g_autoptr(GArray) deadlocks = profile_find_deadlocks(recording->player->profile);
    store_set_deadlocks(store, &recording->run, deadlocks);
}

/* In totals mode the events give no times of threads or cores: the target's sums are whole, and
 * theirs may not be. */
void outcome_store_results(struct recording *recording, bool is_last)
{
    struct profile *profile = recording->player->profile;
    const struct profile_results *results =
        profile_settle(profile, recording->player->now_ns, is_last);
    store_add_contexts(recording->plan->store, &recording->run, results);
    store_scheduling(recording, results);
    if (recording->run.mode == RTS_MODE_TOTALS) {
        store_add_measures(recording->plan->store, &recording->run, &results->sums);
    } else {
        int64_t now_us = g_get_monotonic_time();
        bool with_paths =
            is_last || now_us - recording->paths_stored_us >
                           (profile_path_count(profile) <= FEW_PATHS ? G_USEC_PER_SEC / 4
                                                                     : MANY_PATHS_SPACING_US);
        if (with_paths)
            recording->paths_stored_us = now_us;
        store_sums(recording, results, with_paths);
        recording->run.elapsed_ns = recording->player->now_ns;
    }
    profile_forget(profile);
}

void outcome_take_totals(struct recording *recording)
{
    struct totals *totals = recording->target->totals;
    if (!recording->is_paused && recording->player) {
        struct totals_state state = totals_state(totals);
        if (state.until_ticks > recording->run.origin_ticks)
            recording->run.elapsed_ns =
                MAX(recording->run.elapsed_ns, recording_ns(recording, state.until_ticks));
        recording->run.stale_ns =
            recording->run.elapsed_ns -
            CLAMP(recording_ns(recording, MAX(state.fresh_ticks, recording->run.origin_ticks)), 0,
                  recording->run.elapsed_ns);
        totals_take(totals, recording->new_totals, &recording->totals_loss);
    } else {
        g_autofree struct profile_results *unwanted = g_new0(struct profile_results, 1);
        sums_init(&unwanted->sums);
        totals_take(totals, unwanted, &(struct totals_loss){0});
        sums_clear(&unwanted->sums);
        totals_start_anew(totals);
    }
}

/* The cores report at different times. What one has not accounted for is unknown, unless it was
 * off. */
static void level_cores(struct recording *recording, bool were_cores_off)
{
    for (unsigned core = 0; core < recording->run.cores; core++) {
        struct recording_stream *stream = &recording->streams[core];
        int64_t *new_ns = recording->new_totals->core_ns[core];
        for (enum owner owner = 0; owner < OWNERS; owner++)
            stream->summed_ns += new_ns[owner];
        for (enum owner owner = 0; owner < OWNERS; owner++) {
            int64_t added_ns = owner == (were_cores_off ? OWNER_IDLE : OWNER_UNKNOWN)
                                   ? recording->run.elapsed_ns - stream->summed_ns
                                   : 0;
            new_ns[owner] += added_ns - stream->added_ns[owner];
            stream->added_ns[owner] = added_ns;
        }
        stream->thread_ns += new_ns[OWNER_THREAD];
    }
}

static void commit_totals(struct recording *recording, bool has_ended)
{
    struct run *run = &recording->run;
    struct profile_results *results = recording->new_totals;
    outcome_take_totals(recording);
    struct totals_state state = totals_state(recording->target->totals);
    level_cores(recording, state.is_final && !recording->was_paused && !recording->earlier_run_id);
    size_t index = 0;
    for (const struct scope *scope; (scope = sum_table_next(&results->sums.scopes, &index));)
        store_add_context(recording->plan->store, run,
                          &(struct context_info){.id = scope->context, .has_changed = true});
    store_sums(recording, results, false);
    sums_clear(&results->sums);
    *results = (struct profile_results){0};
    sums_init(&results->sums);

    unsigned busy_cores = 0;
    for (unsigned core = 0; core < run->cores; core++)
        busy_cores += recording->streams[core].thread_ns > run->elapsed_ns / 100 * BUSY_PERCENT;
    run->has_shared_clock = recording->takes_turns && busy_cores > 1 && !recording->has_turns;
    run->lost_scheduling = profile_tally(recording->player->profile)->lost_events;
    run->untabled_calls = recording->totals_loss.untabled_calls;
    run->lost_events = 2 * (run->untabled_calls + recording->totals_loss.skipped_calls);
    run->stale_ns = state.is_final ? 0 : run->stale_ns;
    run->is_complete =
        has_ended && run->lost_events == 0 &&
        (run->end == RUN_EXIT ? state.is_final || recording->is_paused : state.is_whole);
}

/* After a stop every stream ends a little early, by what its ring still held. */
static int find_silent_core(const struct recording *recording)
{
    const struct run *run = &recording->run;
    int64_t expected_ns =
        MIN(run->elapsed_ns, recording_ns(recording, recording->latest_ticks) - NS_PER_SECOND / 10);
    for (unsigned core = 0; core < run->cores && run->end != RUN_CUT && !recording->is_paused;
         core++) {
        const struct stream *stream = &recording->player->merger->streams[core];
        if (!stream->has_stopped &&
            (run->end != RUN_STOPPED || stream_known_until(stream) < expected_ns))
            return (int)core;
    }
    return -1;
}

static void judge_events(struct recording *recording, bool has_ended)
{
    struct run *run = &recording->run;
    const struct profile_tally *tally = profile_tally(recording->player->profile);
    run->lost_events = tally->lost_events;
    run->has_shared_clock = recording->takes_turns && tally->had_parallel_threads &&
                            (!recording->has_turns || recording->has_lost_turns);
    run->silent_core = find_silent_core(recording);
    run->is_complete =
        has_ended && run->lost_events == 0 && !recording->has_lost_turns && run->silent_core < 0;
    for (unsigned core = 0; core < run->cores && run->mode == RTS_MODE_FLIGHT; core++)
        run->is_complete &= !recording->streams[core].has_early_records;
}

void outcome_commit(struct recording *recording, bool is_last)
{
    struct store *store = recording->plan->store;
    struct run *run = &recording->run;
    outcome_store_results(recording, is_last);
    (run->mode == RTS_MODE_TOTALS ? commit_totals : judge_events)(
        recording, is_last && (run->end == RUN_STOPPED || run->end == RUN_EXIT));
    notes_commit(recording->notes, is_last);
    if (recording->earlier_run_id)
        store_inherit_names(store, run, recording->earlier_run_id);
    frame_log_flush(recording->log);
    store_update_run(store, run);
    int64_t now_us = g_get_monotonic_time();
    if (recording->plan->most_event_bytes > 0 &&
        (is_last || now_us - recording->trimmed_us > TRIM_SPACING_US)) {
        recording->trimmed_us = now_us;
        store_trim_events(store, recording->plan->most_event_bytes, is_last ? 0 : run->id);
    }
    store_commit(store);
}
