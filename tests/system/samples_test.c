/* Samples and hardware counters, against work whose size is known. */
#include "tests/support/harness.h"

static void assert_share(json_t *samples, const char *name, double percent)
{
    json_t *row = named(samples, name);
    if (real(row, "low_percent") > percent || real(row, "high_percent") < percent)
        STOP("%s has %.2f%%, outside %s", name, percent, json_dumps(row, 0));
    assert_true(real(row, "high_percent") - real(row, "low_percent") < 8);
}

static void assert_four_shares(json_t *samples, double of_all)
{
    assert_share(samples, "most", 80 * of_all);
    assert_share(samples, "eight", 8 * of_all);
    assert_share(samples, "six", 6 * of_all);
    assert_share(samples, "other_six", 6 * of_all);
    assert_complete(samples);
}

VIRT_TEST(known_shares_lie_within_their_intervals_and_cost_a_fifth_of_a_percent)
{
    run_scenario("sampled", "in_step", "-DROUNDS=10000", "MODE=sample CORES=1");
    json_t *samples = report("samples");
    assert_share(samples, "after_tick", 5);
    assert_four_shares(samples, 0.95);
    assert_equal(number(json_object_get(samples, "sampling"), "rate"), 1000);
    assert_near(column_sum(samples, "samples"), 1053, 30);
    assert_share(report("samples --by library"), "application", 99.9);
    assert_string_equal(text(named(report("samples --by thread"), "after_tick"), "thread"),
                        "follower");
    assert_near(column_sum(report("samples --from 100ms --to 300ms"), "samples"), 200, 12);
    assert_contains(shell("rtscope summary"), "by their samples");

    run_scenario("sampled", "shares", "-DROUNDS=10000", "MODE=sample CORES=1");
    json_t *load = row_at(report("load"), 0);
    assert_true(number(load, "agent_ns") * 500 <= number(load, "elapsed_ns"));
}

VIRT_TEST(a_lightly_loaded_core_is_not_overcounted_beside_busy_ones)
{
    run_scenario("sampled", "four_cores", "-DROUNDS=4000", "MODE=sample SAMPLE_RATE=10000");
    json_t *threads = report("threads");
    double follower = (double)number(named(threads, "follower"), "cpu_ns") /
                      (double)column_sum(threads, "cpu_ns");
    assert_share(report("samples"), "after_tick", 100 * follower);
    assert_four_shares(report("samples"), 1 - follower);
    assert_null(find_row(report("samples --core 1"), "name", "after_tick"));
}

TEST(lines_instructions_callers_and_callees_need_no_elf_file)
{
    run_scenario("sampled", "shares", "", "MODE=sample SAMPLE_RATE=10000 CORES=1");
    char *address =
        shell("arm-none-eabi-nm firmware.elf | awk '$3 == \"most\" { print $1 }'; rm firmware.elf");
    int64_t samples = number(named(report("samples"), "most"), "samples");
    json_t *code = report("annotate most");
    assert_equal(number(row_at(code, 0), "address"), strtol(address, NULL, 16));
    assert_contains(text(row_at(code, 1), "instruction"), "subs");
    assert_near(number(row_at(code, 1), "samples") + number(row_at(code, 2), "samples"), samples,
                2);
    assert_contains(shell("rtscope annotate most"), "SHARE(most, 80000)");
    char *line = g_strchomp(
        shell("grep -n '^SHARE(most' $SOURCE/tests/firmware/sampled/sampled.c | cut -d: -f1"));
    assert_true(g_str_has_suffix(text(row_at(report("samples --by line"), 0), "name"),
                                 g_strconcat("sampled.c:", line, NULL)));
    json_t *edge = named(report("samples --by edge --function most"), "most");
    assert_string_equal(text(edge, "caller"), "work");
    assert_equal(number(edge, "samples"), samples);
    assert_near(real(named(report("samples"), "work"), "total_percent"), 100, 0.5);
    assert_refused("no sample of run", "rtscope annotate main");
}

TEST(masked_code_is_sampled_and_what_masks_the_sampler_is_called_hidden)
{
    run_scenario("sampled", "masked", "", "MODE=sample SAMPLE_RATE=10000 CORES=1");
    /* Of each round's 1,580 us: 1,000 hidden, and 480 in most, a sixth of it masked. */
    json_t *samples = report("samples --thread main");
    assert_share(samples, "(hidden by masking)", 63.3);
    assert_share(samples, "most", 30.4);
    assert_string_equal(text(named(report("samples --thread device --by edge"), "eight"), "caller"),
                        "handler");
    assert_contains(shell("rtscope samples"), "were hidden");
}

/* Each sample's probed functions, beside the traced calls that are open then. At its first
 * instruction a function's probe has not fired yet. qsort's `compare` is called by pointer and
 * jumps on, which leaves no mark on a stack; and conversions jump into the middle of __adddf3. */
static void compare_with_the_trace(int64_t *agreeing, int64_t *cut, int64_t *all)
{
    static const char query[] =
        "WITH c AS MATERIALIZED (SELECT * FROM calls WHERE name NOT IN ('compare', '__adddf3')),"
        " traced AS (SELECT time_ns, context, group_concat(name) AS names FROM"
        "  (SELECT time_ns, context, name FROM c CROSS JOIN sample_rows ON run_id = 1"
        "   AND time_ns >= start_ns AND time_ns < end_ns AND context = thread_id ORDER BY depth)"
        "  GROUP BY 1, 2),"
        " sampled AS (SELECT time_ns, context, is_cut, (SELECT group_concat(name) FROM"
        "  (SELECT name FROM json_each(routines_of(routines)) JOIN routines ON routine = value"
        "   WHERE value IN (SELECT address FROM symbols) AND name NOT IN ('compare', '__adddf3')"
        "   AND (value != s.address OR key + 1 < json_array_length(routines_of(routines)))"
        "   ORDER BY key)) AS names FROM sample_rows s WHERE context > 0)"
        " SELECT count(*) AS samples, total(is_cut) AS cut,"
        " total(NOT is_cut AND s.names IS t.names) AS agreeing"
        " FROM sampled s LEFT JOIN traced t USING (time_ns, context)";
    json_t *tally = row_at(report("sql \"%s\"", query), 0);
    *agreeing = (int64_t)real(tally, "agreeing");
    *cut = (int64_t)real(tally, "cut");
    *all = number(tally, "samples");
}

TEST(stacks_agree_with_the_trace_through_newlib_in_both_instruction_sets)
{
    static const char *const flags[] = {"-mthumb -Os", "-marm", "-O0"};
    for (size_t i = 0; i < (is_on_virt() ? G_N_ELEMENTS(flags) : 1); i++) {
        run_scenario("sampled", "library",
                     g_strdup_printf("-DROUNDS=%d %s", is_on_virt() ? 12000 : 1600, flags[i]),
                     "SAMPLE_RATE=20000");
        int64_t agreeing, cut, all;
        compare_with_the_trace(&agreeing, &cut, &all);
        assert_true(all > 300);
        assert_equal(agreeing + cut, all);
        assert_true(cut * 100 <= all);
    }
}

TEST(a_stack_beyond_the_depth_is_marked_as_cut)
{
    run_scenario("sampled", "library", "", "MODE=sample SAMPLE_RATE=20000 STACK_DEPTH=128");
    assert_contains(shell("rtscope samples --by edge --format csv"), "(unknown),_svfprintf_r,");
    assert_null(strstr(shell("rtscope samples --by edge --format csv"), "\n,_svfprintf_r,"));
    assert_contains(shell("rtscope samples"), "The stack is cut");
}

TEST(the_default_rate_fits_a_uart_beside_totals)
{
    run_scenario("sampled", "shares", "-DROUNDS=5000", "BAUD=115200 SAMPLE_RATE=auto CORES=1");
    json_t *samples = report("samples");
    assert_complete(samples);
    assert_equal(number(json_object_get(samples, "sampling"), "rate"), 60);
    assert_near(column_sum(samples, "samples"), 30, 6);
    assert_equal(number(named(report("functions"), "most"), "calls"), 5000);
    assert_within_1_percent(number(named(report("functions"), "most"), "self_ns"), 400000000);

    run_scenario("sampled", "shares", "", "BAUD=115200 SAMPLE_RATE=10000 CORES=1");
    assert_false(flag(run_of(report("samples")), "complete"));
    assert_true(number(run_of(report("samples")), "lost_events") > 1000);
}

VIRT_TEST(a_counters_overflow_samples_and_one_that_is_not_offered_is_refused)
{
    run_scenario("sampled", "shares", "",
                 "MODE=sample SAMPLE_ON=instructions SAMPLE_RATE=100000 CORES=1");
    assert_four_shares(report("samples"), 1);
    assert_near(column_sum(report("samples"), "samples"), 2000, 60);
    run_scenario("sampled", "shares", "-DROUNDS=20", "MODE=sample SAMPLE_ON=l1d-misses CORES=1");
    assert_refused("do not count l1d_misses", "rtscope samples");
    run_scenario("sampled", "shares", "-DROUNDS=20", "");
    assert_refused("has no samples", "rtscope samples");
    assert_refused("has counted no events", "rtscope counters");
}

VIRT_TEST(the_host_sets_the_rate)
{
    build("desk", "endless", "", "");
    shell("rm -f rtscope.db*");
    spawn("daemon", "rtscope daemon firmware.elf --qemu");
    await("rtscope threads");
    assert_refused("refused", "rtscope sample 50000");
    assert_refused("is no rate", "rtscope sample fast");
    shell("rtscope sample 5000");
    await("rtscope samples | grep '[1-9][0-9,]* samples, at 5,000 Hz'");
    shell("rtscope sample off");
    await("! rtscope samples");
    assert_refused("has no samples", "rtscope samples");
    shell("rtscope shutdown");
}

VIRT_TEST(counted_instructions_equal_arithmetic_through_switches_and_turns)
{
    for (unsigned cores = 1; cores <= 4; cores += 3) {
        run_scenario("counts", "four_busy_cores", "-DROUNDS=10000",
                     g_strdup_printf("COUNTERS=instructions,cycles,branch-misses CORES=%u", cores));
        /* The way back from a preemption is the thread's, and lands in whatever it was running. */
        int64_t slack = 50 * column_sum(report("threads"), "switches");
        json_t *leaf = named(report("counters"), "leaf");
        assert_near(number(leaf, "instructions"), 4 * 10000 * 3 * 3, slack);
        assert_near(number(leaf, "cycles"), 4 * 10000 * 3 * 3, slack);
        assert_true(json_is_null(json_object_get(leaf, "branch_misses")));
        assert_near(number(named(report("counters"), "middle"), "instructions"), 4 * 10000 * 5,
                    slack);
        /* A thread also starts and ends. */
        assert_near(number(named(report("counters --by thread"), "worker2"), "instructions"),
                    10000 * 18, 1000 + slack);
    }
    assert_true(flag(named(report("counters --list"), "cycles"), "offered"));
    assert_false(flag(named(report("counters --list"), "branch_misses"), "offered"));
    assert_int_not_equal(
        try_shell("make -C $SOURCE firmware APP=target/demos/drone COUNTERS=joules").status, 0);
}
