/* With the probes' cost taken out, mean self time equals the instructions that the function has. */
#include "tests/support/harness.h"

static void assert_mean(json_t *functions, const char *name, double instructions, double tick_ns)
{
    json_t *row = named(functions, name);
    double calls = (double)number(row, "calls");
    double mean_ns = (double)number(row, "self_ns") / calls;
    assert_near(mean_ns, instructions, MAX(instructions / 100, MAX(4, tick_ns)));
    assert_near(mean_ns, instructions,
                (double)number(row, "uncertainty_ns") / calls + instructions / 100);
}

static void assert_subjects(double tick_ns)
{
    static const unsigned lengths[] = {5, 20, 100, 1000, 100000};
    json_t *functions = report("functions");
    assert_complete(functions);
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++)
        assert_mean(functions, g_strdup_printf("run_%u", lengths[i]), lengths[i], tick_ns);
    assert_mean(functions, "tiny", 3, tick_ns);
}

static void assert_caller_of_a_million(unsigned cores)
{
    assert_mean(report("functions"), "call_tiny", 3e6 / cores + 3, 1);
}

VIRT_TEST(times_are_right_on_one_core)
{
    run_scenario("accuracy", "none", "", "CORES=1");
    assert_subjects(1);
    assert_caller_of_a_million(1);
    json_t *raw = named(report("functions --raw"), "run_5");
    assert_true(number(raw, "p50_ns") > 20);
    assert_true(column_sum(report("load --raw"), "agent_ns") <
                column_sum(report("load"), "agent_ns") - 50000000);
}

VIRT_TEST(times_are_right_on_four_busy_cores_in_thumb_code)
{
    run_scenario("accuracy", "none", "-mthumb", "");
    assert_subjects(1);
    assert_caller_of_a_million(4);
}

VIRT_TEST(times_are_right_on_average_under_a_coarse_clock_and_the_uncertainty_covers_the_rest)
{
    build("accuracy", "none", "", "");
    record("--qemu --clock 62500000");
    assert_subjects(16);
    /* A call within one tick is left with less than nothing once its probes are taken out. */
    assert_equal(number(row_at(report("sql 'SELECT min(min_ns) AS ns FROM functions'"), 0), "ns"),
                 0);
    json_t *caller = named(report("functions"), "call_tiny");
    assert_near(number(caller, "self_ns"), 3e6, number(caller, "uncertainty_ns"));
}

/* The loop has four calls of 3 instructions, and middle() and call_rounds() a few of their own. */
VIRT_TEST(compiler_probes_are_corrected_too)
{
    run_scenario("counts", "four_busy_cores", "-DROUNDS=100000", "PROBES=compiler");
    assert_mean(report("functions"), "leaf", 3, 1);
    assert_mean(report("functions"), "middle", 5, 1);
}

VIRT_TEST(totals_are_right_on_one_core_and_on_four_at_115200_baud)
{
    for (unsigned cores = 1; cores <= 4; cores += 3) {
        run_scenario("accuracy", "none", "", g_strdup_printf("BAUD=115200 CORES=%u", cores));
        assert_false(flag(run_of(report("load")), "shared_clock"));
        assert_subjects(1);
        assert_caller_of_a_million(cores);
    }
    record("--qemu --clock 62500000");
    assert_subjects(16);
}

TEST_IF(!is_on_virt(), times_are_right_on_both_cores_of_a_microcontroller)
{
    run_scenario("accuracy", "none", "", "MODE=totals");
    assert_false(flag(run_of(report("load")), "shared_clock"));
    assert_subjects(1);
    run_scenario("accuracy", "none", "-DTINY_CALLS=100000", "");
    assert_subjects(1);
}
