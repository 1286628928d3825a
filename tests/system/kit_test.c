/* The kit in firmware that has nothing of reef: its guide, its ports, selftest and the adapter. */
#include "tests/support/harness.h"

#define ON(machine) "--qemu -- qemu-system-arm -M " machine " -semihosting"
#define M3 ON("mps2-an385")
#define TWO_CORES \
    "CPU=cortex-m33+nodsp MEMORY='flash_start=0x10000000 ram_start=0x38000000 ram_bytes=0x40000'"
#define TRACE "RTS_BOOT_MODE=RTS_MODE_TRACE"

/* `settings` are NAME=VALUE, for rts_config.h. */
static void write_kit(const char *settings)
{
    shell("rm -rf rtscope *.o *.elf; rtscope kit rtscope; cp $SOURCE/tests/kit/rts_port.h rtscope;"
          " for setting in %s; do printf '#undef %%s\\n#define %%s %%s\\n' ${setting%%=*} "
          "${setting/=/ };"
          " done >> rtscope/rts_config.h",
          settings);
}

/* Leaves firmware.elf, with its probes. */
static void build_with_kit(const char *settings, const char *flags, const char *variables)
{
    write_kit(settings);
    bool has_elf_probes = !strstr(variables, "RTSCOPE_PROBES");
    shell("make -s -j2 -f $SOURCE/tests/kit/firmware.mk FLAGS='%s' %s %s", flags, variables,
          has_elf_probes ? "firmware.probed.elf && mv firmware.probed.elf firmware.elf"
                         : "firmware.elf");
}

static void assert_work(int64_t rounds)
{
    json_t *functions = report("functions");
    assert_equal(number(named(functions, "middle"), "calls"), 3000 * rounds);
    assert_equal(edge_calls(report("graph"), "middle", "leaf"), 6000 * rounds);
    assert_within_1_percent(number(named(functions, "leaf"), "self_ns"), 6000 * rounds * 1002);
    assert_true(g_str_has_suffix(text(named(functions, "leaf"), "file"), "bare.c"));
}

static void assert_counts(const char *machine)
{
    record(machine);
    assert_complete(report("functions"));
    assert_work(1);
    assert_shares_add_up();
}

TEST(the_porting_guide_leads_to_a_profile_in_an_empty_folder)
{
    char *output = shell("mkdir guide && cd guide && sed -n '/^```sh/,/^```$/{/^```/!p}' "
                         "$SOURCE/docs/kit.md | bash -e");
    assert_contains(output, "passed     hooks");
    assert_contains(output, "The most time goes to checksum");
    json_t *checksum = named(report("functions --db guide/rtscope.db"), "checksum");
    assert_true(number(checksum, "calls") > 500);
    assert_near(number(named(report("irqs --db guide/rtscope.db"), "SysTick_Handler"), "count"),
                number(checksum, "calls"), 2);
    assert_contains(shell("cd guide; rtscope kit rtscope; cat rtscope/rts_port.h"), "uart_send");
}

TEST(a_missing_piece_of_the_port_says_what_to_write)
{
    char *errors =
        try_shell("rtscope kit bare && arm-none-eabi-gcc -mcpu=cortex-m4 -O2 -c bare/rtscope.c"
                  " -DRTS_PORT_CEILING=5 2>&1")
            .out;
    static const char *const names[] = {"CLOCK_HZ",    "CLOCK_IS_DWT", "DRAIN_IRQ",
                                        "LINK_IS_RTT", "BAUD",         "CEILING"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_contains(errors,
                        g_strconcat("#error \"rts_port.h: #define RTS_PORT_", names[i], NULL));
}

/* Two variables of one name in two of the joined files would silently be one. */
TEST(every_part_compiles_without_a_warning_with_gcc_and_clang)
{
    write_kit("RTS_WITH_FREERTOS=1 RTS_WITH_FLIGHT=1 RTS_WITH_SAMPLES=1 RTS_WITH_HEAP=1");
    shell("flags='-Wall -Wextra -Wconversion -Werror -Irtscope -I'$SOURCE/tests/kit' -c "
          "rtscope/rtscope.c';"
          " arm-none-eabi-gcc $flags -O1 -mcpu=cortex-m7 -DRTS_PORT_CEILING=32 "
          "-DRTS_PORT_CLOCK_IS_DWT -Wredundant-decls &&"
          " arm-none-eabi-gcc $flags -Os -mcpu=cortex-m0plus -DRTS_PORT_LINK_IS_RTT &&"
          " clang $flags --target=arm-none-eabi -O1 -mcpu=cortex-m33 -DAN521 &&"
          " clang $flags --target=arm-none-eabi -Os -mcpu=cortex-m0");
}

TEST(counts_and_times_are_right_with_clang_and_cxx_on_an_m7)
{
    build_with_kit(TRACE, "-DSCENARIO=counts",
                   "CC=clang CPU=cortex-m7 MAIN_FLAGS='-x c++ -fno-exceptions -fno-unwind-tables'");
    record(ON("mps2-an500"));
    assert_complete(report("functions"));
    assert_within_1_percent(number(named(report("functions"), "leaf()"), "self_ns"), 6000 * 1002);
    assert_equal(edge_calls(report("graph --function file:bare.c"), "middle()", "leaf()"), 6000);
}

TEST(and_with_cmake_in_totals)
{
    write_kit("");
    shell("cmake -S $SOURCE/tests/kit -B made -DKIT=$PWD/rtscope && cmake --build made -j2 &&"
          " mv made/firmware.probed.elf firmware.elf");
    assert_counts(M3);
    assert_string_equal(text(run_of(report("load")), "mode"), "totals");
}

TEST(and_with_compiler_probes_on_an_m0)
{
    build_with_kit("RTS_WITH_TOTALS=0 RTS_RING_BYTES=1024", "-DMICROBIT -DSCENARIO=counts",
                   "CPU=cortex-m0 RTSCOPE_PROBES=compiler MEMORY='flash_start=0 "
                   "ram_start=0x20000000 ram_bytes=0x4000'");
    record(ON("microbit"));
    assert_complete(report("functions"));
    assert_equal(edge_calls(report("graph"), "middle", "leaf"), 6000);
    assert_within_1_percent(number(named(report("functions"), "leaf"), "self_ns"), 6000 * 1002);
}

TEST(an_unedited_handler_is_caught_and_floating_point_survives_on_an_m4)
{
    build_with_kit(TRACE " RTS_WITH_SAMPLES=1 RTS_SAMPLE_RATE=20000",
                   "-DSCENARIO=interrupted -mfloat-abi=hard", "CPU=cortex-m4");
    record(ON("mps2-an386"));
    json_t *irq = named(report("irqs"), "Timer_Handler");
    assert_complete(report("irqs"));
    assert_equal(number(irq, "count"), 50);
    assert_near(number(irq, "total_ns"), 50 * 4000, 50 * 100);
    assert_equal(edge_calls(report("graph --thread Timer_Handler"), "Timer_Handler", "sample_adc"),
                 50);
    assert_string_equal(text(named(report("samples --by edge"), "mix"), "caller"), "scenario");
}

TEST(the_firmware_keeps_systick_whatever_period_it_goes_on_to_set)
{
    build_with_kit(TRACE, "-DSCENARIO=tickless", "");
    record(M3);
    assert_equal(number(named(report("functions"), "on_tick"), "calls"), 5);
}

TEST(a_probe_above_the_ceiling_records_nothing_and_counts_itself)
{
    build_with_kit(TRACE, "-DSCENARIO=urgent -DRTS_PORT_CEILING=0x40", "");
    record(M3);
    /* The handler, sample_adc and its multiplication, and at last board_set_timer. */
    assert_equal(number(run_of(report("functions")), "lost_events"), 2 * (50 * 3 + 1));
    assert_null(find_row(report("functions"), "name", "sample_adc"));
    assert_equal(edge_calls(report("graph"), "middle", "leaf"), 6000);
}

TEST(the_agent_runs_from_ram_and_a_function_there_is_skipped_with_the_reason)
{
    build_with_kit(TRACE, "-DSCENARIO=in_ram -DRTS_PORT_RUNS_FROM_RAM", "AGENT=ram_rtscope.o");
    assert_contains(shell("grep from_ram firmware.probes.txt"), "it runs from RAM");
    assert_true(
        g_str_has_prefix(shell("arm-none-eabi-nm firmware.elf | grep -w rts_drain"), "2000"));
    assert_counts(M3);
    build_with_kit(TRACE, "-DSCENARIO=in_ram", "RTSCOPE_PROBES=compiler");
    record(M3);
    assert_equal(number(named(report("functions"), "from_ram"), "calls"), 10);
}

TEST(time_goes_on_through_a_wrap_a_sleep_and_a_change_of_rate)
{
    build_with_kit(TRACE, "-DSCENARIO=changing_clock -DOWN_CLOCK -DRTS_PORT_CLOCK_VARIES", "");
    record(M3);
    assert_work(2);
    assert_within_1_percent(number(row_at(report("load"), 0), "idle_ns"), 2000000);
}

static void assert_finds(const char *check, const char *words, const char *source)
{
    struct outcome outcome = try_shell("rtscope selftest firmware.elf --format json %s", source);
    json_t *row = find_row(json_loads(outcome.out, 0, NULL), "check", check);
    if (outcome.status != 1 || !row || strcmp(text(row, "verdict"), "failed") != 0)
        STOP("%s has not failed:\n%s%s", check, outcome.out, outcome.err);
    assert_contains(text(row, "finding"), words);
}

/* A capture of a second at most, so that nothing has to be waited for. */
static void plant(const char *settings, const char *flags, const char *variables, const char *check,
                  const char *words)
{
    build_with_kit(g_strconcat("RTS_WITH_TOTALS=0 ", settings, NULL), flags,
                   g_strconcat("RTSCOPE_OPTIMISE=-O1 ", variables, NULL));
    shell("rm -f capture; timeout 1.5 qemu-system-arm -M %s -nodefaults -display none -icount "
          "shift=0,sleep=off"
          " -kernel firmware.elf -serial file:capture 2>&1 || true",
          strstr(flags, "AN521") ? "mps2-an521" : "mps2-an385");
    assert_finds(check, words, "--input capture --duration 1500ms");
}

TEST(selftest_finds_each_fault_of_a_clock)
{
    plant("", "-DSCENARIO=endless -DRTS_PORT_CLOCK_IS_DWT", "", "clock", "stands still");
    plant("", "-DSCENARIO=endless -DRTS_PORT_CLOCK_COUNTS_DOWN", "", "clock", "backwards");
    plant("RTS_CORES=2", "-DSCENARIO=two_cores -DAN521 -DSKEW=400000", TWO_CORES, "clock",
          "differs between the cores");
    build_with_kit("", "-DSCENARIO=endless -DRTS_PORT_CLOCK_HZ=12500000", "");
    spawn("qemu", "qemu-system-arm -M mps2-an385 -nodefaults -display none -kernel firmware.elf "
                  "-serial unix:link,server=on");
    await("test -e link");
    assert_finds("rate", "wrong rate", "--connect unix:link --duration 4s");
    spawn("qemu", "true");
}

TEST(selftest_finds_each_fault_of_the_hooks)
{
    plant("", "-DSCENARIO=endless -DSTOPS_TICK", "", "tick", "fell silent");
    plant("RTS_CORES=2", "-DSCENARIO=endless -DAN521", TWO_CORES, "tick", "core 1 has no tick");
    plant("", "-DSCENARIO=endless -DRTS_PORT_DRAIN_IRQ=200", "", "tick", "is not taken");
    plant("", "-DSCENARIO=endless -DONLY_ENTERS", "", "hooks", "has no rts_hook_irq_exit");
    plant("", "-DSCENARIO=endless -DONLY_EXITS", "", "hooks", "has no rts_hook_irq_enter");
    plant("", "-DSCENARIO=endless -DDRAINS_ITSELF", "", "hooks", "runs outside");
    plant("", "-DSCENARIO=endless -DNEVER_SWITCHES", "", "hooks", "rts_hook_switch is missing");
}

TEST(selftest_finds_each_fault_of_the_link_the_sizes_and_the_build)
{
    plant("", "-DSCENARIO=endless -DIS_SILENT", "", "link", "nothing has come");
    plant("", "-DSCENARIO=endless -DDROPS_BYTES", "", "link", "damages bytes");
    plant("", "-DSCENARIO=endless -DIS_SLOW", "", "room", "rings are too small");
    plant("RTS_CALL_DEPTH=0", "-DSCENARIO=endless", "", "room", "RTS_CALL_DEPTH");
    plant("RTS_WITH_TOTALS=1 RTS_TABLE_ROWS=5", "-DSCENARIO=endless", "", "room", "RTS_TABLE_ROWS");
    plant("RTS_WITH_FREERTOS=1 RTS_FREERTOS_TASKS=2", "-DBUS_TYPE=1",
          "MAIN=freertos_script.c RTSCOPE_PROBES=compiler", "room",
          "RTS_FREERTOS_TASKS is too low");
    plant("", "-DSCENARIO=endless", "RTSCOPE_PROBES=compiler BOARD_FLAGS=-finstrument-functions",
          "build", "board_send");
    build_with_kit("", "-DSCENARIO=endless", "MAIN_FLAGS=-Dleaf=vTaskStartScheduler");
    assert_finds("build", "FreeRTOSConfig.h", "--input /dev/null");
}

static void run_script(const char *bus_type)
{
    build_with_kit(TRACE " RTS_WITH_FREERTOS=1 RTS_WITH_HEAP=1", bus_type,
                   "MAIN=freertos_script.c RTSCOPE_PROBES=compiler");
    record(M3);
    assert_complete(report("threads"));
    assert_shares_add_up();
}

TEST(freertos_macros_give_tasks_locks_the_heap_and_an_explained_inversion)
{
    run_script("-DBUS_TYPE=3");
    json_t *threads = report("threads");
    assert_equal(json_array_size(rows_of(threads)), 4);
    assert_equal(number(named(threads, "control"), "priority"), 4);
    assert_within_1_percent(number(named(threads, "telemetry"), "cpu_ns"), 2000000);
    assert_equal(number(named(threads, "logger"), "stack_used"), 12 * 4);
    assert_within_1_percent(number(row_at(report("load"), 0), "idle_ns"), 500000);
    json_t *largest = row_at(report("explain control"), 0);
    assert_string_equal(text(largest, "cause"), "lock");
    assert_string_equal(text(largest, "by"), "telemetry");
    assert_string_equal(text(largest, "function"), "crunch");
    assert_within_1_percent(number(largest, "ns"), 2000000);
    json_t *locks = report("locks");
    assert_string_equal(text(named(locks, "spi_bus"), "kind"), "mutex");
    assert_equal(number(named(locks, "spi_bus"), "inversions"), 1);
    assert_equal(number(named(locks, "telemetry"), "takes"), 1);
    assert_near(number(named(locks, "queue 2"), "wait_ns"), 500000, 10000);
    assert_equal(column_sum(report("heap"), "frees"), 1);
    assert_contains(shell("rtscope replay --limit 0"), "masked");

    run_script("-DBUS_TYPE=1");
    assert_string_equal(text(row_at(report("explain control"), 0), "function"), "hold");
    assert_equal(number(named(report("locks"), "spi_bus"), "inversions"), 0);
}

static void poll_rtt(const char *machine, const char *size, const char *address_and_channel)
{
    shell("rm -f ram probe; truncate -s %s ram", size);
    spawn("probe", "socat unix-listen:probe 'exec:'$BUILD'/rtt_poller ram %s'",
          address_and_channel);
    await("test -e probe");
    spawn("qemu",
          "qemu-system-arm -M %s,memory-backend=ram -nodefaults -display none -kernel firmware.elf"
          " -object memory-backend-file,id=ram,size=%s,mem-path=ram,share=on",
          machine, size);
}

TEST(a_debug_probe_reads_a_channel_of_the_firmwares_own_block)
{
    build_with_kit("", "-DSCENARIO=shared_rtt -DSHARES_RTT -DRTS_PORT_LINK_IS_RTT", "");
    poll_rtt("mps2-an385 -semihosting -machine graphics=off", "16M", "0x21000000 1");
    record("--connect unix:probe");
    assert_complete(report("functions"));
    assert_equal(edge_calls(report("graph"), "middle", "leaf"), 40);
}

TEST(reef_sends_and_obeys_through_a_debug_probe_on_both_boards)
{
    static const char *const boards[][4] = {
        {"BOARD=mps2-an521 LINK=rtt", "mps2-an521", "16M", "0x80000000 0"},
        {"LINK=rtt", "virt -cpu cortex-a15 -smp 4 -machine graphics=off", "128M", "0x40000000 0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(boards); i++) {
        build("desk", "endless", "", boards[i][0]);
        assert_refused("only a debug probe reads", "rtscope record firmware.elf --qemu");
        shell("rm -f rtscope.db*");
        poll_rtt(boards[i][1], boards[i][2], boards[i][3]);
        spawn("daemon", "rtscope daemon firmware.elf --connect unix:probe");
        await("rtscope functions | grep filter");
        shell("rtscope mode totals");
        await("rtscope functions | grep -z 'totals.*filter'");
        shell("rtscope shutdown");
        assert_equal(number(run_of(report("load")), "damaged_bytes"), 0);
        spawn("qemu", "true");
    }
}
