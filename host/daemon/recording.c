#include "host/daemon/recording.h"

#include "host/elf/probes.h"
#include "host/elf/sources.h"
#include "host/store/results.h"

#define NS_PER_SECOND INT64_C(1000000000)

enum {
    /* A window replays about this much, and checkpoints add little to the disk. */
    CHECKPOINT_SPACING_BYTES = 512 * 1024,
    CHECKPOINT_SPACING_PER_BYTE = 32,
    /* More call paths than this are stored only now and then. */
    FEW_PATHS = 16384,
    MANY_PATHS_SPACING_US = 30 * G_USEC_PER_SEC,
    MAX_NAMED_FUNCTIONS = 1000000,
    MAX_CODE_SHIFT = 16,
};

struct recording *recording_new(const struct recording_plan *plan)
{
    struct recording *recording = g_new0(struct recording, 1);
    recording->plan = plan;
    recording->run.end = RUN_CUT;
    recording->run.silent_core = -1;
    g_autofree char *firmware = g_filename_display_name(plan->image->path);
    g_autofree char *source = g_filename_display_name(plan->source);
    store_add_run(plan->store, &recording->run, plan->name, firmware, source);
    store_add_symbol(plan->store, &recording->run, FUNCTION_UNKNOWN,
                     &(struct symbol){.name = "(unknown)"});
    recording->log = frame_log_open(plan->store, recording->run.id);
    recording->named_functions = g_hash_table_new(NULL, NULL);
    recording->next_checkpoint_bytes = CHECKPOINT_SPACING_BYTES;
    recording->paths_stored_us = g_get_monotonic_time();
    return recording;
}

void recording_free(struct recording *recording)
{
    player_free(recording->player);
    frame_log_close(recording->log);
    g_hash_table_unref(recording->named_functions);
    run_clear(&recording->run);
    g_free(recording);
}

bool recording_is_left_by(const struct recording *recording, struct frame frame)
{
    return frame.kind == RTS_FRAME_IMAGE && recording->is_described &&
           ((frame.sequence == 0 && recording->has_events) ||
            frame.time_ticks < recording->described_at_ticks);
}

static bool check_image(const struct recording_plan *plan, const struct event *event,
                        const char *build_id, GError **error)
{
    const struct image *image = plan->image;
    if (event->image.version != RTS_PROTOCOL_VERSION)
        return FAIL(error,
                    "%s speaks protocol %" G_GUINT64_FORMAT " and this rtscope speaks %d; use "
                    "the rtscope that the firmware's agent came from",
                    plan->source, event->image.version, RTS_PROTOCOL_VERSION);
    /* The wire carries a long id's beginning. */
    if (!*build_id || !g_str_has_prefix(image->build_id, build_id))
        return FAIL(error,
                    "%s is not the firmware on %s (build id %s, target has %s); pass the ELF "
                    "that was running",
                    image->path, plan->source, image->build_id, *build_id ? build_id : "none");
    if (event->image.cores < 1 || event->image.cores > MAX_STREAMS)
        return FAIL(error, "%s has %" G_GUINT64_FORMAT " cores and the limit is %d; record fewer",
                    plan->source, event->image.cores, MAX_STREAMS);
    if (event->image.clock_hz < MIN_CLOCK_HZ || event->image.clock_hz > INT64_MAX ||
        event->image.code_shift > MAX_CODE_SHIFT)
        return FAIL(error,
                    "%s has a clock of %" G_GUINT64_FORMAT " Hz, or a bad description; "
                    "rts_port_clock_hz must give at least %d",
                    plan->source, event->image.clock_hz, MIN_CLOCK_HZ);
    return true;
}

static bool add_image(struct recording *recording, struct frame frame, GError **error)
{
    struct event event;
    if (!frame_next_notice(&frame, &event) || event.type != RTS_IMAGE)
        return true;
    g_autofree char *build_id = hex_of(event.text, event.text_bytes);
    if (!check_image(recording->plan, &event, build_id, error))
        return false;
    recording->described_at_ticks = frame.time_ticks;
    if (recording->is_described)
        return true;
    recording->is_described = true;
    recording->code_base = event.image.code_base;
    recording->code_shift = event.image.code_shift;
    recording->takes_turns = event.image.flags & RTS_IMAGE_TAKES_TURNS;
    recording->run.build_id = g_steal_pointer(&build_id);
    recording->run.cores = (unsigned)event.image.cores;
    recording->run.clock_hz = event.image.clock_hz;
    recording->run.is_emulated = event.image.flags & RTS_IMAGE_EMULATED;
    while (frame_next_notice(&frame, &event))
        if (event.type == RTS_COST)
            store_add_cost(recording->plan->store, &recording->run, &event);
    store_note_uncertainty(recording->plan->store, &recording->run);
    return true;
}

static void add_end(struct recording *recording, struct frame frame)
{
    struct event event;
    if (!frame_next_notice(&frame, &event) || event.type != RTS_END)
        return;
    recording->is_over = true;
    recording->run.end = event.end.is_fault ? RUN_FAULT : RUN_EXIT;
    recording->run.exit_status = (int)(uint32_t)event.end.status;
}

static void add_to_stream(struct recording *recording, const struct frame *frame)
{
    struct recording_stream *stream = &recording->streams[frame->stream];
    if (frame->kind == RTS_FRAME_TURNS) {
        int32_t missing = (int32_t)(frame->sequence - stream->next_turn_frame);
        if (missing < 0)
            return;
        recording->has_lost_turns |= missing > 0 && stream->has_frames;
        recording->has_turns = true;
        stream->next_turn_frame = frame->sequence + 1;
    } else {
        if (!stream->has_frames)
            stream->first_ticks = frame->time_ticks;
        stream->has_frames = recording->has_events = true;
        recording->latest_ticks = MAX(recording->latest_ticks, frame->time_ticks);
    }
    frame_log_append(recording->log, frame);
}

/* Frames of an unknown kind are passed over. */
bool recording_add(struct recording *recording, struct frame frame, size_t wire_bytes,
                   GError **error)
{
    if (frame.kind != RTS_FRAME_TURNS)
        recording->run.wire_bytes += (int64_t)wire_bytes;
    if (frame.kind == RTS_FRAME_IMAGE)
        return add_image(recording, frame, error);
    if (frame.kind == RTS_FRAME_END)
        add_end(recording, frame);
    else if (frame.stream >= (recording->is_described ? recording->run.cores : MAX_STREAMS))
        recording->run.damaged_bytes += (int64_t)wire_bytes;
    else if (frame.kind == RTS_FRAME_EVENTS || frame.kind == RTS_FRAME_TURNS)
        add_to_stream(recording, &frame);
    return true;
}

/* The run starts with the earliest frame of any stream. False while one is still to begin. */
static bool find_origin(struct recording *recording)
{
    bool have_all_begun = true;
    recording->run.origin_ticks = recording->latest_ticks;
    for (unsigned i = 0; i < recording->run.cores; i++) {
        const struct recording_stream *stream = &recording->streams[i];
        have_all_begun &= stream->has_frames;
        if (stream->has_frames)
            recording->run.origin_ticks = MIN(recording->run.origin_ticks, stream->first_ticks);
    }
    return have_all_begun;
}

static struct timebase timebase_of_run(const struct run *run)
{
    return timebase_of(run->clock_hz, run->origin_ticks);
}

static void start_player(struct recording *recording)
{
    recording->player = player_new(recording->run.cores, timebase_of_run(&recording->run),
                                   frame_log_source(recording->log));
    store_load_costs(recording->plan->store, &recording->run,
                     profile_costs(recording->player->profile));
}

static void name_function(struct recording *recording, uint32_t function)
{
    struct image *image = recording->plan->image;
    uint64_t address =
        (uint32_t)(recording->code_base + ((uint64_t)function << recording->code_shift));
    if (function < image_probe_count(image))
        address = image_probe(image, function).address;
    const struct function_symbol *found = image_function_at(image, address);
    g_autofree char *name = found ? readable_name(found->symbol)
                                  : g_strdup_printf("0x%08" G_GINT64_MODIFIER "x", address);
    g_autofree char *raw = found ? g_utf8_make_valid(found->symbol, -1) : NULL;
    address = found ? found->address : address;
    struct source_place place = image_source_of(image, address);
    store_add_symbol(recording->plan->store, &recording->run, function,
                     &(struct symbol){name, raw, place.file, place.line, address});
}

static void store_results(struct recording *recording, int64_t now_ns, bool is_last)
{
    struct store *store = recording->plan->store;
    struct profile *profile = recording->player->profile;
    const struct profile_results *results = profile_settle(profile, now_ns, is_last);
    size_t index = 0;
    for (const struct function_sum *sum; (sum = sum_table_next(&results->sums.functions, &index));)
        if (sum->function <= INT32_MAX &&
            g_hash_table_add(recording->named_functions, GUINT_TO_POINTER(sum->function)))
            name_function(recording, sum->function);

    int64_t now_us = g_get_monotonic_time();
    bool with_paths =
        is_last ||
        now_us - recording->paths_stored_us >
            (profile_path_count(profile) <= FEW_PATHS ? G_USEC_PER_SEC / 4 : MANY_PATHS_SPACING_US);
    if (with_paths)
        recording->paths_stored_us = now_us;
    store_add_contexts(store, &recording->run, results);
    store_add_load(store, &recording->run, 0, results->core_ns);
    store_add_sums(store, &recording->run, results, with_paths);
    profile_forget(profile);
    recording->run.elapsed_ns = now_ns;
}

static bool check_limits(const struct recording *recording, GError **error)
{
    if (profile_tally(recording->player->profile)->has_too_many_threads)
        return FAIL(error,
                    "%s has more than %d live threads, the limit; check that the kernel calls "
                    "rts_hook_thread_exit",
                    recording->plan->source, MAX_LIVE_THREADS);
    if (g_hash_table_size(recording->named_functions) > MAX_NAMED_FUNCTIONS)
        return FAIL(error, "%s has called more than a million functions, the limit; probe fewer",
                    recording->plan->source);
    return store_check(recording->plan->store, error);
}

static bool play(struct recording *recording, GError **error)
{
    struct player *player = recording->player;
    int64_t duration_ns = recording->plan->duration_ns;
    for (bool has_more = true; has_more;) {
        has_more = player_step(player, duration_ns ? duration_ns + 1 : INT64_MAX);
        if (profile_is_full(player->profile))
            store_results(recording, player->now_ns, false);
        uint64_t progress = merger_progress(player->merger);
        if (progress >= recording->next_checkpoint_bytes) {
            size_t size = store_add_checkpoint(recording->plan->store, &recording->run, player);
            recording->next_checkpoint_bytes =
                progress + MAX(CHECKPOINT_SPACING_BYTES, CHECKPOINT_SPACING_PER_BYTE * size);
        }
        if (!check_limits(recording, error))
            return false;
    }
    if (player->merger->state == MERGER_PAUSED) {
        recording->is_over = true;
        recording->run.end = RUN_STOPPED;
        player->now_ns = duration_ns;
    }
    return true;
}

/* A core that hangs with interrupts masked holds the others' events back, but not for ever. */
static bool is_long_overdue(const struct recording *recording)
{
    struct timebase timebase = timebase_of_run(&recording->run);
    return recording->plan->duration_ns > 0 &&
           timebase_ns(&timebase, recording->latest_ticks) - NS_PER_SECOND >
               recording->plan->duration_ns;
}

bool recording_advance(struct recording *recording, GError **error)
{
    if (!recording->is_described)
        return store_check(recording->plan->store, error);
    if (!recording->player && find_origin(recording))
        start_player(recording);
    if (recording->player && !play(recording, error))
        return false;
    recording->is_over |= is_long_overdue(recording);
    return store_check(recording->plan->store, error);
}

/* After a stop every stream ends a little early, by what its ring still held. */
static int find_silent_core(const struct recording *recording)
{
    const struct run *run = &recording->run;
    struct timebase timebase = timebase_of_run(run);
    int64_t expected_ns =
        MIN(run->elapsed_ns, timebase_ns(&timebase, recording->latest_ticks) - NS_PER_SECOND / 10);
    for (unsigned core = 0; core < run->cores && run->end != RUN_CUT; core++) {
        const struct stream *stream = &recording->player->merger->streams[core];
        if (!stream->has_stopped &&
            (run->end != RUN_STOPPED || stream_known_until(stream) < expected_ns))
            return (int)core;
    }
    return -1;
}

static void commit(struct recording *recording, bool is_last)
{
    struct run *run = &recording->run;
    store_results(recording, recording->player->now_ns, is_last);
    const struct profile_tally *tally = profile_tally(recording->player->profile);
    run->lost_events = tally->lost_events;
    run->has_shared_clock = recording->takes_turns && tally->had_parallel_threads &&
                            (!recording->has_turns || recording->has_lost_turns);
    run->silent_core = find_silent_core(recording);
    run->is_complete = is_last && run->lost_events == 0 && !recording->has_lost_turns &&
                       run->silent_core < 0 && (run->end == RUN_STOPPED || run->end == RUN_EXIT);
    frame_log_flush(recording->log);
    store_update_run(recording->plan->store, run);
    store_commit(recording->plan->store);
}

void recording_commit(struct recording *recording)
{
    if (recording->player)
        commit(recording, false);
}

bool recording_finish(struct recording *recording, enum run_end end, GError **error)
{
    if (!recording->is_over)
        recording->run.end = end;
    if (!recording->player) {
        find_origin(recording);
        start_player(recording);
    }
    recording->player->merger->is_final = true;
    bool has_played = check_limits(recording, error) && play(recording, error);
    if (!has_played)
        recording->run.end = RUN_CUT;
    commit(recording, true);
    return has_played && store_check(recording->plan->store, error);
}
