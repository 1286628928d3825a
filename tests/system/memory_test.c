/* The heap and the stacks, against the firmware's own book-keeping. */
#include "tests/support/harness.h"

static const char *const sites[] = {"by_malloc",   "by_calloc",        "by_new",
                                    "by_memalign", "by_aligned_alloc", "by_aligned_new",
                                    "by_realloc"};

static json_t *site_row(json_t *heap, const char *name)
{
    json_t *row = find_row(heap, "site", name);
    if (!row)
        STOP("the heap has no site %s", name);
    return row;
}

static void assert_sites_as_printed(char *console)
{
    json_t *heap = report("heap");
    assert_complete(heap);
    for (size_t i = 0; i < G_N_ELEMENTS(sites); i++) {
        static const char *const columns[] = {"allocs", "frees", "live_bytes"};
        for (size_t column = 0; column < G_N_ELEMENTS(columns); column++) {
            long printed = strtol(console, &console, 10);
            assert_equal(number(site_row(heap, sites[i]), columns[column]), printed);
        }
    }
    assert_equal(column_sum(heap, "double_frees"), 0);
    assert_equal(column_sum(heap, "at_peak_bytes"),
                 number(json_object_get(heap, "heap"), "peak_bytes"));
}

TEST(heap_figures_are_exact_for_a_random_workload_on_four_cores)
{
    static const char *const builds[][2] = {
        {"", ""}, {"-mthumb -Os", "PROBES=none"}, {"-O0", "PROBES=compiler"}, {"", "MODE=totals"}};
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        assert_sites_as_printed(run_scenario("memory", "random_heap",
                                             g_strconcat("-DSTEPS=2000 ", builds[i][0], NULL),
                                             builds[i][1]));
        assert_string_equal(text(site_row(report("heap --by stack"), "by_new"), "stack"),
                            "run_thread > churn > replace > by_new");
        assert_equal(column_sum(report("heap --thread worker3 --function 'by_*'"), "allocs"), 2000);
    }
    assert_sites_as_printed(run_in_parallel("memory", "random_heap", "-DSTEPS=1000"));
}

TEST(the_agents_work_on_the_heap_is_not_charged_to_malloc)
{
    run_scenario("memory", "random_heap", "-DSTEPS=500", "HEAP=off CORES=1");
    int64_t without_ns = column_sum(report("threads"), "cpu_ns");
    assert_refused("has not followed the heap", "rtscope heap");
    run_scenario("memory", "random_heap", "-DSTEPS=500", "CORES=1");
    /* Of the agent's 1,500 instructions for each of 4,000 calls, only the wrappers' are left. */
    assert_near(column_sum(report("threads"), "cpu_ns"), without_ns, 4000 * 300);
}

TEST(the_peak_its_holders_growth_failures_and_double_frees)
{
    build("memory", "peak_and_faults", "", "");
    record("--qemu");
    json_t *heap = report("heap");
    assert_equal(number(site_row(heap, "by_malloc"), "at_peak_bytes"), 1000000);
    assert_equal(number(site_row(heap, "by_malloc"), "live_bytes"), 0);
    assert_equal(number(site_row(heap, "by_memalign"), "at_peak_bytes"), 0);
    assert_equal(number(site_row(heap, "by_realloc"), "failed"), 1);
    assert_equal(number(site_row(heap, "free_twice"), "double_frees"), 1);
    json_t *growth = report("heap --interval 5ms");
    assert_equal(number(row_at(growth, 1), "live_bytes") - number(row_at(growth, 3), "live_bytes"),
                 1000000 - 300);
    assert_equal(number(row_at(growth, 1), "peak_bytes"),
                 number(json_object_get(heap, "heap"), "peak_bytes"));
    assert_refused("for the whole run", "rtscope heap --from 1ms");
}

TEST(after_lost_calls_no_block_is_called_leaked)
{
    char *console = run_scenario("memory", "random_heap", "-DSTEPS=500", "BAUD=115200");
    json_t *heap = report("heap");
    assert_false(flag(run_of(heap), "complete"));
    assert_equal(column_sum(heap, "double_frees"), 0);
    assert_true(column_sum(heap, "uncertain_bytes") > 0);
    for (size_t i = 0; i < G_N_ELEMENTS(sites); i++) {
        long printed[3];
        for (size_t k = 0; k < G_N_ELEMENTS(printed); k++)
            printed[k] = strtol(console, &console, 10);
        json_t *row = find_row(heap, "site", sites[i]);
        assert_true(!row || number(row, "live_bytes") <= printed[2]);
    }
}

static void assert_marks(char *console)
{
    json_t *threads = report("threads");
    long gone = strtol(console, &console, 10);
    long tight = strtol(console, &console, 10);
    assert_near(number(named(threads, "gone"), "stack_used"), gone, 64);
    assert_near(number(named(threads, "tight"), "stack_used"), tight, 64);
    assert_equal(number(named(threads, "tight"), "stack_size"), 16384);
    assert_true(flag(named(threads, "tight"), "static_is_lower_bound"));
    assert_near(number(named(threads, "fixed"), "stack_static"), 3000, 16);
    assert_near(
        number(json_array_get(json_object_get(threads, "interrupt_stacks"), 0), "stack_used"), 3100,
        100);
    assert_contains(shell("rtscope summary"), "The stack of tight is nearly full");
    assert_null(strstr(shell("rtscope summary"), "of gone is nearly"));
}

TEST(stack_marks_are_within_64_bytes_in_every_mode_and_while_it_runs)
{
    assert_marks(run_scenario("memory", "stacks", "", ""));
    assert_marks(record("--qemu --duration 150ms"));
    assert_marks(run_scenario("memory", "stacks", "", "BAUD=115200"));
}
