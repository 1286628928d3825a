#include "host/daemon/recording.h"

#include "host/daemon/last_states.h"
#include "host/daemon/notes.h"
#include "host/daemon/outcome.h"
#include "host/daemon/tallies.h"
#include "host/elf/vectors.h"
#include "host/store/results.h"
#include "host/store/scheduling.h"
#include "host/text/text.h"

#define NS_PER_SECOND INT64_C(1000000000)
/* By then every row has had several chances to arrive. */
#define TOTALS_PATIENCE_NS (60 * NS_PER_SECOND)

enum {
    /* A window replays about this much, and checkpoints add little to the disk. */
    CHECKPOINT_SPACING_BYTES = 512 * 1024,
    CHECKPOINT_SPACING_PER_BYTE = 32,
    MAX_NAMED_FUNCTIONS = 1000000,
};

/* The kit numbers interrupts as the vector table does. */
static GPtrArray *name_handlers(const struct image *image)
{
    g_autoptr(GArray) handlers = image_handlers(image);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; image_has_kit(image) && i < handlers->len; i++) {
        uint32_t address = g_array_index(handlers, uint32_t, i);
        const struct function_symbol *handler = address ? image_function_at(image, address) : NULL;
        g_ptr_array_add(names, handler ? readable_name(handler->symbol) : NULL);
    }
    return names;
}

struct recording *recording_new(const struct recording_plan *plan, struct target *target)
{
    struct recording *recording = g_new0(struct recording, 1);
    recording->plan = plan;
    recording->target = target;
    recording->earlier_run_id = target->last_run_id;
    recording->run.end = RUN_CUT;
    recording->run.silent_core = -1;
    recording->run.handler_names = name_handlers(plan->image);
    g_autofree char *firmware = g_filename_display_name(plan->image->path);
    g_autofree char *source = g_filename_display_name(plan->source);
    store_add_run(plan->store, &recording->run, plan->name, firmware, source);
    store_add_symbol(plan->store, &recording->run, FUNCTION_UNKNOWN,
                     &(struct symbol){.name = "(unknown)"});
    recording->log = frame_log_open(plan->store, recording->run.id);
    recording->named_functions = g_hash_table_new(NULL, NULL);
    recording->new_totals = g_new0(struct profile_results, 1);
    sums_init(&recording->new_totals->sums);
    recording->last_states = last_states_new();
    recording->notes = notes_new(recording);
    recording->tallies = tallies_new(recording);
    recording->next_checkpoint_bytes = CHECKPOINT_SPACING_BYTES;
    recording->paths_stored_us = g_get_monotonic_time();
    return recording;
}

void recording_free(struct recording *recording)
{
    player_free(recording->player);
    frame_log_close(recording->log);
    g_hash_table_unref(recording->named_functions);
    sums_clear(&recording->new_totals->sums);
    g_free(recording->new_totals);
    last_states_free(recording->last_states);
    notes_free(recording->notes);
    tallies_free(recording->tallies);
    run_clear(&recording->run);
    g_free(recording);
}

static void log_frame(struct recording *recording, unsigned stream, const uint8_t *frame,
                      const uint8_t *end)
{
    frame_log_append(
        recording->log,
        &(struct frame){.body = frame + RTS_BODY_OFFSET, .end = end, .stream = stream});
}

/* Turns arrive before their records, so the last run may have got some of this one's. */
static void inherit_turns(struct recording *recording, unsigned stream)
{
    g_autoptr(GArray) turns = g_steal_pointer(&recording->target->unused_turns[stream]);
    for (guint next = 0; turns && next < turns->len;) {
        uint8_t frame[RTS_MAX_BODY_BYTES];
        uint8_t *out = rts_put_header(frame, RTS_FRAME_TURNS, stream, &(struct rts_position){0});
        for (; next < turns->len && out + RTS_MAX_RECORD_BYTES < frame + sizeof frame; next++) {
            const struct turn *turn = &g_array_index(turns, struct turn, next);
            out = RTS_PUT_NOTICE(out, TURN, turn->record, turn->away_ns, turn->ran_ns, 0);
        }
        log_frame(recording, stream, frame, out);
    }
}

static void forgive_gaps(struct recording *recording)
{
    for (unsigned i = 0; i < MAX_STREAMS; i++)
        recording->streams[i].is_resuming = true;
}

void recording_describe(struct recording *recording)
{
    const struct description *description = &recording->target->description;
    const struct event *event = &description->image;
    struct run *run = &recording->run;
    recording->is_described = true;
    recording->described_at_ticks = description->time_ticks;
    recording->code_base = event->image.code_base;
    recording->code_shift = event->image.code_shift;
    recording->takes_turns = event->image.flags & RTS_IMAGE_TAKES_TURNS;
    run->build_id = hex_of(event->text, event->text_bytes);
    run->cores = (unsigned)event->image.cores;
    run->clock_hz = event->image.clock_hz;
    run->is_emulated = event->image.flags & RTS_IMAGE_EMULATED || recording->plan->is_emulated;
    run->is_agentless = event->image.flags & RTS_IMAGE_AGENTLESS;
    run->is_linux = event->image.flags & RTS_IMAGE_IS_LINUX;
    run->has_estimated_switches = event->image.flags & RTS_IMAGE_ESTIMATES_SWITCHES;
    run->mode = description_mode(description);
    for (guint i = 0; i < description->costs->len; i++)
        store_add_cost(recording->plan->store, run,
                       &g_array_index(description->costs, struct event, i));
    store_note_uncertainty(recording->plan->store, run);
    for (unsigned i = 0; i < run->cores; i++)
        inherit_turns(recording, i);
    if (recording->earlier_run_id || run->mode == RTS_MODE_FLIGHT)
        forgive_gaps(recording);
}

static void add_end(struct recording *recording, struct frame frame)
{
    struct event event;
    if (!frame_next_notice(&frame, &event) || event.type != RTS_END)
        return;
    recording->is_over = true;
    recording->firmware_goes_on = event.end.goes_on;
    recording->run.end = event.end.goes_on    ? RUN_STOPPED
                         : event.end.is_fault ? RUN_FAULT
                                              : RUN_EXIT;
    notes_expect_heap_frames(recording->notes, (uint32_t)event.end.heap_frames);
    recording->run.exit_status = (int)(uint32_t)event.end.status;
}

static void add_turns(struct recording *recording, const struct frame *frame)
{
    struct recording_stream *stream = &recording->streams[frame->stream];
    int32_t missing = (int32_t)(frame->sequence - stream->next_turn_frame);
    if (missing < 0)
        return;
    recording->has_lost_turns |= missing > 0 && stream->has_frames &&
                                 (stream->next_turn_frame > 0 || !recording->earlier_run_id);
    recording->has_turns = true;
    stream->next_turn_frame = frame->sequence + 1;
    frame_log_append(recording->log, frame);
}

static void add_events(struct recording *recording, const struct frame *frame)
{
    struct recording_stream *stream = &recording->streams[frame->stream];
    if (!stream->has_frames) {
        stream->first_ticks = frame->time_ticks;
        stream->has_early_records = frame->sequence > 0;
    }
    uint8_t pause[RTS_MAX_RECORD_BYTES];
    if (stream->is_resuming)
        log_frame(
            recording, (unsigned)frame->stream, pause,
            rts_put_header(pause, (enum rts_frame_kind)FRAME_PAUSE, 0, &(struct rts_position){0}));
    stream->is_resuming = false;
    stream->has_frames = recording->has_events = true;
    recording->latest_ticks = MAX(recording->latest_ticks, frame->time_ticks);
    frame_log_append(recording->log, frame);
}

/* The run starts with the earliest frame of any stream, or with the sums. */
static void start_player(struct recording *recording)
{
    struct run *run = &recording->run;
    run->origin_ticks =
        recording->target->totals ? totals_state(recording->target->totals).from_ticks : UINT64_MAX;
    for (unsigned i = 0; i < run->cores; i++)
        if (recording->streams[i].has_frames)
            run->origin_ticks = MIN(run->origin_ticks, recording->streams[i].first_ticks);
    recording->player = player_new(run->cores, timebase_of(run->clock_hz, run->origin_ticks),
                                   frame_log_source(recording->log));
    store_load_costs(recording->plan->store, run, profile_costs(recording->player->profile));
    if (run->mode == RTS_MODE_FLIGHT)
        profile_observe(recording->player->profile, last_states_observer(recording->last_states));
}

static void add_sums(struct recording *recording, const struct frame *frame)
{
    struct totals *totals = recording->target->totals;
    if (totals_is_left_by(totals, frame)) {
        if (!recording->player && recording->has_events)
            start_player(recording);
        outcome_take_totals(recording);
    }
    totals_add(totals, *frame);
    recording->has_events |= !recording->is_paused && totals_state(totals).until_ticks > 0;
}

static void add_catalog(struct recording *recording, struct frame frame)
{
    if (recording->target->totals)
        add_sums(recording, &frame);
    for (struct event event; frame_next_notice(&frame, &event);) {
        g_autofree char *name = g_utf8_make_valid(event.text, -1);
        struct context_info context = {.name = name, .has_changed = true};
        if (event.type == RTS_THREAD) {
            context.id = (uint32_t)event.thread.id;
            context.priority = (uint32_t)event.thread.priority;
            context.stack_size = (uint32_t)event.thread.stack_size;
            context.deadline_ns = (int64_t)(uint32_t)event.thread.deadline_us * 1000;
        } else if (event.type == RTS_OBJECT) {
            store_add_object(
                recording->plan->store, &recording->run,
                &(struct object_info){(uint32_t)event.object.id, (int)event.object.kind, name});
        } else if (event.type == RTS_LIBRARY) {
            libraries_add(&recording->target->libraries, &event);
        } else if (event.type == RTS_IRQ) {
            context.id = CONTEXT_OF_IRQ(event.irq.number);
        }
        if (context.id != CONTEXT_IDLE)
            store_add_context(recording->plan->store, &recording->run, &context);
        last_states_add(recording->last_states, &event);
    }
}

/* Frames of an unknown kind are passed over. */
void recording_add(struct recording *recording, struct frame frame, size_t wire_bytes)
{
    if (frame.kind != RTS_FRAME_TURNS)
        recording->run.wire_bytes += (int64_t)wire_bytes;
    if (frame.kind == RTS_FRAME_END)
        add_end(recording, frame);
    else if (frame.stream >= (recording->is_described ? recording->run.cores : MAX_STREAMS))
        recording->run.damaged_bytes += (int64_t)wire_bytes;
    else if (frame.kind == RTS_FRAME_TURNS)
        add_turns(recording, &frame);
    else if (frame.kind == RTS_FRAME_EVENTS && !recording->is_paused)
        add_events(recording, &frame);
    else if (frame.kind == RTS_FRAME_SUMS && recording->target->totals)
        add_sums(recording, &frame);
    else if (frame.kind == RTS_FRAME_CATALOG)
        add_catalog(recording, frame);
    else if (frame.kind == RTS_FRAME_NOTES || frame.kind == RTS_FRAME_HEAP)
        notes_add(recording->notes, &frame);
    else if (frame.kind == RTS_FRAME_TALLIES && recording->plan->tracing)
        tallies_add(recording->tallies, frame);
}

void recording_pause(struct recording *recording, bool is_paused)
{
    /* A flight recording arrives only when it is asked for. */
    if (is_paused == recording->is_paused || recording->run.mode == RTS_MODE_FLIGHT)
        return;
    if (recording->target->totals)
        outcome_take_totals(recording);
    recording->is_paused = is_paused;
    recording->was_paused = true;
    forgive_gaps(recording);
}

static bool have_all_begun(const struct recording *recording)
{
    for (unsigned i = 0; i < recording->run.cores; i++)
        if (!recording->streams[i].has_frames)
            return false;
    return !recording->target->totals || totals_state(recording->target->totals).has_begun;
}

int64_t recording_ns(const struct recording *recording, uint64_t ticks)
{
    struct timebase timebase = timebase_of(recording->run.clock_hz, recording->run.origin_ticks);
    return timebase_ns(&timebase, ticks);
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
    int64_t duration_ns = recording->run.mode == RTS_MODE_TRACE ? recording->plan->duration_ns : 0;
    for (bool has_more = true; has_more;) {
        has_more = player_step(player, duration_ns ? duration_ns + 1 : INT64_MAX);
        if (profile_is_full(player->profile))
            outcome_store_results(recording, false);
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

/* Totals can stop only at the end of a lap. A core that hangs with interrupts masked holds the
 * others' events back, but not for ever. */
static bool has_lasted(const struct recording *recording)
{
    int64_t duration_ns = recording->plan->duration_ns;
    if (duration_ns == 0 || recording->run.mode == RTS_MODE_FLIGHT)
        return false;
    struct timebase timebase = timebase_of(recording->run.clock_hz, recording->described_at_ticks);
    int64_t overdue_ns =
        timebase_ns(&timebase, MAX(recording->latest_ticks, timebase.origin_ticks)) - duration_ns;
    if (recording->run.mode == RTS_MODE_TRACE)
        return overdue_ns > NS_PER_SECOND;
    struct totals_state state = totals_state(recording->target->totals);
    uint64_t ticks = overdue_ns > TOTALS_PATIENCE_NS / 6 ? state.lapped_ticks : state.fresh_ticks;
    return overdue_ns > TOTALS_PATIENCE_NS ||
           (state.is_whole &&
            timebase_ns(&timebase, MAX(ticks, timebase.origin_ticks)) >= duration_ns);
}

bool recording_advance(struct recording *recording, GError **error)
{
    if (!recording->is_described)
        return store_check(recording->plan->store, error);
    if (!recording->player && have_all_begun(recording))
        start_player(recording);
    if (recording->player && !play(recording, error))
        return false;
    if (!recording->is_over && has_lasted(recording)) {
        recording->is_over = true;
        recording->run.end = recording->run.mode == RTS_MODE_TOTALS ? RUN_STOPPED : RUN_CUT;
    }
    return store_check(recording->plan->store, error);
}

void recording_commit(struct recording *recording)
{
    if (recording->player)
        outcome_commit(recording, false);
}

bool recording_finish(struct recording *recording, enum run_end end, GError **error)
{
    if (!recording->is_over)
        recording->run.end = end;
    if (!recording->player)
        start_player(recording);
    recording->player->merger->is_final = true;
    bool has_played = check_limits(recording, error) && play(recording, error);
    if (!has_played)
        recording->run.end = RUN_CUT;
    profile_close_jobs(recording->player->profile, recording->player->now_ns);
    if (recording->run.mode == RTS_MODE_FLIGHT) {
        profile_finish(recording->player->profile, recording->player->now_ns);
        outcome_store_results(recording, true);
        last_states_store(recording->last_states, recording);
    }
    tallies_finish(recording->tallies);
    outcome_commit(recording, true);
    if (recording->target->totals)
        totals_start_anew(recording->target->totals);
    for (unsigned i = 0; i < recording->run.cores; i++)
        recording->target->unused_turns[i] =
            stream_copy_unused_turns(&recording->player->merger->streams[i]);
    recording->target->last_run_id = recording->run.id;
    return has_played && store_check(recording->plan->store, error);
}
