/* rtscope record: its sources, how it ends, and bad input. */
#include "tests/support/harness.h"

static void record_recursion(void)
{
    build("counts", "recursion", "", "");
    record("--qemu --run first --save-raw first.raw");
}

static void assert_first_run_is_whole(void)
{
    assert_string_equal(shell("sqlite3 rtscope.db 'PRAGMA integrity_check'"), "ok\n");
    json_t *functions = report("functions --run first");
    assert_complete(functions);
    assert_equal(number(named(functions, "fibonacci"), "calls"), 4 * 21891);
}

TEST(each_recording_adds_a_run_and_overwrites_none)
{
    record_recursion();
    shell("rtscope record firmware.elf --input first.raw && rtscope record firmware.elf --input - "
          "< first.raw");
    assert_refused("already has a run named first",
                   "rtscope record firmware.elf --qemu --run first");
    assert_equal(json_array_size(rows_of(report("runs"))), 3);
    assert_string_equal(text(run_of(report("load")), "name"), "firmware-2");
    assert_first_run_is_whole();
}

TEST(a_socket_gives_the_same_counts)
{
    build("counts", "four_busy_cores", "-DROUNDS=100", "");
    shell("rm -f rtscope.db* link; " QEMU_COMMAND
          "-chardev socket,id=trace,path=link,server=on,wait=on &"
          " until [ -S link ]; do sleep 0.05; done; sleep 0.2; rtscope record firmware.elf "
          "--connect unix:link; wait");
    assert_complete(report("load"));
    assert_equal(number(named(report("functions"), "leaf"), "calls"), 1200);
}

TEST(a_reader_that_stalls_costs_events_that_are_counted_and_the_firmware_runs_on)
{
    build("counts", "four_busy_cores", "-DROUNDS=100000", "");
    shell("rm -f rtscope.db* pipe; mkfifo pipe; (exec 3< pipe; sleep 1.5; cat <&3) > stalled.raw "
          "& " QEMU_COMMAND "-icount shift=0,sleep=off -chardev file,id=trace,path=pipe; wait");
    record("--input stalled.raw");
    assert_shares_add_up();
    json_t *functions = report("functions");
    int64_t lost = number(run_of(functions), "lost_events");
    int64_t missing = 4 * 400001 - column_sum(functions, "calls");
    assert_false(flag(run_of(functions), "complete"));
    assert_true(missing > 0);
    assert_near(lost, 2 * missing, (double)missing / 20);
    assert_equal(edge_calls(report("graph"), "leaf", "leaf") +
                     edge_calls(report("graph"), "leaf", "middle"),
                 0);
}

TEST(duration_is_target_time)
{
    build("counts", "endless", "", "");
    assert_string_equal(record("--qemu --duration 50ms"), "running\n");
    json_t *load = report("load");
    assert_complete(load);
    assert_string_equal(text(run_of(load), "end"), "stopped");
    assert_equal(number(run_of(load), "elapsed_ns"), 50000000);
    assert_equal(column_sum(load, "unknown_ns"), 0);
    assert_shares_add_up();
}

TEST(a_core_that_hangs_is_named_and_the_run_is_incomplete)
{
    build("faults", "hang", "", "");
    assert_contains(record("--qemu --duration 20ms 2>&1"), "core 1 fell silent");
    assert_false(flag(run_of(report("load")), "complete"));
    assert_shares_add_up();
}

#define START_ENDLESS                                                              \
    "set -m; rm -f rtscope.db*; rtscope record firmware.elf --qemu & recorder=$!;" \
    " until rtscope load >/dev/null 2>&1; do sleep 0.1; done; qemu=$(pgrep -P $recorder); "
#define AWAIT_QEMU \
    "for i in $(seq 50); do ps -o stat= -p $qemu | grep -qv Z || exit 0; sleep 0.1; done; exit 1"

TEST(ctrl_c_keeps_the_run_and_leaves_no_qemu)
{
    build("counts", "endless", "", "");
    static const char *const signals[] = {"kill -INT -- -$recorder", "kill -TERM $recorder"};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        shell(START_ENDLESS "%s; wait $recorder || exit 1; " AWAIT_QEMU, signals[i]);
        json_t *functions = report("functions");
        assert_complete(functions);
        assert_string_equal(text(run_of(functions), "end"), "stopped");
        assert_true(number(named(functions, "leaf"), "calls") > 1000);
        assert_shares_add_up();
    }
}

TEST(a_second_writer_is_refused_and_a_killed_recorder_leaves_a_cut_run)
{
    build("counts", "endless", "", "");
    char *refusal = shell(
        START_ENDLESS "rtscope record firmware.elf --qemu 2>&1; kill -KILL $recorder; " AWAIT_QEMU);
    assert_contains(refusal, "another rtscope is recording");
    assert_string_equal(text(run_of(report("load")), "end"), "cut");
    assert_shares_add_up();
}

TEST(a_terminal_shows_progress)
{
    build("counts", "endless", "", "");
    assert_contains(
        shell("script -qec 'rtscope record firmware.elf --qemu --duration 1s' /dev/null"),
        "Ctrl-C stops");
}

TEST(a_capture_that_is_cut_off_or_starts_late_is_used_and_incomplete)
{
    record_recursion();
    record("--input <(head -c 200000 first.raw)");
    assert_string_equal(text(run_of(report("load")), "end"), "cut");
    assert_false(flag(run_of(report("load")), "complete"));
    assert_shares_add_up();
    record("--input <(tail -c 200000 first.raw)");
    assert_false(flag(run_of(report("load")), "complete"));
    assert_true(number(named(report("threads"), "worker2"), "cpu_ns") > 0);
    assert_shares_add_up();
}

TEST(text_before_and_after_the_frames_is_no_damage)
{
    record_recursion();
    char *console = record("--input <(printf '\\xef\\xbb\\xbfU-Boot\\r\\n\\r\\nno line end'; cat "
                           "first.raw; echo bye)");
    assert_contains(console, "U-Boot\r\n\r\nno line endbye\n");
    assert_complete(report("load"));
    assert_equal(number(run_of(report("load")), "damaged_bytes"), 0);
}

TEST(a_target_that_boots_again_starts_a_new_run)
{
    record_recursion();
    record("--input <(head -c 200000 first.raw; cat first.raw first.raw)");
    json_t *runs = report("runs");
    assert_equal(json_array_size(rows_of(runs)), 3);
    assert_string_equal(text(row_at(runs, 0), "end"), "cut");
    assert_true(flag(row_at(runs, 1), "complete") && flag(row_at(runs, 2), "complete"));
}

TEST(a_bad_elf_file_is_refused)
{
    record_recursion();
    shell("arm-none-eabi-strip firmware.elf -o stripped.elf && head -c 30000 firmware.elf > "
          "cut.elf &&"
          " arm-none-eabi-objcopy -O binary firmware.elf flat.bin && : > empty.elf && truncate -s "
          "3G huge.elf &&"
          " echo 'int x;' | arm-none-eabi-gcc -xc -c - -o unlinked.o");
    static const char *const cases[][2] = {
        {"No such file", "missing.elf"}, {"stripped", "stripped.elf"},
        {"cut off", "cut.elf"},          {"not an ELF", "flat.bin"},
        {"not an ELF", "empty.elf"},     {"not an ELF", "."},
        {"--exec", "/bin/true"},         {"2 GiB", "huge.elf"},
        {"not a linked", "unlinked.o"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], "rtscope record %s --qemu", cases[i][1]);
    assert_first_run_is_whole();
}

TEST(an_elf_that_is_not_the_one_running_is_refused_with_both_ids)
{
    record_recursion();
    char *running = build_id();
    build("counts", "migration", "", "");
    shell("cp first.raw kept.raw");
    assert_refused(
        running,
        "rtscope record firmware.elf --input <(head -c 9999 first.raw) --save-raw kept.raw");
    shell("cmp first.raw kept.raw");
    assert_refused(running, "rtscope record firmware.elf --input first.raw");
    assert_refused(build_id(), "rtscope record firmware.elf --input first.raw");
    assert_equal(json_array_size(rows_of(report("runs"))), 1);
}

TEST(a_file_that_is_no_capture_is_refused)
{
    record_recursion();
    assert_refused("not an rtscope capture", "rtscope record firmware.elf --input firmware.elf");
    assert_refused("not an rtscope capture", "rtscope record firmware.elf --input /dev/null");
    assert_refused("No such file", "rtscope record firmware.elf --input missing.raw");
    assert_refused("Is a directory", "rtscope record firmware.elf --input .");
    assert_refused("would overwrite",
                   "rtscope record firmware.elf --input first.raw --save-raw ./first.raw");
    assert_refused("cannot connect", "rtscope record firmware.elf --connect unix:missing");
    assert_refused("not an address", "rtscope record firmware.elf --connect nowhere");
    assert_string_equal(try_shell("seq 100 | rtscope record firmware.elf --input -").out, "");
    assert_equal(json_array_size(rows_of(report("runs"))), 1);
}

TEST(a_database_that_is_not_ours_or_is_newer_is_refused_untouched)
{
    record_recursion();
    shell(
        "sqlite3 other.db 'CREATE TABLE notes (note)' && seq 1000 > text.db && cp rtscope.db "
        "newer.db &&"
        " sqlite3 newer.db 'PRAGMA user_version = 99' && md5sum other.db text.db newer.db > sums");
    static const char *const cases[][2] = {{"another program's", "other.db"},
                                           {"not an rtscope database", "text.db"},
                                           {"newer", "newer.db"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_refused(cases[i][0], "rtscope record firmware.elf --qemu --db %s", cases[i][1]);
        assert_refused(cases[i][0], "rtscope summary --db %s", cases[i][1]);
    }
    shell("md5sum -c sums");
    assert_refused("no database", "rtscope summary --db missing.db");
    assert_false(g_file_test("missing.db", G_FILE_TEST_EXISTS));
}

TEST(a_missing_or_failing_qemu_is_named)
{
    record_recursion();
    assert_refused("qemu-system-arm is not on the PATH",
                   "PATH=$BUILD/sanitized rtscope record firmware.elf --qemu");
    shell("mkdir -p broken && printf '#!/bin/sh\\necho no such machine >&2; exit 1' > "
          "broken/qemu-system-arm &&"
          " chmod +x broken/*");
    assert_refused("no such machine", "PATH=$PWD/broken:$PATH rtscope record firmware.elf --qemu");
    assert_first_run_is_whole();
}

TEST(a_firmware_that_never_speaks_is_given_up_on)
{
    record_recursion();
    /* Its first instruction becomes a branch to itself. */
    shell("offset=$(arm-none-eabi-objdump -dF firmware.elf | sed -n 's/.*<arch_reset> (File "
          "Offset: \\(.*\\)):/\\1/p');"
          " printf '\\xfe\\xff\\xff\\xea' | dd of=firmware.elf bs=1 seek=$((offset)) conv=notrunc");
    assert_refused("never spoke", "rtscope record firmware.elf --qemu");
    build("counts", "recursion", "", "AGENT=off");
    assert_refused("no rtscope agent", "rtscope record firmware.elf --qemu");
    assert_equal(json_array_size(rows_of(report("runs"))), 1);
}

TEST(a_full_disk_is_named_and_earlier_runs_stay_whole)
{
    build("counts", "four_busy_cores", "-DROUNDS=500000", "");
    record("--qemu --save-raw large.raw");
    shell("mv firmware.elf large.elf");
    record_recursion();
    assert_refused("free some disk space",
                   "ulimit -f 64; rtscope record large.elf --input large.raw");
    assert_first_run_is_whole();
    assert_refused("No space left",
                   "rtscope record large.elf --input large.raw --save-raw /dev/full 2>&1 |"
                   " grep -v ^Recorded >&2");
    assert_first_run_is_whole();
}

TEST(a_wrong_build_variable_is_refused)
{
    assert_contains(try_shell("make -C \"$SOURCE\" firmware APP=tests/firmware/counts CORES=9").err,
                    "CORES=9");
    assert_contains(try_shell("make -C \"$SOURCE\" firmware APP=docs").err, "no .c");
}
