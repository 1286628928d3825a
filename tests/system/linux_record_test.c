/* record --exec, emulate and BOARD=linux: threads, their times, and the end of a program. */
#include "tests/support/programs.h"

#define USUAL "gcc -g -O2 " AWKWARD
#define THREADS "gcc -g -O2 " PROGRAMS "threads.c"

static const char *const wrappers[] = {"", "./without_perf "};

static char *record_threads(const char *wrapper, const char *scenario)
{
    build_program(THREADS);
    shell("test -e without_perf || gcc " PROGRAMS "without_perf.c -o without_perf");
    char *out = shell("rm -f rtscope.db*; %srtscope record probed --exec -- %s", wrapper, scenario);
    assert_complete(report("threads"));
    return out;
}

LINUX_TEST(sixty_four_threads_have_exact_counts_and_the_kernels_cpu_times)
{
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++) {
        char **lines = g_strsplit(record_threads(wrappers[i], "many"), "\n", -1);
        json_t *threads = report("threads");
        json_t *leaves = report("functions --function leaf --by thread");
        for (int worker = 0; worker < 64; worker++) {
            char **words = g_strsplit(lines[worker], " ", 2);
            int64_t cpu_ns = g_ascii_strtoll(words[1], NULL, 10);
            assert_near(number(named(threads, words[0]), "cpu_ns"), cpu_ns, (double)cpu_ns / 50);
            assert_equal(number(find_row(leaves, "thread", words[0]), "calls"),
                         1000 * (worker + 1));
        }
        json_t *spin = named(report("functions"), "spin");
        assert_near(number(spin, "self_ns"), 64 * 15e6, 64 * 15e6 / 50);
        assert_equal(column_sum(threads, "cpu_ns"), column_sum(report("load"), "thread_ns") +
                                                        column_sum(report("load"), "agent_ns"));
    }
}

LINUX_TEST(sleep_is_not_charged_and_load_is_on_the_right_core)
{
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++) {
        size_t core = g_ascii_strtoull(record_threads(wrappers[i], "pinned"), NULL, 10);
        json_t *nap = named(report("functions"), "nap");
        assert_true(number(nap, "wall_ns") >= 20e6 && number(nap, "total_ns") < 5e6);
        assert_near(number(named(report("functions --core %zu", core), "spin"), "self_ns"), 60e6,
                    1.2e6);
        assert_true(number(row_at(report("load"), core), "thread_ns") > 58e6);
    }
    assert_true(json_is_null(json_object_get(row_at(report("threads"), 0), "switches")));
    assert_contains(shell("rtscope threads"), "estimated");
}

LINUX_TEST(threads_that_follow_each_other_stay_apart)
{
    for (size_t i = 0; i < G_N_ELEMENTS(wrappers); i++) {
        record_threads(wrappers[i], "in_turn");
        json_t *leaves =
            report("functions --function leaf --by thread --thread brief --sort calls");
        for (int rank = 0; rank < 300; rank++)
            assert_equal(number(row_at(leaves, rank), "calls"), 300 - rank);
    }
}

LINUX_TEST(input_output_arguments_and_exit_status_pass_through)
{
    static const char *const commands[] = {"record probed --exec", "emulate plain"};
    build_program(USUAL);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        struct outcome outcome =
            try_shell("rm -f rtscope.db*; echo piped | rtscope %s -- 'a b' --db", commands[i]);
        assert_equal(outcome.status, 0);
        assert_string_equal(outcome.out, "piped\n");
        assert_contains(outcome.err, "<a b><--db>");
        assert_contains(outcome.err, "exit status 3");
        assert_equal(number(row_at(report("runs"), 0), "exit_status"), 3);
    }
    assert_refused("--exec", "rtscope record probed --qemu");
    assert_refused("chmod",
                   "cp probed locked && chmod 0644 locked && rtscope record locked --exec");
}

LINUX_TEST(calls_up_to_a_crash_are_kept)
{
    build_program(USUAL);
    assert_contains(record_program("killed").err, "signal 9");
    assert_equal(calls_of("leaf"), 1000);
    assert_contains(record_program("crash").err, "signal 11");
    assert_equal(calls_of("leaf"), 100000);
    shell("ulimit -c 0; rtscope emulate plain -- crash");
    assert_equal(calls_of("leaf"), 100000);
    assert_string_equal(text(run_of(report("functions")), "end"), "fault");
}

LINUX_TEST(a_duration_or_a_signal_stops_the_program_and_keeps_the_run)
{
    build_program(USUAL);
    shell("rm -f rtscope.db*; rtscope record probed --exec --duration 200ms -- endless");
    assert_equal(number(run_of(report("functions")), "elapsed_ns"), 200e6);
    spawn("recorder", "rtscope record probed --exec -- endless");
    await("grep running recorder.log");
    send_signal("recorder", "TERM");
    assert_equal(await_end("recorder"), 0);
    assert_string_equal(text(run_of(report("functions")), "end"), "stopped");
    assert_complete(report("functions"));
}

LINUX_TEST(the_program_outlives_a_recorder_that_is_killed)
{
    build_program(USUAL);
    assert_string_equal(try_shell("rtscope record probed --exec -- without_host | cat").out,
                        "went on\n");
}

LINUX_TEST(emulate_follows_jumps_signals_and_forks)
{
    build_program(USUAL);
    shell("for scenario in jumps raises forks; do rtscope emulate plain --run $scenario -- "
          "$scenario; done");
    assert_equal(edge_calls(report("graph --run jumps"), "jumps", "call_from_deep"), 100);
    assert_equal(edge_calls(report("graph --run raises"), "handler", "in_handler"), 10);
    assert_equal(edge_calls(report("graph --run raises"), "raises", "afterwards"), 1);
    assert_equal(edge_calls(report("graph --run forks"), "forks", "leaf"), 10);
}

/* leaf is four nops and a return. */
LINUX_TEST(emulate_counts_instructions_for_each_thread_even_if_stripped)
{
    build_program(THREADS);
    shell("rm -f rtscope.db*; rtscope emulate plain -- many");
    json_t *leaf = named(report("functions --thread worker9"), "leaf");
    assert_equal(number(leaf, "calls"), 10000);
    assert_equal(number(leaf, "self_instructions"), 50000);
    assert_equal(number(row_at(report("blocks --thread worker9 --function leaf"), 0), "executions"),
                 10000);
    json_t *mix = report("blocks --mix --thread worker9 --function leaf");
    assert_equal(number(find_row(mix, "mnemonic", "nop"), "executions"), 40000);
    assert_equal(column_sum(report("blocks --mix --thread worker9"), "executions"),
                 number(named(report("threads"), "worker9"), "cpu_ns"));

    shell("strip plain -o stripped && rtscope emulate stripped -- in_turn");
    assert_equal(calls_of(g_strdup_printf("0x%08" PRIx64, number(leaf, "address"))), 300 * 301 / 2);
    assert_equal(calls_of("pthread_create"), 300);
}

LINUX_TEST(an_application_for_reef_runs_natively_and_compares_with_the_board)
{
    const char *make =
        "make -s -j2 -C \"$SOURCE\" firmware APP=target/demos/drone OUT=$PWD/firmware.elf";
    shell("rm -f rtscope.db*; %s && rtscope record firmware.elf --qemu --run board", make);
    static const char *const kinds[] = {"compiler", "elf"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        assert_contains(
            shell("%1$s BOARD=linux PROBES=%2$s && rtscope record firmware.elf --exec --run %2$s",
                  make, kinds[i]),
            "landed");
        assert_equal(edge_calls(report("graph"), NULL, "gyro_interrupt"),
                     number(named(report("irqs"), "gyro"), "count"));
        assert_equal(number(named(report("threads"), "control"), "priority"), 24);
    }
    assert_true(number(named(report("locks"), "spi_bus"), "takes") >= calls_of("crc32_bitwise"));
    assert_true(number(find_row(report("jobs"), "thread", "telemetry"), "jobs") > 0);
    json_t *change = named(report("diff board elf"), "crc32_bitwise");
    assert_equal(number(change, "after_count"), calls_of("crc32_bitwise"));
    assert_equal(number(change, "before_count"), 250);
}

LINUX_TEST(reefs_objects_work_natively)
{
    shell("make -s -j2 -C \"$SOURCE\" firmware APP=tests/firmware/native OUT=$PWD/native "
          "BOARD=linux");
    assert_string_equal(shell("rm -f rtscope.db*; rtscope record native --exec"),
                        "sum 499500, guarded 4000, timed out 1 1, masked 0\n");
    json_t *locks = report("locks");
    assert_equal(number(named(locks, "guard"), "takes"), 4001);
    assert_equal(number(named(locks, "numbers"), "takes"), 1000);
    assert_equal(number(named(report("marks"), "pass"), "count"), 1000);
    assert_equal(number(find_row(report("jobs"), "thread", "periodic"), "jobs"), 20);
}
