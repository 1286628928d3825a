/* Sums made on the target: they equal a trace's, and survive a link that loses frames. */
#include "tests/support/harness.h"

static json_t *row_like(json_t *rows, json_t *wanted, const char *first_key, const char *second_key)
{
    size_t index;
    json_t *row;
    json_array_foreach (rows_of(rows), index, row)
        if (json_equal(json_object_get(row, first_key), json_object_get(wanted, first_key)) &&
            json_equal(json_object_get(row, second_key), json_object_get(wanted, second_key)))
            return row;
    STOP("there is no row like %s", json_dumps(wanted, 0));
}

/* An interrupt or a kernel call leaves a few instructions, and not the same in both modes. */
static void assert_same_rows(json_t *summed, json_t *traced, const char *first_key,
                             const char *second_key, bool with_times)
{
    assert_equal(json_array_size(rows_of(summed)), json_array_size(rows_of(traced)));
    size_t index;
    json_t *row;
    json_array_foreach (rows_of(traced), index, row) {
        json_t *twin = row_like(summed, row, first_key, second_key);
        assert_equal(number(twin, "calls"), number(row, "calls"));
        if (with_times)
            assert_near(number(twin, "total_ns"), number(row, "total_ns"),
                        (double)number(row, "total_ns") / 20 + 500);
    }
}

static void assert_as_traced(const char *app, const char *scenario, const char *variables,
                             bool with_times)
{
    char *filter = g_strdup_printf("--function 'file:%s.c*'", app);
    run_scenario(app, scenario, "", variables);
    json_t *functions = report("functions %s", filter);
    json_t *edges = report("graph %s", filter);
    run_scenario(app, scenario, "", g_strconcat("MODE=totals ", variables, NULL));
    assert_same_rows(report("functions %s", filter), functions, "name", "name", with_times);
    assert_same_rows(report("graph %s", filter), edges, "caller", "callee", with_times);
}

TEST(totals_equal_a_trace_through_recursion_jumps_exceptions_and_migration)
{
    static const char *const probes[] = {"PROBES=elf", "PROBES=compiler"};
    for (size_t i = 0; i < G_N_ELEMENTS(probes); i++) {
        assert_as_traced("counts", "recursion", probes[i], true);
        assert_as_traced("counts", "long_jumps", probes[i], false);
        assert_as_traced("counts", "masked_calls", probes[i], false);
        assert_as_traced("cxx", "none", probes[i], false);
        assert_as_traced("counts", "migration", probes[i], false);
    }
    assert_equal(number(named(report("threads"), "worker5"), "migrations"), 100);
    assert_refused("cannot be split by core", "rtscope functions --core 1");
}

TEST(totals_are_exact_in_handlers_and_with_the_cores_truly_in_parallel)
{
    char *console = run_scenario("counts", "calls_in_a_handler", "", "MODE=totals");
    assert_equal(number(named(report("functions"), "background"), "calls"),
                 g_ascii_strtoll(console, NULL, 10));
    assert_equal(number(named(report("functions --thread storm"), "leaf"), "calls"), 60000);
    build("counts", "more_threads_than_cores", g_strdup_printf("-DROUNDS=%d", SCALED(100000)),
          "MODE=totals");
    record_in_parallel();
    assert_equal(number(named(report("functions"), "leaf"), "calls"), SCALED(2100000));
}

TEST(what_needs_events_is_null_or_refused)
{
    run_scenario("counts", "recursion", "", "LINK=uart");
    json_t *row = named(report("functions"), "fibonacci");
    assert_true(json_is_null(json_object_get(row, "p50_ns")) &&
                json_is_null(json_object_get(row, "p99_ns")) &&
                json_is_null(json_object_get(row, "wall_ns")));
    assert_true(number(row, "min_ns") + TICK_NS > 1 &&
                number(row, "max_ns") > 10000 * number(row, "min_ns"));
    assert_refused("no single calls", "rtscope functions --from 1ms");
    assert_refused("no single calls", "rtscope threads --raw");
    assert_contains(shell("rtscope graph --thread worker1 | sed 's/  */ /g'"),
                    " 21,890 | | ` fibonacci\n");
}

VIRT_TEST(without_the_plugin_busy_cores_share_a_clock)
{
    build("counts", "four_busy_cores", "-DROUNDS=20000", "LINK=uart");
    shell(QEMU_UART_COMMAND "-icount shift=0,sleep=off -serial file:shared.raw");
    record("--input shared.raw");
    assert_true(flag(run_of(report("load")), "shared_clock"));
}

VIRT_TEST(lost_frames_and_a_late_start_lose_no_count_unless_the_end_is_missing)
{
    build("counts", "four_busy_cores", "-DROUNDS=100000", "BAUD=115200");
    shell(QEMU_UART_COMMAND
          "-icount shift=0,sleep=off -serial file:whole.raw && size=$(stat -c %%s whole.raw) &&"
          " { tail -c +700 whole.raw | head -c $((size / 4)); tail -c $((size / 2)) whole.raw; } > "
          "holes.raw &&"
          " head -c $((size / 4)) whole.raw > cut.raw");
    record("--input holes.raw");
    assert_complete(report("load"));
    assert_true(number(run_of(report("load")), "damaged_bytes") > 0);
    assert_equal(number(named(report("functions"), "leaf"), "calls"), 1200000);
    assert_equal(number(named(report("threads"), "worker3"), "priority"), 8);
    record("--input cut.raw");
    assert_false(flag(run_of(report("load")), "complete"));
    assert_shares_add_up();
}

TEST(a_full_table_is_counted_and_shown)
{
    run_scenario("counts", "recursion", "", "MODE=totals PROBES=compiler");
    int64_t calls = column_sum(report("functions"), "calls");
    build("counts", "recursion", "", "MODE=totals PROBES=compiler TABLE=16");
    record("--qemu");
    json_t *functions = report("functions");
    assert_false(flag(run_of(functions), "complete"));
    assert_true(number(run_of(functions), "lost_events") > 0);
    assert_equal(number(run_of(functions), "lost_events"),
                 2 * (calls - column_sum(functions, "calls")));
    assert_contains(shell("rtscope summary"), "the table was full");
}

TEST(short_lived_threads_share_rows_once_those_run_short)
{
    run_scenario("counts", "reused_memory", "", "MODE=totals TABLE=512");
    assert_equal(number(named(report("functions"), "leaf"), "calls"), 20100);
    named(report("threads"), "(many threads)");
}

TEST(scheduling_events_flow_while_they_fit_and_a_noisy_interrupt_can_be_left_out)
{
    run_scenario("desk", "noisy", "", "BAUD=115200");
    assert_false(flag(run_of(report("threads --from 1ms")), "complete"));
    run_scenario("desk", "noisy", "-DQUIET", "BAUD=115200");
    json_t *window = report("threads --from 200ms --to 700ms");
    assert_complete(window);
    assert_near(number(named(window, "sensor"), "switches"), 50, 1);
    assert_near(number(named(report("functions"), "chatter"), "calls"), 9950, 10);
}

TEST(the_uart_keeps_to_its_baud_rate_and_a_duration_ends_with_a_lap)
{
    build("desk", "endless", "", "BAUD=9600");
    assert_contains(record("--qemu --duration 500ms"), "alive 0\n");
    json_t *run = row_at(report("runs"), 0);
    assert_string_equal(text(run, "end"), "stopped");
    assert_true(flag(run, "complete") && number(run, "elapsed_ns") >= 500000000);
    /* The last frames are read before the line has carried them, and the first before the run
     * starts. */
    assert_near(number(run, "wire_bytes"), (double)number(run, "elapsed_ns") / 1e9 * 960, 1500);
    assert_shares_add_up();
}

VIRT_TEST(a_budget_drops_the_tiny_hot_functions_and_then_holds)
{
    build("desk", "busy", "", "MODE=totals PROBES=none");
    record("--qemu");
    json_t *plain = report("load");
    int64_t work_ns = column_sum(plain, "thread_ns") + column_sum(plain, "irq_ns");
    shell("mv firmware.elf plain.elf && rtscope instrument plain.elf -o firmware.elf");
    record("--qemu");
    assert_true(column_sum(report("load"), "agent_ns") - column_sum(plain, "agent_ns") >
                work_ns / 20);
    json_t *verdicts = report("instrument plain.elf -o firmware.elf --budget 2%%");
    assert_contains(text(named(verdicts, "tiny"), "reason"), "budget");
    assert_true(flag(named(verdicts, "filter"), "probed"));
    assert_contains(shell("rtscope instrument plain.elf -o other.elf --budget '1 MB/s'"),
                    "The budget drops");
    assert_refused("alone need", "rtscope instrument plain.elf -o other.elf --budget 9600baud");
    assert_refused("not a limit", "rtscope instrument plain.elf -o other.elf --budget 2");
    int64_t total_ns = number(named(report("functions"), "filter"), "total_ns");
    record("--qemu");
    json_t *filter = named(report("functions"), "filter");
    assert_near(number(filter, "self_ns"), total_ns, 10 * number(filter, "calls"));
    assert_true(column_sum(report("load"), "agent_ns") - column_sum(plain, "agent_ns") <
                work_ns / 50);
}
