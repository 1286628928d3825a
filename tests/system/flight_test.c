/* Flight recordings: over the link, from an image of memory, and after a reset. */
#include "tests/support/harness.h"

static void assert_state(json_t *states, const char *thread, const char *state,
                         const char *waits_for, const char *stack_end)
{
    json_t *row = named(states, thread);
    assert_string_equal(text(row, "state"), state);
    assert_int_equal(g_strcmp0(text(row, "waits_for"), waits_for), 0);
    if (!g_str_has_suffix(text(row, "stack"), stack_end))
        STOP("%s is in %s", thread, text(row, "stack"));
}

static void assert_stuck(const char *end)
{
    json_t *states = report("states");
    assert_string_equal(text(run_of(states), "end"), end);
    assert_false(flag(run_of(states), "complete"));
    assert_equal(number(run_of(states), "lost_events"), 0);
    assert_state(states, "holder", "waiting", "never", "hold_bus");
    assert_state(states, "wanter", "waiting", "bus", "want_bus > read_bus");
    assert_state(states, "driver", "running", NULL, "drive > poll_device");
    assert_equal(number(named(states, "driver"), "core"), BOARD_CORES / 2);
    assert_contains(shell("rtscope summary"), "want_bus > read_bus");
    assert_shares_add_up();
}

/* 2,048 slots hold 93 calls of filter with their ten callees, and three quarters of them are kept
 * at least. */
static void assert_last_calls(void)
{
    json_t *functions = report("functions");
    assert_in_range(number(named(functions, "filter"), "calls"), 69, 93);
    assert_near(number(named(functions, "tiny"), "p50_ns"), 3, 1);
}

TEST(a_fault_sends_the_last_moments_and_every_threads_state)
{
    build("desk", "stuck_then_fault", "", "MODE=flight");
    record("--qemu");
    assert_stuck("fault");
    assert_string_equal(text(named(report("states"), "main"), "state"), "running");
}

VIRT_TEST(a_memory_image_gives_them_after_a_hang_with_interrupts_masked)
{
    build("desk", "stuck_for_ever", "", "MODE=flight");
    shell("rm -f console; { until grep -q stuck console; do sleep 0.1; done; echo stop; echo "
          "'pmemsave 0x40000000 0x1000000 ram.bin';"
          " echo 'dump-guest-memory core.elf 0x40000000 0x1000000'; echo quit; } 2>/dev/null "
          "| " QEMU_COMMAND "-cpu cortex-a15,cntfrq=1000000000 -icount shift=0,sleep=off -chardev "
          "null,id=trace -serial file:console -monitor stdio");
    record("--ram-dump ram.bin");
    assert_stuck("cut");
    assert_last_calls();
    record("--ram-dump core.elf");
    assert_stuck("cut");
    shell("head -c 100000 ram.bin > start.bin && : > empty.bin");
    assert_refused("no flight recording", "rtscope record firmware.elf --ram-dump start.bin");
    assert_refused("no flight recording", "rtscope record firmware.elf --ram-dump empty.bin");
    build("desk", "endless", "", "MODE=flight");
    assert_refused("is not the firmware", "rtscope record firmware.elf --ram-dump ram.bin");
}

VIRT_TEST(the_firmware_reads_them_out_after_a_watchdog_reset)
{
    build("desk", "stuck_then_watchdog", "", "MODE=flight");
    shell(QEMU_COMMAND "-cpu cortex-a15,cntfrq=1000000000 -icount shift=0,sleep=off -chardev "
                       "null,id=trace -serial stdio | basenc -d "
                       "--base16 > rescued.raw");
    record("--input rescued.raw");
    assert_stuck("cut");
    assert_last_calls();
}

TEST(each_freeze_gives_a_run_and_the_recording_goes_on)
{
    build("desk", "freezes_twice", "", "MODE=flight");
    record("--qemu");
    assert_equal(json_array_size(rows_of(report("runs"))), 3);
    assert_equal(number(named(report("functions --run firmware"), "filter"), "calls"), 1);
    assert_string_equal(text(run_of(report("load")), "end"), "exit");
}

TEST(the_end_of_a_duration_asks_for_the_recording)
{
    build("desk", "endless", "", "MODE=flight LINK=uart");
    record("--qemu --duration 1s");
    assert_string_equal(text(named(report("states"), "main"), "state"), "sleeping");
    assert_true(number(named(report("functions"), "filter"), "calls") > 5);
}
