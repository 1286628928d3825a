/* The daemon and its verbs, on live links. */
#include "tests/support/harness.h"

#define AWAIT_CALLS "rtscope functions --function filter"
#define SOCKET_QEMU                                                               \
    QEMU_COMMAND "-chardev socket,id=trace,path=link,server=on,wait=on -monitor " \
                 "unix:monitor,server=on,wait=off"

static void start_daemon(const char *options)
{
    spawn("daemon", "true");
    shell("rm -f rtscope.db*");
    spawn("daemon", "rtscope daemon firmware.elf %s", options);
    await("rtscope status");
}

static void shut_down(void)
{
    shell(
        "rtscope shutdown && test ! -e rtscope.db-control && sqlite3 rtscope.db 'BEGIN IMMEDIATE'");
    assert_equal(await_end("daemon"), 0);
}

static int64_t calls_of(const char *function, const char *options)
{
    json_t *row = find_row(report("functions %s", options), "name", function);
    return row ? number(row, "calls") : 0;
}

static void await_more_calls(void)
{
    await("test $(rtscope functions --function filter --format csv | tail -n 1 | cut -d, -f6) -gt "
          "%" PRId64,
          calls_of("filter", "") + 20);
}

static json_t *status(void)
{
    return row_at(report("status"), 0);
}

static void use_the_verbs(void)
{
    await(AWAIT_CALLS);
    await_more_calls();
    shell("rtscope stop");
    assert_string_equal(text(status(), "state"), "stopped");
    int64_t stopped_at = calls_of("filter", "");
    shell("sleep 1.2 && rtscope dump");
    assert_equal(calls_of("filter", ""), stopped_at);
    shell("rtscope start");
    await_more_calls();
    shell("rtscope save first");
    json_t *first = report("load --run first");
    assert_complete(first);
    assert_string_equal(text(run_of(first), "end"), "stopped");
    assert_true(number(row_at(first, 1), "unknown_ns") > 100000000);
    assert_near(calls_of("tiny", "--run first"), 10 * calls_of("filter", "--run first"), 30);
    assert_refused("already has a run", "rtscope save first");

    await("rtscope functions --run firmware --thread sensor --function filter");
    shell("rtscope reset");
    assert_complete(report("load --run firmware"));
    await("rtscope functions --run firmware-2 --function filter");
    shut_down();
    assert_equal(json_array_size(rows_of(report("runs"))), 3);
    /* It calls filter every 10 ms, and a little more. */
    json_t *last = report("threads");
    assert_true(calls_of("filter", "") <= number(run_of(last), "elapsed_ns") / 10000000 + 1);
    named(last, "sensor");
    assert_shares_add_up();
}

TEST(the_verbs_control_a_trace_over_a_socket)
{
    build("desk", "endless", "", "");
    spawn("qemu", SOCKET_QEMU);
    start_daemon("--connect unix:link");
    use_the_verbs();
}

/* As the manual has it. */
static char *start_qemu_on_a_pty(void)
{
    spawn("qemu", QEMU_UART_COMMAND "-serial pty");
    await("grep /dev/pts qemu.log");
    return g_strstrip(shell("grep -o '/dev/pts/[0-9]*' qemu.log"));
}

TEST(the_verbs_control_totals_over_a_pseudo_terminal_that_also_carries_the_log)
{
    build("desk", "endless", "", "BAUD=115200");
    start_daemon(g_strdup_printf("--serial %s", start_qemu_on_a_pty()));
    await(AWAIT_CALLS " && rtscope dump");
    assert_in_range(number(status(), "oldest_row_ns"), 0, 2000000000);
    assert_in_range(number(status(), "table_rows"), 10, 200);
    use_the_verbs();
    assert_contains(shell("cat daemon.log"), "\nalive 3\n");
}

TEST(the_verbs_work_on_a_link_that_only_transmits)
{
    build("desk", "endless", "", "LINK=uart");
    shell("rm -f line; mkfifo line");
    spawn("qemu", QEMU_UART_COMMAND "-serial file:line");
    start_daemon("--input line");
    assert_refused("does not answer", "rtscope mode trace");
    use_the_verbs();
}

TEST(record_reads_a_pseudo_terminal_that_it_attaches_to_late)
{
    build("desk", "endless", "", "BAUD=115200");
    char *pty = start_qemu_on_a_pty();
    assert_contains(
        shell("sleep 1; rm -f rtscope.db*; rtscope record firmware.elf --serial %s --duration 2s",
              pty),
        "alive");
    assert_complete(report("load"));
    assert_near(calls_of("tiny", "--thread sensor"), 10 * calls_of("filter", ""), 30);
}

TEST(commands_change_the_mode_and_switch_probes)
{
    build("desk", "endless", "", "");
    start_daemon("--qemu");
    await(AWAIT_CALLS);
    assert_contains(shell("rtscope probe off 'tin?' && rtscope reset"), "1 probe off");
    await("rtscope functions --run firmware-2 --function filter");
    assert_equal(calls_of("tiny", ""), 0);
    assert_refused("no ELF probe", "rtscope probe off nothing");
    assert_refused("no mode", "rtscope mode turbo");

    shell("rtscope probe on tiny && rtscope mode totals");
    await("rtscope functions --run firmware-3 --function tiny");
    assert_string_equal(text(status(), "mode"), "totals");
    shell("rtscope mode flight");
    json_t *totals = report("functions --run firmware-3");
    assert_complete(totals);
    assert_within_1_percent(number(named(totals, "filter"), "self_ns"),
                            20040 * number(named(totals, "filter"), "calls"));

    shell("sleep 0.5 && rtscope dump && sleep 0.5 && rtscope save last");
    assert_string_equal(text(named(report("states --run last"), "main"), "state"), "sleeping");
    assert_true(calls_of("filter", "--run firmware-4") > 0);
    shell("rtscope mode trace && rtscope describe");
    await("rtscope functions --run firmware-5 --function tiny");
    shut_down();
    assert_complete(report("load"));
}

TEST(it_waits_for_a_link_reconnects_and_starts_a_new_run_at_a_reset)
{
    build("desk", "endless", "", "");
    spawn("qemu", "true");
    shell("rm -f link");
    start_daemon("--connect unix:link");
    assert_string_equal(text(status(), "state"), "disconnected");
    spawn("qemu", SOCKET_QEMU);
    await(AWAIT_CALLS);
    shell("echo system_reset | socat - unix-connect:monitor");
    await("rtscope functions --run firmware-2 --function filter");
    send_signal("qemu", "KILL");
    await("rtscope status | grep disconnected");
    build("desk", "endless", "-O1", "");
    spawn("qemu", SOCKET_QEMU);
    await("rtscope functions --run firmware-3 --function filter");
    send_signal("daemon", "TERM");
    assert_equal(await_end("daemon"), 0);
    json_t *runs = report("runs");
    assert_string_equal(text(row_at(runs, 0), "end"), "cut");
    assert_string_equal(text(row_at(runs, 2), "end"), "stopped");
    assert_string_equal(text(row_at(runs, 2), "build_id"), build_id());
}

TEST(a_host_that_dies_while_the_link_is_blocked_does_not_block_the_next)
{
    build("counts", "endless", "", "");
    spawn("qemu", SOCKET_QEMU);
    start_daemon("--connect unix:link");
    await("rtscope functions --function leaf");
    send_signal("daemon", "STOP");
    shell("sleep 1");
    start_daemon("--connect unix:link");
    await("rtscope functions --function leaf");
    shut_down();
    spawn("qemu", "true");
}

TEST(noise_sent_to_the_target_does_it_no_harm)
{
    build("desk", "endless", "", "LINK=uart");
    char *pty = start_qemu_on_a_pty();
    start_daemon(g_strdup_printf("--serial %s", pty));
    await(AWAIT_CALLS);
    /* A stop with a wrong CRC, and a false start. */
    shell("for _ in {1..20}; do printf "
          "'\\xf7\\xc1\\x0d\\0\\6\\0\\0\\0\\0\\0\\3\\x20\\4\\7\\2\\0\\0abcd\\xf7\\xc1\\x20\\0'; "
          "done > %s",
          pty);
    await_more_calls();
    shell("rtscope mode trace");
    shut_down();
}

TEST(the_socket_is_the_owners_and_there_is_one_writer)
{
    assert_refused("no daemon", "rtscope status --db none.db");
    build("desk", "endless", "", "");
    start_daemon("--qemu");
    assert_string_equal(shell("stat -c %%a rtscope.db-control"), "600\n");
    assert_refused("another rtscope is recording", "rtscope daemon firmware.elf --qemu");
    await(AWAIT_CALLS);
    assert_refused("is being recorded", "rtscope delete firmware");
    shell("rtscope save \"it's\" && until rtscope rename \"it's\" kept; do sleep 0.1; done && "
          "rtscope load --run kept");
    shut_down();
    shell("rtscope rename kept old && rtscope delete old");
    assert_refused("no run named", "rtscope delete old");
    assert_string_equal(shell("sqlite3 rtscope.db 'SELECT count(*) FROM chunks WHERE run_id = 1; "
                              "SELECT count(*) FROM symbols WHERE run_id = 1'"),
                        "0\n0\n");
}

TEST(kill_at_random_moments_harms_no_run)
{
    build("counts", "endless", "", "");
    record("--qemu --duration 50ms --run earlier");
    char *earlier = shell("rtscope functions --run earlier --format csv");
    GRand *random = g_rand_new_with_seed(4);
    for (unsigned i = 0; i < 5; i++) {
        spawn("daemon", "rtscope daemon firmware.elf --qemu --run cut%u", i);
        await("rtscope load --run cut%u", i);
        int64_t seen_ns = number(run_of(report("load")), "elapsed_ns");
        shell("sleep 0.%03d", g_rand_int_range(random, 0, 1000));
        send_signal("daemon", "KILL");
        await_end("daemon");
        assert_string_equal(shell("sqlite3 rtscope.db 'PRAGMA integrity_check'"), "ok\n");
        json_t *run = run_of(report("load"));
        assert_true(!flag(run, "complete") && number(run, "elapsed_ns") >= seen_ns);
        assert_shares_add_up();
    }
    assert_string_equal(shell("rtscope functions --run earlier --format csv"), earlier);
}

TEST(a_cap_drops_old_events_and_keeps_the_sums)
{
    build("counts", "four_busy_cores", "-DROUNDS=100000", "");
    record("--qemu --save-raw long.raw --run old");
    int64_t bytes =
        number(row_at(report("sql 'SELECT sum(length(frames)) AS n FROM chunks'"), 0), "n");
    int64_t end_ns = number(run_of(report("load")), "elapsed_ns");
    json_t *end = report("functions --from %" PRId64 "ns", end_ns / 10 * 9);
    shell("rtscope record firmware.elf --input long.raw --keep-events %" PRId64 "B", bytes / 2);
    assert_in_range(
        number(row_at(report("sql 'SELECT sum(length(frames)) AS n FROM chunks'"), 0), "n"),
        bytes / 8, bytes / 2);
    assert_equal(calls_of("leaf", "--run old"), 1200000);
    assert_equal(calls_of("leaf", ""), 1200000);
    assert_refused("has dropped the events", "rtscope functions --run old --from 1ms");
    assert_refused("has dropped the events", "rtscope load --interval 1ms");
    assert_true(json_equal(rows_of(end),
                           rows_of(report("functions --from %" PRId64 "ns", end_ns / 10 * 9))));
}

TEST(stat_and_top_follow_a_live_run)
{
    build("desk", "endless", "", "");
    spawn("qemu", SOCKET_QEMU " -icount shift=0");
    start_daemon("--connect unix:link");
    await(AWAIT_CALLS);
    json_t *lines = report("stat 1 3");
    assert_equal(json_array_size(rows_of(lines)), 3);
    /* The sensor wakes a hundred times a second, and each of four cores ticks a thousand times. */
    assert_near(number(row_at(lines, 2), "switches_per_s"), 100, 15);
    assert_near(number(row_at(lines, 2), "irqs_per_s"), 4100, 400);
    assert_contains(shell("rtscope stat"), "core3%");
    assert_refused("needs a terminal", "rtscope top");
    shell("tmux -S tmux new-session -d -x 100 -y 30 'rtscope top; echo $? > top.status'");
    await("tmux -S tmux capture-pane -p | grep -A1 'self\\*' | grep filter");
    shell("tmux -S tmux send-keys 3 && tmux -S tmux resize-window -x 60 -y 16");
    await("tmux -S tmux capture-pane -p | grep -A1 'calls\\*' | grep tiny");
    await("tmux -S tmux capture-pane -p | sed -n 16p | grep 'sort by'");
    shell("tmux -S tmux send-keys q");
    assert_equal(await_end("top"), 0);
    shut_down();
    spawn("qemu", "true");
}
