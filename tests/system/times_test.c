/* Times equal the instructions that ran, each a nanosecond under QEMU. */
#include "tests/support/harness.h"

#define MS INT64_C(1000000)

static void assert_worker_times(void)
{
    json_t *threads = report("threads");
    for (int i = 0; i < 4; i++)
        assert_within_1_percent(number(named(threads, g_strdup_printf("worker%d", i)), "cpu_ns"),
                                (10 * (i + 1) + 5) * MS);
    json_t *functions = report("functions");
    json_t *millisecond = named(functions, "one_millisecond");
    assert_within_1_percent(number(millisecond, "min_ns"), MS);
    assert_within_1_percent(number(millisecond, "max_ns"), MS);
    assert_within_1_percent(number(named(functions, "ten_microseconds"), "p50_ns"), 10000);
    assert_within_1_percent(number(named(functions, "ten_microseconds"), "self_ns"), 20 * MS);
    assert_false(flag(run_of(functions), "shared_clock"));
}

TEST(cpu_time_is_the_instructions_run_on_one_core)
{
    run_scenario("times", "busy_threads", "", "CORES=1");
    assert_worker_times();
    assert_equal(column_sum(report("load"), "away_ns"), 0);
}

TEST(cpu_time_is_the_instructions_run_on_four_busy_cores)
{
    run_scenario("times", "busy_threads", "", "");
    assert_worker_times();
    assert_true(column_sum(report("load"), "away_ns") > BOARD_CORES * 25 * MS);
    if (is_on_virt())
        assert_near(real(named(report("threads --from 5ms --to 40ms"), "worker3"), "cpu_percent"),
                    99.5, 0.5);
}

VIRT_TEST(cpu_time_is_right_under_a_coarse_clock)
{
    build("times", "busy_threads", "", "");
    record("--qemu --clock 62500000");
    assert_worker_times();
}

TEST(a_saved_capture_keeps_the_turns_and_runs_repeat_exactly)
{
    build("times", "busy_threads", "", "");
    record("--qemu --save-raw saved.raw");
    const char *reports = "rtscope functions --by core --format csv; rtscope load --format csv";
    char *first = shell("%s", reports);
    record("--input saved.raw");
    assert_string_equal(shell("%s", reports), first);
    record("--qemu");
    assert_string_equal(shell("%s", reports), first);
}

VIRT_TEST(turns_that_nobody_reported_are_owned_up_to)
{
    build("times", "busy_threads", "", "");
    shell(QEMU_COMMAND "-icount shift=0,sleep=off -chardev file,id=trace,path=plain.raw");
    record("--input plain.raw");
    assert_true(flag(run_of(report("functions")), "shared_clock"));
    assert_contains(shell("rtscope functions"), "shared clock");
}

TEST(preempted_call_is_not_charged_for_the_other_thread)
{
    run_scenario("times", "preemption", "", "");
    json_t *victim = named(report("functions"), "victim");
    assert_within_1_percent(number(victim, "self_ns"), 10 * MS);
    assert_within_1_percent(number(victim, "wall_ns"), 15 * MS);
    assert_equal(number(named(report("threads"), "low"), "switches"), 6);
}

TEST(nested_interrupts_have_their_own_time_and_none_is_the_threads)
{
    run_scenario("times", "nested_interrupts", "", "");
    json_t *functions = report("functions");
    json_t *slow = named(functions, "slow_handler");
    json_t *quick = named(functions, "quick_handler");
    assert_within_1_percent(number(slow, "max_ns"), 300000);
    assert_true(number(slow, "wall_ns") > number(slow, "total_ns") * 11 / 10);
    assert_within_1_percent(number(quick, "p50_ns"), 20000);
    assert_within_1_percent(number(named(functions, "victim"), "total_ns"), 10 * MS);
    assert_near(number(row_at(report("load"), 0), "irq_ns"),
                number(slow, "calls") * 300000 + number(quick, "calls") * 20000, MS / 10);
    assert_equal(edge_calls(report("graph"), NULL, "quick_handler"), number(quick, "calls"));
}

TEST(a_thread_that_a_handler_wakes_is_not_inside_it)
{
    run_scenario("times", "handler_wakes_thread", "", "");
    assert_equal(edge_calls(report("graph"), "answer", "one_millisecond"), 10);
    assert_within_1_percent(number(named(report("threads"), "answerer"), "cpu_ns"), 10 * MS);
    assert_true(number(row_at(report("load"), 0), "irq_ns") < MS / 10);
}

VIRT_TEST(no_period_goes_missing_when_the_clock_wraps_during_a_sleep)
{
    run_scenario("times", "clock_wraps", "", "CORES=1");
    json_t *functions = report("functions");
    assert_near(number(named(functions, "hibernate"), "wall_ns"), 20000 * MS, MS / 10);
    assert_near(number(named(functions, "nap"), "wall_ns"), 9000 * MS, MS / 10);
    assert_within_1_percent(number(named(functions, "one_millisecond"), "self_ns"), MS);
    assert_near(number(run_of(functions), "elapsed_ns"), 29001 * MS, MS);
}

TEST(idle_is_counted_once)
{
    run_scenario("times", "mostly_idle", "", "");
    json_t *load = report("load");
    assert_near(real(row_at(load, 0), "load_percent"), 10, 0.5);
    assert_near(real(row_at(load, BOARD_CORES - 1), "load_percent"), 0, 1.5);
    assert_near(real(named(report("threads"), "main"), "cpu_percent"), 10, 0.2);
    json_t *intervals = report("load --interval 5ms --core 0 --to 100ms");
    assert_equal(json_array_size(rows_of(intervals)), 20);
    for (size_t i = 0; i < 20; i++) {
        assert_equal(number(row_at(intervals, i), "start_ns"), (int64_t)i * 5 * MS);
        assert_near(number(row_at(intervals, i), "thread_ns"), i % 2 ? 0 : MS, MS / 10);
    }
}

VIRT_TEST(calls_shorter_than_a_tick_are_right_on_average)
{
    run_scenario("times", "shorter_than_a_tick", "", "CORES=1");
    int64_t fine_ns = number(named(report("functions"), "brief"), "self_ns");
    assert_near(fine_ns, 50000 * 202, 50000 * 4);
    record("--qemu --clock 1000000");
    assert_near(number(named(report("functions"), "brief"), "self_ns"), fine_ns,
                (double)fine_ns / 30);
}
