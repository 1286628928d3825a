#include "host/profile/player.h"

#include "host/profile/state.h"

enum {
    EVENTS_PER_STEP = 4096,
};

struct player *player_new(unsigned cores, struct timebase timebase, struct frame_source source)
{
    struct player *player = g_new(struct player, 1);
    *player = (struct player){merger_new(cores, timebase, source), profile_new(cores, timebase), 0};
    return player;
}

void player_free(struct player *player)
{
    if (!player)
        return;
    merger_free(player->merger);
    profile_free(player->profile);
    g_free(player);
}

/* Nearly all events are runs of calls on one stack. This takes such a run straight from the frame,
 * with the decoder's and the core's state in registers. Returns how many it took. */
__attribute__((flatten, noinline)) static uint64_t play_calls(struct player *player,
                                                              struct stream *stream, uint64_t most)
{
    struct profile *profile = player->profile;
    struct core *core = &profile->cores[stream->number];
    struct call_clock clock = call_clock_of(profile, core);
    const struct timebase timebase = stream->timebase;
    const int64_t until_ns = player->merger->current_until_ns;
    const uint8_t *in = stream->next;
    uint64_t ticks = stream->ticks;
    uint64_t count = 0;
    most = core->active && stream->next_special > stream->sequence
               ? MIN(most, stream->next_special - stream->sequence)
               : 0;
    for (struct call_record call; count < most && in < stream->end; count++) {
        const uint8_t *next = stream_decode_call(stream, in, &call);
        int64_t time_ns = next ? timebase_ns(&timebase, ticks + call.distance_ticks) : INT64_MAX;
        if (time_ns >= until_ns)
            break;
        apply_call(profile, &clock, time_ns, call.is_entry, call.function);
        ticks += call.distance_ticks;
        in = next;
    }
    core->debt = clock.debt;
    stream->next = in;
    stream->ticks = ticks;
    stream->sequence += count;
    player->now_ns = count > 0 ? timebase_ns(&timebase, ticks) : player->now_ns;
    return count;
}

bool player_step(struct player *player, int64_t until_ns)
{
    struct merger *merger = player->merger;
    struct profile *profile = player->profile;
    for (uint64_t i = 0; i < EVENTS_PER_STEP; i++) {
        const struct event *event = merger_next(merger, until_ns);
        if (!event)
            return false;
        player->now_ns = event->time_ns;
        profile_apply(profile, event);
        if (merger->current)
            i += play_calls(player, merger->current, EVENTS_PER_STEP - 1 - i);
    }
    merger_pause(merger);
    return true;
}

void player_archive(struct player *player, struct archive *archive)
{
    ARCHIVE_SIGNED(archive, player->now_ns);
    merger_archive(player->merger, archive);
    profile_archive(player->profile, archive);
}
