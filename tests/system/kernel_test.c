/* reef, in turns on one clock and with the cores truly in parallel. The firmware does the checking.
 */
#include "tests/support/harness.h"

/* For what is timed to the microsecond. On the other board the agent's UART would be in the way. */
static char *run_timed(const char *scenario, const char *flags, const char *variables)
{
    if (is_on_virt())
        return run_scenario("kernel", scenario, flags, variables);
    build("kernel", scenario, flags, g_strconcat("AGENT=off ", variables, NULL));
    char *console = shell("rm -f rtscope.db*; rtscope emulate firmware.elf");
    assert_complete(report("load"));
    return console;
}

TEST(higher_priority_runs_first_but_not_inside_a_masked_section)
{
    run_scenario("kernel", "priorities", "", "");
}

TEST(equal_priorities_share_a_core)
{
    run_scenario("kernel", "round_robin", "", "CORES=1");
}

TEST(sleeps_end_on_time_and_never_early)
{
    run_timed("precise_sleeps", "", "");
}

VIRT_TEST(and_so_they_do_under_a_coarse_clock)
{
    build("kernel", "precise_sleeps", "", "");
    record("--qemu --clock 62500000");
    assert_complete(report("load"));
}

TEST(short_timers_on_busy_cores_starve_nothing)
{
    run_timed("short_timers", "", "");
    run_scenario("kernel", "sleeps_beside_busy_cores", "", "");
    run_scenario("kernel", "sleeps_beside_busy_cores", "-DPERIOD_NS=100000", "");
}

TEST(timers_that_drift_past_each_other_miss_no_period)
{
    assert_string_equal(run_timed("drifting_timers", "", "CORES=1 PROBES=none"), "2000 5997\n");
}

TEST(priority_is_inherited_through_a_chain_only_when_asked)
{
    run_scenario("kernel", "inheritance", "", "");
    assert_equal(number(row_at(report("threads --thread a"), 1), "priority"), 2);
}

TEST(waits_time_out_and_give_inherited_priority_back)
{
    run_scenario("kernel", "timeouts", "", "");
}

TEST(queues_keep_order_and_lose_nothing)
{
    run_scenario("kernel", "queues", "", "");
    run_scenario("kernel", "queues", "", "CORES=1");
    run_in_parallel("kernel", "queues", "");
}

TEST(floating_point_errno_and_thread_locals_survive_preemption)
{
    const char *flags = is_on_virt() ? "" : "-DMIXES=200";
    run_scenario("kernel", "thread_state", flags, is_on_virt() ? "" : "MODE=totals");
    build("kernel", "thread_state", flags, is_on_virt() ? "" : "PROBES=none");
    record_in_parallel();
    run_scenario("kernel", "floats_on_the_second_core",
                 is_on_virt() ? "" : "-march=armv8-m.main+fp -mfloat-abi=softfp", "");
}

TEST(threads_are_freed)
{
    run_in_parallel("kernel", "thread_churn", g_strdup_printf("-DSTARTS=%d", SCALED(2000)));
    assert_equal(json_array_size(rows_of(report("threads --thread brief"))), SCALED(8000));
}

static void assert_whole_lines(const char *console)
{
    char **lines = g_strsplit(console, "\n", -1);
    unsigned next[4] = {0};
    assert_equal(g_strv_length(lines), 1201);
    for (unsigned i = 0; i < 1200; i++) {
        unsigned thread = strlen(lines[i]) > 7 ? (unsigned)lines[i][7] % 4 : 0;
        unsigned line = next[thread]++;
        assert_string_equal(lines[i], g_strdup_printf("thread %u line %u %f %.3f", thread, line,
                                                      thread + line / 4.0, line / 8.0));
    }
    assert_equal(number(named(report("functions"), "print_line"), "calls"), 1200);
}

TEST(parallel_threads_print_floats_and_allocate_with_no_damaged_line)
{
    assert_whole_lines(run_in_parallel("kernel", "print_and_allocate", ""));
}

TEST(console_text_shares_the_uart_with_the_trace)
{
    assert_whole_lines(run_scenario("kernel", "print_and_allocate", "", "LINK=uart"));
    assert_equal(number(run_of(report("load")), "damaged_bytes"), 0);
}

VIRT_TEST(the_kernel_works_without_the_agent_and_holds_none_of_it)
{
    build("kernel", "print_and_allocate", "", "AGENT=off");
    assert_string_equal(shell(QEMU_COMMAND "-serial stdio -chardev null,id=trace | wc -l"),
                        "1200\n");
    assert_string_equal(try_shell("arm-none-eabi-nm firmware.elf | grep -E ' [Tt] (rts_|__cyg)' | "
                                  "grep -vE '_(start|end)$'")
                            .out,
                        "");
}

TEST(cxx_constructors_statics_and_exceptions_work_on_every_thread)
{
    run_in_parallel("cxx", "none", "");
    run_scenario("cxx", "none", "", "");
    json_t *functions = report("functions");
    assert_string_equal(text(named(functions, "motor::step(int)"), "symbol"), "_ZN5motor4stepEi");
    assert_equal(number(named(functions, "motor::step(int)"), "calls"), 600);
    assert_equal(number(named(functions, "motor::step(float)"), "calls"), 1);
    assert_equal(edge_calls(report("graph"), "throw_and_catch(void*)", "after_catch()"), 300);
    assert_equal(json_array_size(rows_of(report("functions --function motor::step"))), 2);
    run_scenario("cxx", "none", "", "PROBES=compiler");
    assert_equal(edge_calls(report("graph"), "throw_and_catch(void*)", "after_catch()"), 300);
}

/* Returns the function that holds the address in the message. */
static char *assert_fault(const char *scenario, const char *variables, const char *message)
{
    build("faults", scenario, "", variables);
    char *console = record("--qemu");
    assert_contains(console, "thread culprit on core 1 at pc 0x");
    assert_contains(console, message);
    json_t *functions = report("functions");
    assert_string_equal(text(run_of(functions), "end"), "fault");
    assert_false(flag(run_of(functions), "complete"));
    assert_equal(number(named(functions, "before_the_end"), "calls"), 100);
    assert_equal(edge_calls(report("graph"), "culprit", scenario), 1);
    assert_equal(column_sum(report("load"), "unknown_ns"), 0);
    assert_shares_add_up();
    return shell("arm-none-eabi-addr2line -f -e firmware.elf %.10s", strstr(console, "0x"));
}

TEST(a_bad_access_names_the_thread_and_both_addresses)
{
    assert_contains(assert_fault("bad_access", "", "bad memory access at address 0x00000024"),
                    "bad_access");
    assert_fault("bad_access", "LINK=uart", "bad memory access");
    assert_fault("bus_error", "", "bad memory access at address 0x5e000010");
}

TEST(an_undefined_instruction_is_a_fault)
{
    assert_contains(assert_fault("undefined_instruction", "", "undefined instruction"),
                    "undefined_instruction");
}

TEST(a_stack_overflow_is_caught_even_with_a_huge_frame)
{
    assert_fault("overflow", "", "stack overflow at address 0x");
    build("faults", "huge_frame", "", "");
    assert_contains(record("--qemu"), "stack overflow");
}

TEST(a_failed_assertion_is_a_fault)
{
    assert_fault("failed_assertion", "", "nowhere == NULL");
}

TEST(waiting_in_a_handler_is_a_fault)
{
    assert_fault("handler_waits", "", "an interrupt handler tried to wait");
}

TEST(exit_from_any_thread_ends_the_run_whole)
{
    run_scenario("faults", "exit_with_status", "", "");
    assert_equal(number(row_at(report("runs"), 0), "exit_status"), 3);
}
