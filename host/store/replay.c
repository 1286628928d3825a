#include "host/store/replay.h"

#include "host/store/results.h"
#include "host/store/statement.h"

enum {
    /* Asking for the time costs more than an event. */
    EVENTS_PER_NOTICE = 4096,
};

replay_listener *replay_progress;

size_t store_add_checkpoint(struct store *store, const struct run *run, struct player *player)
{
    g_autoptr(GByteArray) state = g_byte_array_new();
    g_autoptr(GByteArray) packed = g_byte_array_new();
    struct archive archive = archive_saving(state);
    player_archive(player, &archive);
    struct value blob = store_compress(store, state, packed);
    EXECUTE(store, "INSERT OR IGNORE INTO checkpoints VALUES (?, ?, ?, ?)", INTEGER(run->id),
            INTEGER(player->now_ns), INTEGER(PLAYER_STATE_VERSION), blob);
    return state->len;
}

static struct player *new_player(const struct replay *replay, const struct run *run)
{
    struct player *player = player_new(run->cores, timebase_of(run->clock_hz, run->origin_ticks),
                                       frame_log_source(replay->log));
    player->merger->is_final = true;
    store_load_costs(replay->store, run, profile_costs(player->profile));
    return player;
}

void replay_open(struct replay *replay, struct store *store, const struct run *run, int64_t from_ns)
{
    *replay = (struct replay){.store = store, .run = run};
    replay->log = frame_log_open(store, run->id);
    replay->player = new_player(replay, run);

    g_autoptr(GByteArray) state = g_byte_array_new();
    sqlite3_stmt *row = QUERY(store,
                              "SELECT state FROM checkpoints WHERE run_id = ? AND time_ns < ?"
                              " AND version = ? ORDER BY time_ns DESC",
                              INTEGER(run->id), INTEGER(from_ns), INTEGER(PLAYER_STATE_VERSION));
    if (statement_step(store, row) && store_decompress(store, statement_value(row, 0), state)) {
        struct archive archive = archive_loading(state->data, state->len);
        player_archive(replay->player, &archive);
        if (archive.is_damaged) {
            store_fail_as_damaged(store);
            player_free(replay->player);
            replay->player = new_player(replay, run);
        }
    }
    sqlite3_reset(row);
}

void replay_close(struct replay *replay)
{
    if (replay_progress)
        replay_progress(NULL, 0);
    player_free(replay->player);
    frame_log_close(replay->log);
    *replay = (struct replay){0};
}

static void tell_progress(const struct replay *replay)
{
    if (replay_progress)
        replay_progress(replay->run, replay->player->now_ns);
}

static void forget_if_full(struct player *player)
{
    if (profile_is_full(player->profile)) {
        profile_settle(player->profile, player->now_ns, false);
        profile_forget(player->profile);
    }
}

bool replay_step(struct replay *replay, int64_t until_ns)
{
    forget_if_full(replay->player);
    tell_progress(replay);
    return !replay->store->failure && player_step(replay->player, until_ns);
}

void replay_seek(struct replay *replay, struct store *store, const struct run *run, int64_t from_ns)
{
    replay_open(replay, store, run, from_ns);
    /* No core has this number. Finding call paths would take a fifth of the time. */
    profile_limit_paths(replay->player->profile, MAX_STREAMS);
    while (replay_step(replay, from_ns))
        continue;
}

const struct event *replay_next(struct replay *replay, int64_t until_ns)
{
    forget_if_full(replay->player);
    if (++replay->events % EVENTS_PER_NOTICE == 0)
        tell_progress(replay);
    const struct event *event =
        replay->store->failure ? NULL : merger_next(replay->player->merger, until_ns);
    if (event)
        replay->player->now_ns = event->time_ns;
    return event;
}

static void save_sums(struct replay *replay, const struct run *run, const struct window *window,
                      int64_t now_ns, bool is_last)
{
    struct profile *profile = replay->player->profile;
    const struct profile_results *results = profile_settle(profile, now_ns, is_last);
    store_add_load(replay->store, run, window->from_ns, results->core_ns);
    if (window->interval_ns == 0)
        store_add_sums(replay->store, run, results, is_last);
    profile_forget(profile);
}

static void add_up(struct replay *replay, const struct run *run, const struct window *window)
{
    struct player *player = replay->player;
    while (!replay->store->failure && player_step(player, window_end_ns(run, window->to_ns))) {
        tell_progress(replay);
        if (profile_is_full(player->profile))
            save_sums(replay, run, window, player->now_ns, false);
    }
    if (window->interval_ns == 0) {
        save_sums(replay, run, window, window->to_ns, true);
        return;
    }
    int64_t core_ns[MAX_STREAMS][OWNERS];
    profile_take_load(player->profile, window->to_ns, core_ns);
    store_add_load(replay->store, run, window->from_ns, (const int64_t(*)[OWNERS])core_ns);
}

void store_hide_sums(struct store *store)
{
    g_autoptr(GString) temporary_sql = g_string_new(sums_sql);
    g_string_replace(temporary_sql, "CREATE TABLE", "CREATE TEMP TABLE", 0);
    g_string_replace(temporary_sql, "CREATE VIEW", "CREATE TEMP VIEW", 0);
    store_script(store, temporary_sql->str);
    store->has_window = true;
}

void store_select_window(struct store *store, const struct run *run, const struct window *window)
{
    store_hide_sums(store);
    struct replay replay;
    replay_open(&replay, store, run, window->from_ns);
    if (window->is_raw)
        *profile_costs(replay.player->profile) = (struct costs){0};
    while (replay_step(&replay, window->from_ns))
        continue;
    if (window->paths_core >= 0)
        profile_limit_paths(replay.player->profile, (unsigned)window->paths_core);
    profile_restart(replay.player->profile, window->from_ns);
    replay.player->now_ns = window->from_ns;

    for (struct window part = *window; part.from_ns < window->to_ns; part.from_ns = part.to_ns) {
        if (window->interval_ns > 0)
            part.to_ns = part.from_ns + MIN(window->interval_ns, window->to_ns - part.from_ns);
        add_up(&replay, run, &part);
    }
    replay_close(&replay);
}
