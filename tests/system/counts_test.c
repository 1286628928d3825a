/* Call counts and edges equal arithmetic, on real firmware under QEMU. */
#include "tests/support/harness.h"

static void assert_rounds(int64_t callers, int64_t rounds)
{
    json_t *functions = report("functions");
    assert_equal(number(named(functions, "call_rounds"), "calls"), callers);
    assert_equal(number(named(functions, "middle"), "calls"), callers * rounds);
    assert_equal(number(named(functions, "leaf"), "calls"), 3 * callers * rounds);
    json_t *graph = report("graph");
    assert_equal(edge_calls(graph, "call_rounds", "middle"), callers * rounds);
    assert_equal(edge_calls(graph, "call_rounds", "leaf"), callers * rounds);
    assert_equal(edge_calls(graph, "middle", "leaf"), 2 * callers * rounds);
}

TEST(four_busy_cores_lose_none_of_four_million_tiny_calls)
{
    run_scenario("counts", "four_busy_cores", g_strdup_printf("-DROUNDS=%d", SCALED(250000)), "");
    assert_rounds(4, SCALED(250000));
    assert_equal(edge_calls(report("graph"), NULL, "call_rounds"), 4);
    json_t *by_core = report("functions --by core --function leaf --sort core");
    for (int core = 0; core < BOARD_CORES; core++) {
        assert_equal(number(row_at(by_core, BOARD_CORES - 1 - core), "core"), core);
        assert_equal(number(row_at(by_core, BOARD_CORES - 1 - core), "calls"),
                     SCALED(3000000) / BOARD_CORES);
    }
}

VIRT_TEST(counts_are_exact_over_the_uart)
{
    run_scenario("counts", "four_busy_cores", "-DROUNDS=5000", "LINK=uart MODE=trace");
    assert_rounds(4, 5000);
}

TEST(totals_count_four_million_calls_exactly_at_115200_baud)
{
    run_scenario("counts", "four_busy_cores", g_strdup_printf("-DROUNDS=%d", SCALED(250000)),
                 "LINK=uart BAUD=115200");
    assert_string_equal(text(run_of(report("load")), "mode"), "totals");
    assert_rounds(4, SCALED(250000));
    assert_equal(number(named(report("functions --core 1"), "leaf"), "calls"),
                 SCALED(3000000) / BOARD_CORES);
}

TEST(counts_are_exact_with_trace_mode_alone_built_in)
{
    run_scenario("counts", "four_busy_cores", "-DROUNDS=5000", "MODES=trace");
    assert_rounds(4, 5000);
    assert_string_equal(
        try_shell("arm-none-eabi-nm firmware.elf | grep -E 'rts_(rows|catalog|totals)'").out, "");
}

TEST(counts_are_exact_with_the_smallest_ring)
{
    run_scenario("counts", "four_busy_cores", "-DROUNDS=5000", "RING=256");
    assert_rounds(4, 5000);
}

TEST(counts_are_exact_in_thumb_code_with_link_time_optimisation)
{
    run_scenario("counts", "four_busy_cores", "-mthumb -Os -flto", "");
    assert_rounds(4, 1000);
    int64_t address =
        g_ascii_strtoll(shell("arm-none-eabi-nm firmware.elf | grep -w middle"), NULL, 16);
    assert_equal(number(named(report("functions"), "middle"), "address"), address);
}

TEST(counts_are_exact_with_the_cores_truly_in_parallel)
{
    run_in_parallel("counts", "more_threads_than_cores",
                    g_strdup_printf("-DROUNDS=%d", SCALED(100000)));
    assert_rounds(7, SCALED(100000));
    assert_false(flag(run_of(report("load")), "shared_clock"));
}

TEST(recursion_is_counted_and_its_time_counts_once)
{
    run_scenario("counts", "recursion", "", "");
    json_t *graph = report("graph");
    /* 2 * F(21) - 1 calls give F(20). */
    assert_equal(edge_calls(graph, "recurse", "fibonacci"), 4);
    assert_equal(edge_calls(graph, "fibonacci", "fibonacci"), 4 * (2 * 10946 - 2));
    assert_equal(edge_calls(graph, "is_even", "is_odd"), 4 * 100);
    assert_equal(edge_calls(graph, "is_odd", "is_even"), 4 * 100);

    json_t *functions = report("functions");
    json_t *fibonacci = named(functions, "fibonacci");
    assert_equal(number(fibonacci, "total_ns"), number(fibonacci, "self_ns"));
    assert_equal(number(named(functions, "is_even"), "total_ns"),
                 number(named(functions, "is_even"), "self_ns") +
                     number(named(functions, "is_odd"), "self_ns"));
    assert_true(number(fibonacci, "total_ns") < column_sum(report("threads"), "cpu_ns"));
    assert_true(number(find_edge(graph, "fibonacci", "fibonacci"), "total_ns") <
                number(fibonacci, "total_ns") + 4 * (TICK_NS - 1));
}

TEST(five_thousand_nested_calls_are_all_followed)
{
    run_scenario("counts", "deep_recursion", "", "");
    assert_equal(edge_calls(report("graph"), "is_odd", "is_even"), 2500);
    assert_contains(shell("rtscope graph --limit 0"), "[5002] is_even");
}

static void assert_hops(void)
{
    json_t *graph = report("graph --function 'file:counts.c'");
    assert_equal(json_array_size(rows_of(graph)), 4);
    assert_equal(edge_calls(graph, "wander", "hop"), 600);
    assert_equal(edge_calls(graph, "hop", "middle"), 600);
    assert_equal(edge_calls(graph, "middle", "leaf"), 1200);
    assert_equal(number(named(report("threads"), "worker5"), "migrations"), 100);
    assert_equal(number(named(report("functions --core 1"), "middle"), "calls"), 600 / BOARD_CORES);
}

TEST(a_call_stack_follows_its_thread_across_cores)
{
    run_scenario("counts", "migration", "", "");
    assert_hops();
    /* A core's part of a call that is shorter than a tick can come out below 0, and is shown as 0.
     */
    assert_near(column_sum(report("functions --by core"), "total_ns"),
                column_sum(report("functions"), "total_ns"), TICK_NS - 1);
}

VIRT_TEST(migration_is_followed_under_a_coarse_clock)
{
    build("counts", "migration", "", "");
    record("--qemu --clock 1000000");
    assert_complete(report("load"));
    assert_hops();
}

TEST(migration_is_followed_with_the_cores_truly_in_parallel)
{
    run_in_parallel("counts", "migration", "");
    assert_hops();
}

TEST(threads_that_reuse_memory_are_told_apart)
{
    run_scenario("counts", "reused_memory", "", "");
    assert_equal(json_array_size(rows_of(report("threads"))), 201);
    json_t *leaves = report("functions --by thread --function leaf");
    for (int i = 0; i < 200; i++)
        assert_equal(number(find_row(leaves, "thread", g_strdup_printf("brief%d", i)), "calls"),
                     i + 1);
    json_t *left = named(report("functions"), "leave_early");
    assert_equal(number(left, "calls"), 100);
    assert_true(json_is_null(json_object_get(left, "max_ns")));
    assert_equal(edge_calls(report("graph"), NULL, "live_briefly"), 200);
}

TEST(a_million_calls_with_interrupts_masked_are_all_kept)
{
    run_scenario("counts", "masked_calls", g_strdup_printf("-DROUNDS=%d", SCALED(250000)), "");
    assert_rounds(2, SCALED(250000));
}

TEST(a_million_calls_in_a_handler_that_interrupts_the_drain_are_all_kept)
{
    int64_t calls = g_ascii_strtoll(run_scenario("counts", "calls_in_a_handler",
                                                 g_strdup_printf("-DROUNDS=%d", SCALED(12500)), ""),
                                    NULL, 10);
    assert_rounds(20, SCALED(12500));
    assert_equal(edge_calls(report("graph"), NULL, "background"), calls);
    assert_equal(edge_calls(report("graph --thread storm"), "storm", "call_rounds"), 20);
}

TEST(longjmp_closes_the_calls_that_it_skips)
{
    run_scenario("counts", "long_jumps", "", "");
    json_t *graph = report("graph");
    assert_equal(edge_calls(graph, NULL, "jump_and_go_on"), 10);
    assert_equal(edge_calls(graph, "dive", "dive"), 40);
    assert_equal(edge_calls(graph, "jump_and_go_on", "leaf"), 10);
}
