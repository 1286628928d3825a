/* A checkpoint holds the whole engine: whatever the events, a window gives the same from the
 * nearest one as from the start of the run. */
#include "tests/support/harness.h"

enum {
    CORES = 2,
    THREADS = 12,
    OBJECTS = 6,
    STEPS = 660000,
    GAP_STEPS = 40000,
    WINDOW_NS = 60000,
};

struct world {
    GRand *random;
    struct capture *capture;
    uint64_t now_ns;
};

static uint32_t below(struct world *world, uint32_t limit)
{
    return (uint32_t)g_rand_int_range(world->random, 0, (int)limit);
}

static void put(struct world *world, unsigned core, unsigned type, const uint64_t *fields,
                size_t count)
{
    capture_record(world->capture, core, world->now_ns, type, NULL, fields, count);
}

static void put_scheduling(struct world *world, unsigned core)
{
    uint32_t thread = 1 + CORES * below(world, THREADS / CORES) + core;
    uint32_t object = 1 + below(world, OBJECTS);
    const struct capture_stream *stream = &world->capture->streams[core];
    switch (below(world, 14)) {
    case 0:
    case 1:
        put(world, core, TYPE_SWITCH, FIELDS(thread, below(world, 4)));
        world->capture->streams[core].thread = thread;
        break;
    case 2:
        put(world, core, TYPE_WAKE, FIELDS(thread, 1 + below(world, 2)));
        break;
    case 3:
        put(world, core, TYPE_SLEEP, FIELDS(world->now_ns + below(world, 3000), 0));
        break;
    case 4:
        put(world, core, TYPE_WAIT, FIELDS(object, 0, object % 4, 0));
        break;
    case 5:
    case 6:
        put(world, core, TYPE_TAKE, FIELDS(object, 0, 0));
        break;
    case 7:
    case 8:
        put(world, core, TYPE_RELEASE, FIELDS(object));
        break;
    case 9:
        put(world, core, stream->thread <= 4 ? TYPE_JOB : TYPE_TIMEOUT,
            FIELDS(stream->thread <= 4 ? below(world, 2) : object));
        break;
    case 10:
        put(world, core, below(world, 2) ? TYPE_JUMP_SET : TYPE_JUMP, FIELDS(1));
        break;
    case 11:
        put(world, core, TYPE_PRIORITY, FIELDS(thread, 1, 1 + below(world, 9)));
        break;
    default:
        put(world, core, stream->depth > 0 ? TYPE_IRQ_EXIT : TYPE_IRQ_ENTER,
            FIELDS(below(world, 2)));
    }
}

/* Core 1 is in a gap for half of the time, so that checkpoints fall inside and outside. */
static void put_step(struct world *world, unsigned step)
{
    unsigned core = step / GAP_STEPS % 2 ? 0 : below(world, CORES);
    uint32_t dice = below(world, 100);
    world->now_ns += 1 + below(world, 50);
    if (step % (2 * GAP_STEPS) == 0)
        put(world, 1, TYPE_LOST,
            FIELDS(1, 1, world->capture->streams[1].thread, world->capture->streams[1].depth));
    else if (dice < 40)
        capture_enter(world->capture, core, world->now_ns, 257 * below(world, 20));
    else if (dice < 76)
        capture_return(world->capture, core, world->now_ns);
    else
        put_scheduling(world, core);
}

static void record_world(void)
{
    struct world world = {g_rand_new_with_seed(1), new_capture(CORES, 1000000000), 0};
    capture_start(world.capture, 0);
    for (uint32_t id = 1; id <= THREADS; id++)
        capture_record(world.capture, 0, 0, TYPE_THREAD, g_strdup_printf("t%u", id),
                       FIELDS(id, 1, id > 8 ? 0 : 1 << (id - 1) % CORES, 0, 0, 1, 1));
    for (uint32_t id = 1; id <= OBJECTS; id++)
        capture_record(world.capture, 0, 0, TYPE_OBJECT, g_strdup_printf("o%u", id),
                       FIELDS(id, id % 4));
    for (unsigned step = 1; step < STEPS; step++)
        put_step(&world, step);
    capture_end(world.capture, world.now_ns);
    record_capture(world.capture);
}

static char *describe_window(const char *database, int64_t from_ns)
{
    return shell("for report in functions graph threads load jobs locks irqs; do"
                 " $BUILD/rtscope $report --from %1$" PRId64 "ns --to %2$" PRId64
                 "ns --format csv --db %3$s || exit; done;"
                 " $BUILD/rtscope sql 'SELECT * FROM calls WHERE start_ns BETWEEN %1$" PRId64
                 " AND %2$" PRId64 " ORDER BY start_ns, depth' --format csv --db %3$s",
                 from_ns, from_ns + WINDOW_NS, database);
}

TEST(a_window_is_the_same_with_and_without_checkpoints)
{
    record_world();
    shell("cp rtscope.db plain.db && sqlite3 plain.db 'DELETE FROM checkpoints'");
    json_t *checkpoints = report("sql 'SELECT time_ns FROM checkpoints'");
    assert_true(json_array_size(rows_of(checkpoints)) >= 3);
    for (size_t i = 0; i < json_array_size(rows_of(checkpoints)); i++) {
        int64_t from_ns = number(row_at(checkpoints, i), "time_ns") + 1;
        assert_string_equal(describe_window("rtscope.db", from_ns),
                            describe_window("plain.db", from_ns));
    }
}
