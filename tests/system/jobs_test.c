/* Jobs, their explanations, locks, interrupts and marks, against what the firmware has planted. */
#include "tests/support/harness.h"

enum {
    PLANTED_NS = 2000000,
};

static json_t *job_of(json_t *explanation)
{
    return json_object_get(explanation, "job");
}

static void assert_parts_add_up(json_t *explanation)
{
    assert_equal(column_sum(explanation, "ns"), number(job_of(explanation), "response_ns"));
}

static json_t *assert_largest_part(const char *cause, const char *by, const char *function)
{
    json_t *explanation = report("explain control --deadline 1ms");
    json_t *part = row_at(explanation, 0);
    assert_string_equal(text(part, "cause"), cause);
    assert_true(g_strcmp0(json_string_value(json_object_get(part, "by")), by) == 0);
    assert_true(g_strcmp0(json_string_value(json_object_get(part, "function")), function) == 0);
    assert_near(number(part, "ns"), PLANTED_NS, PLANTED_NS * 0.02);
    assert_parts_add_up(explanation);
    assert_complete(explanation);
    return explanation;
}

TEST(each_planted_cause_is_the_largest_part)
{
    static const struct {
        const char *scenario, *cause, *by, *function, *words;
    } cases[] = {
        {"inversion", "lock", "middle", "planted",
         "for outer, held by low, which middle preempted (in planted)"},
        {"chain", "lock", "far", "planted", "held by relay, which waited for inner, held by far"},
        {"interrupt_storm", "interrupt", "storm", "storm", "the interrupt storm"},
        {"masked_section", "masked", "driver", "planted", "driver kept interrupts masked"},
        {"slow_path", "running", NULL, "planted", "itself"},
        {"overload", "preempted", "urgent", "planted", "urgent preempted it"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        run_scenario("late", cases[i].scenario, "", "");
        json_t *explanation = assert_largest_part(cases[i].cause, cases[i].by, cases[i].function);
        assert_contains(text(job_of(explanation), "summary"), cases[i].words);
        json_t *difference = json_array_get(json_object_get(explanation, "differences"), 0);
        assert_string_equal(text(difference, "function"), cases[i].function);
        json_t *jobs = find_row(report("jobs --deadline control=1ms"), "thread", "control");
        assert_equal(number(jobs, "jobs"), 10);
        assert_equal(number(jobs, "missed"), 1);
        assert_near(number(jobs, "period_ns"), 10000000, 10000);
    }
}

TEST(inheritance_takes_the_inversion_out_of_the_answer)
{
    run_scenario("late", "inversion", "", "");
    assert_contains(shell("rtscope explain control"), "priority inversion; outer does not inherit");
    assert_equal(number(named(report("locks"), "outer"), "inversions"), 1);
    run_scenario("late", "inversion", "-DINHERITS=true", "");
    assert_null(find_row(report("explain control"), "by", "middle"));
    assert_null(strstr(shell("rtscope explain control; rtscope locks"), "iority inversion"));
    assert_equal(number(named(report("locks"), "outer"), "inversions"), 0);
}

TEST(neither_the_probes_nor_the_emulator_pass_for_the_firmware)
{
    run_scenario("late", "probes_cost", "", "");
    assert_contains(shell("rtscope explain control --deadline 1ms"),
                    "enough to account for the miss");
    run_scenario("late", "probes_cost", "", "MODE=totals");
    assert_contains(shell("rtscope explain control --deadline 1ms"),
                    "these times include the probes");
    run_scenario("late", "busy_neighbours", "", "");
    json_t *explanation = report("explain control --deadline 1ms");
    assert_string_equal(text(row_at(explanation, 0), "cause"), "away");
    assert_contains(text(job_of(explanation), "summary"), "not the firmware's fault");
    assert_true(json_integer_value(json_object_get(named(report("irqs"), "reef_clock"),
                                                   "max_latency_ns")) < 10000);
}

TEST(an_inversion_is_found_over_a_uart)
{
    run_scenario("late", "inversion", "", "BAUD=115200");
    assert_largest_part("lock", "middle", NULL);
}

TEST(one_miss_in_100000_jobs_is_caught_over_a_uart)
{
    run_scenario("late", "one_rare_miss", "", "BAUD=115200 CORES=1");
    json_t *jobs = find_row(report("jobs"), "thread", "control");
    assert_equal(number(jobs, "jobs"), 100000);
    assert_equal(number(jobs, "missed"), 1);
    assert_true(json_is_null(json_object_get(jobs, "period_ns")));
    json_t *explanation = report("explain control");
    assert_near(number(job_of(explanation), "release_ns"), 7e9, 1e6);
    assert_equal(number(job_of(explanation), "deadline_ns"), 50000);
    assert_string_equal(text(row_at(explanation, 0), "by"), "low");
    assert_near(number(row_at(explanation, 0), "ns"), 60000, 5000);
    assert_parts_add_up(explanation);
    assert_complete(explanation);
}

TEST(the_parts_add_up_for_random_task_sets)
{
    for (unsigned seed = 1; seed <= 6; seed++) {
        char *console = run_scenario("tasks", "none", g_strdup_printf("-DSEED=%u", seed),
                                     seed % 2 ? "CORES=1" : "");
        json_t *jobs = report("jobs");
        for (unsigned task = 0; task < 6; task++) {
            json_t *row = find_row(jobs, "thread", g_strdup_printf("t%u", task));
            long count = strtol(console, &console, 10);
            assert_equal(number(row, "jobs"), count);
            /* A task reads its clock before it ends, and may still be held up after that. */
            assert_true(number(row, "max_ns") >= strtol(console, &console, 10));
            json_t *longest = report("explain t%u", task);
            assert_equal(number(job_of(longest), "response_ns"), number(row, "max_ns"));
            assert_parts_add_up(longest);
            assert_null(find_row(longest, "cause", "unknown"));
            assert_parts_add_up(report("explain t%u --at %ums", task, 3 + 5 * task));
        }
    }
}

TEST(nothing_is_explained_across_lost_events)
{
    build("late", "probes_cost", "", "LINK=uart BAUD=115200 MODE=trace CORES=1");
    record("--qemu");
    json_t *explanation = report("explain control");
    assert_false(flag(run_of(explanation), "complete"));
    assert_null(find_row(explanation, "function", "tiny"));
    assert_true(number(find_row(report("jobs"), "thread", "control"), "jobs") < 10);
}

TEST(a_backlog_counts_from_each_post)
{
    run_scenario("late", "backlog", "", "");
    json_t *consumer = find_row(report("jobs"), "thread", "consumer");
    assert_equal(number(consumer, "jobs"), 3);
    assert_within_1_percent(number(consumer, "max_ns"), 301000);
    assert_refused("has no thread nobody", "rtscope explain nobody");
    assert_refused("not a thread and a time", "rtscope jobs --deadline consumer=soon");
}

TEST(locks_name_their_sites_orders_and_the_deadlock)
{
    run_scenario("late", "chain", "", "");
    json_t *inner = named(report("locks"), "inner");
    assert_equal(number(inner, "takes"), 2);
    assert_equal(number(inner, "waits"), 1);
    assert_within_1_percent(number(inner, "max_wait_ns"), PLANTED_NS + 120000);
    assert_within_1_percent(number(inner, "max_hold_ns"), PLANTED_NS + 220000);
    assert_contains(text(inner, "hold_site"), "hold_long (late.c:");
    assert_null(strstr(shell("rtscope locks"), "deadlock"));

    run_scenario("late", "deadlock", "", "");
    char *locks = shell("rtscope locks");
    assert_contains(locks, "other wants outer while it holds inner in take_in_reverse");
    assert_contains(locks, "control waits for inner in take_both");
    assert_false(flag(job_of(report("explain control")), "has_ended"));
}

TEST(interrupts_have_counts_durations_and_latency)
{
    run_scenario("late", "interrupt_storm", "", "CORES=1");
    json_t *storm = named(report("irqs"), "storm");
    assert_near(number(storm, "count"), 400, 1);
    assert_within_1_percent(number(storm, "max_ns"), PLANTED_NS * 0.1);
    run_scenario("late", "masked_section", "", "CORES=1");
    assert_within_1_percent(number(named(report("irqs"), "reef_clock"), "max_latency_ns"),
                            PLANTED_NS);
}

TEST(the_firmware_marks_its_own_jobs_spans_values_and_messages)
{
    run_scenario("late", "own_marks", "", "");
    json_t *jobs = find_row(report("jobs"), "thread", "main");
    assert_equal(number(jobs, "jobs"), 3);
    assert_equal(number(jobs, "missed"), 1);
    assert_within_1_percent(number(jobs, "max_ns"), 1900000);
    json_t *marks = report("marks");
    assert_within_1_percent(number(named(marks, "<steering>"), "total_ns"), 300000);
    assert_equal(number(named(marks, "angle"), "least"), -20);
    assert_string_equal(shell("sqlite3 rtscope.db \"SELECT group_concat(value) FROM marks\""),
                        "0,-10,-20\n");
    char *replay = shell("rtscope replay --limit 0; rtscope marks");
    assert_contains(replay, "angle = -10");
    assert_contains(replay, "steer {");
    assert_null(strchr(replay, '\033'));
}
