#include "host/profile/player.h"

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

bool player_step(struct player *player, int64_t until_ns)
{
    struct merger *merger = player->merger;
    struct profile *profile = player->profile;
    for (unsigned i = 0; i < EVENTS_PER_STEP; i++) {
        const struct event *event = merger_next(merger, until_ns);
        if (!event)
            return false;
        player->now_ns = event->time_ns;
        profile_apply(profile, event);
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
