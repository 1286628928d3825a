/* rtscope emulate: figures that follow from arithmetic, for images that have no agent. */
#include "tests/support/harness.h"

#define VIRT "-- qemu-system-arm -M virt -cpu cortex-a15 -nic none -monitor none -serial stdio"

static char *emulate(const char *options)
{
    char *console = shell("rm -f rtscope.db*; rtscope emulate firmware.elf %s </dev/null", options);
    assert_complete(report("functions"));
    return console;
}

static char *emulate_scenario(const char *app, const char *scenario, const char *flags,
                              const char *options)
{
    build(app, scenario, flags, "AGENT=off");
    return emulate(options);
}

static void build_bare_virt(void)
{
    shell("arm-none-eabi-gcc -mcpu=cortex-a15 -nostdlib -g -Wl,-Ttext=0x40010000 "
          "$SOURCE/tests/firmware/bare/virt.S -o firmware.elf");
}

static void assert_function(json_t *functions, const char *name, int64_t calls, int64_t each)
{
    json_t *row = named(functions, name);
    assert_equal(number(row, "calls"), calls);
    assert_equal(number(row, "self_instructions"), calls * each);
    assert_equal(number(row, "self_ns"), calls * each);
}

static void assert_subjects(void)
{
    json_t *functions = report("functions");
    assert_function(functions, "run_5", 20000 * BOARD_CORES, 5);
    assert_function(functions, "run_20", 20000 * BOARD_CORES, 20);
    assert_function(functions, "run_100", 20000 * BOARD_CORES, 100);
    assert_function(functions, "run_1000", 2000 * BOARD_CORES, 1000);
    assert_function(functions, "run_100000", 20 * BOARD_CORES, 100000);
    assert_function(functions, "tiny", 1000000, 3);
    assert_function(functions, "call_tiny", BOARD_CORES, 3000000 / BOARD_CORES + 3);
    assert_equal(number(named(functions, "run_100000"), "max_ns"), 100000);
    assert_function(report("functions --core 1"), "run_1000", 2000, 1000);
    assert_function(report("functions --thread worker1"), "run_1000", 2000, 1000);
}

static bool is_null(json_t *row, const char *column)
{
    return json_is_null(json_object_get(row, column));
}

TEST(calls_and_instructions_are_exact_on_four_busy_cores_and_two_runs_agree)
{
    emulate_scenario("accuracy", "none", "", "");
    assert_subjects();
    const char *all = "for report in functions threads graph blocks counters; do rtscope $report "
                      "--format csv; done";
    char *first = shell("%s", all);
    emulate("");
    assert_string_equal(shell("%s", all), first);
    assert_equal(column_sum(report("counters"), "instructions"),
                 column_sum(report("counters --by core"), "instructions"));
    assert_true(is_null(named(report("functions"), "tiny"), "wall_ns"));
    assert_true(is_null(row_at(report("load"), 0), "load_percent"));
    assert_equal(number(named(report("threads"), "worker0"), "priority"), 8);
    /* A microcontroller's handlers end with a supervisor call. */
    assert_equal(json_array_size(rows_of(report("irqs"))), is_on_virt() ? 1 : 2);
}

VIRT_TEST(thumb_code_is_as_exact)
{
    emulate_scenario("accuracy", "none", "-mthumb", "");
    assert_subjects();
}

VIRT_TEST(the_firmware_prints_the_same_times_without_the_plugin)
{
    char *traced = emulate_scenario("emulated", "prints_times", "", "");
    assert_equal(g_strv_length(g_strsplit(traced, "\n", -1)), 31);
    assert_string_equal(
        traced, shell("qemu-system-arm -M virt -cpu cortex-a15,cntfrq=1000000000 -smp 4 "
                      "-nodefaults -display none "
                      "-icount shift=0,sleep=off -serial stdio -kernel firmware.elf </dev/null"));
}

TEST(threads_are_followed_across_cores_and_through_reused_memory)
{
    emulate_scenario("counts", "migration", "", "");
    assert_equal(edge_calls(report("graph --thread worker5"), "wander", "hop"), 100);
    assert_equal(edge_calls(report("graph"), "middle", "leaf"), 1200);
    assert_equal(number(named(report("threads"), "worker5"), "migrations"), 100);
    assert_equal(number(named(report("functions --core 1"), "middle"), "calls"), 600 / BOARD_CORES);
    emulate_scenario("counts", "reused_memory", "", "");
    assert_equal(json_array_size(rows_of(report("threads"))), 201);
    json_t *leaves = report("functions --by thread --function leaf");
    for (int i = 0; i < 200; i++)
        assert_equal(number(find_row(leaves, "thread", g_strdup_printf("brief%d", i)), "calls"),
                     i + 1);
}

TEST(recursion_longjmp_and_exceptions_are_followed)
{
    emulate_scenario("counts", "recursion", "", "");
    assert_equal(edge_calls(report("graph"), "fibonacci", "fibonacci"), 4 * (2 * 10946 - 2));
    emulate_scenario("counts", "long_jumps", "", "");
    assert_equal(edge_calls(report("graph"), "dive", "dive"), 40);
    assert_equal(edge_calls(report("graph"), "jump_and_go_on", "leaf"), 10);
    assert_equal(number(named(report("functions"), "jump_and_go_on"), "calls"), 10);
    emulate_scenario("cxx", "none", "", "");
    assert_equal(edge_calls(report("graph"), "throw_and_catch(void*)", "motor::drive(int)"), 600);
    assert_equal(edge_calls(report("graph"), "throw_and_catch(void*)", "after_catch()"), 300);
    assert_equal(number(named(report("functions"), "throw_and_catch(void*)"), "calls"), 6);
}

TEST(an_image_with_the_agent_and_its_probes_in_it_works_too)
{
    build("counts", "four_busy_cores", "", "");
    emulate("");
    assert_equal(edge_calls(report("graph"), "middle", "leaf"), 8000);
    assert_equal(number(named(report("functions"), "leaf"), "calls"), 12000);
}

VIRT_TEST(a_bare_metal_image_runs_on_the_users_own_machine)
{
    build_bare_virt();
    assert_refused("give QEMU's command after --", "rtscope emulate firmware.elf");
    assert_string_equal(emulate(VIRT), g_strnfill(100, '.'));
    json_t *functions = report("functions");
    assert_function(functions, "say_dot", 100, 6);
    assert_function(functions, "copy_ten", 100, 44);
    assert_function(functions, "in_thumb", 100, 3);
    assert_function(functions, "tail", 100, 4);
    assert_function(functions, "three", 200, 3);
    assert_function(functions, "on_svc", 100, 3);
    assert_equal(edge_calls(report("graph"), "in_thumb", "tail"), 100);
    assert_function(report("functions --thread coroutine"), "three", 100, 3);
    assert_equal(number(named(report("threads"), "coroutine"), "switches"), 100);
    assert_function(report("functions --thread main"), "say_dot", 100, 6);
    assert_equal(json_array_size(rows_of(report("irqs"))), 1);
    assert_equal(number(named(report("irqs"), "svc"), "count"), 100);
    json_t *copy = named(report("counters"), "copy_ten");
    assert_equal(number(copy, "instructions"), 4400);
    assert_equal(number(copy, "loads"), 1000);
    assert_equal(number(copy, "stores"), 1000);
    assert_equal(number(copy, "taken_branches"), 1000);
}

VIRT_TEST(blocks_the_mix_and_annotations_are_exact)
{
    build_bare_virt();
    emulate("--blocks " VIRT);
    json_t *hottest = row_at(report("blocks"), 0);
    assert_string_equal(text(hottest, "function"), "copy_ten");
    assert_equal(number(hottest, "instructions"), 4);
    assert_equal(number(hottest, "executions"), 1000);
    assert_equal(number(find_row(report("blocks --mix"), "mnemonic", "svc"), "executions"), 100);
    assert_equal(column_sum(report("blocks --mix"), "executions"),
                 column_sum(report("counters"), "instructions"));
    shell("rtscope annotate copy_ten | grep -E '1,000 .* ldr +r2'");
    assert_string_equal(
        shell("rtscope blocks --order --thread coroutine --limit 4 --format csv | cut -d, -f5,6"),
        "instructions,function\n1,coroutine\n3,three\n3,coroutine\n4,swap\n");
}

VIRT_TEST(a_stripped_image_gives_functions_by_address)
{
    build_bare_virt();
    char *address = g_strconcat(
        "0x", shell("arm-none-eabi-nm firmware.elf | awk '/ copy_ten/ { printf $1 }'"), NULL);
    shell("arm-none-eabi-strip firmware.elf");
    emulate(VIRT);
    assert_function(report("functions"), address, 100, 44);
    assert_string_equal(text(row_at(report("blocks"), 0), "function"), address);
    assert_equal(json_array_size(rows_of(report("threads"))), 2);
    assert_equal(json_array_size(rows_of(report("irqs"))), 1);
}

VIRT_TEST(stripping_a_kernel_with_exceptions_of_the_language_changes_no_thread_or_interrupt)
{
    const char *times = "(rtscope threads --format json | grep -o '\"cpu_ns\": *[0-9]*' | head -7;"
                        " rtscope irqs --format csv | cut -d, -f1-3)";
    emulate_scenario("cxx", "none", "", "");
    char *with_symbols = shell("%s", times);
    shell("arm-none-eabi-strip firmware.elf");
    emulate("");
    assert_string_equal(shell("%s", times), with_symbols);
    /* The four that idle are threads too, as the kernel is not known. */
    assert_equal(json_array_size(rows_of(report("threads"))), 7 + 4);
}

VIRT_TEST(tasks_and_handlers_of_a_microcontroller_are_told_apart)
{
    shell("arm-none-eabi-gcc -mcpu=cortex-m3 -nostdlib -g -Wl,-Ttext=0,-Tdata=0x20000000 "
          "$SOURCE/tests/firmware/bare/microcontroller.S -o firmware.elf");
    emulate("-- qemu-system-arm -M mps2-an385 -semihosting -monitor none -serial null");
    assert_function(report("functions --thread short_task"), "run_102", 1000, 102);
    assert_function(report("functions --thread long_task"), "run_102", 3000, 102);
    int64_t ticks = number(named(report("irqs"), "on_systick"), "count");
    assert_true(ticks > 50);
    assert_equal(number(named(report("irqs"), "on_pendsv"), "count"), ticks);
    assert_function(report("functions"), "on_systick", ticks, 4);
}

VIRT_TEST(what_is_not_chosen_stays_with_its_caller)
{
    build_bare_virt();
    emulate("--skip tail --skip 'sw*' " VIRT);
    assert_function(report("functions"), "in_thumb", 100, 7);
    assert_null(find_row(report("functions"), "name", "swap"));
    emulate_scenario("emulated", "prints_times", "", "--only file:emulated.c");
    assert_null(find_row(report("functions"), "name", "_vfprintf_r"));
    json_t *alone = named(report("functions"), "time_work");
    emulate("--only library:libc");
    assert_equal(number(named(report("functions"), "_vfprintf_r"), "calls"), 30);
    emulate("");
    assert_equal(number(alone, "self_ns"),
                 number(named(report("functions"), "time_work"), "total_ns"));
    assert_refused("matches --only absent", "rtscope emulate firmware.elf --only absent");
}

VIRT_TEST(a_run_starts_and_stops_at_a_function)
{
    emulate_scenario("emulated", "decisions", "", "--start first_mark --stop last_mark");
    assert_equal(number(named(report("functions"), "decide"), "calls"), 20);
    assert_equal(number(named(report("functions"), "rarely"), "calls"), 2);
    assert_equal(column_sum(report("blocks --mix"), "executions"),
                 column_sum(report("counters"), "instructions"));
}

VIRT_TEST(coverage_is_read_by_genhtml_and_has_each_lines_count)
{
    emulate_scenario("emulated", "decisions", "", "");
    shell("rtscope export lcov -o all.info && genhtml -q all.info -o pages && lcov -q -e all.info "
          "'*/emulated.c' -o own.info");
    shell("grep -n ' times \\*/' $SOURCE/tests/firmware/emulated/emulated.c | sed -E 's/:.* "
          "([0-9]+) times.*/,\\1/; s/^/DA:/' >expected");
    assert_string_equal(shell("grep -cxFf expected own.info"), "3\n");
    shell("grep -x FNDA:0,never own.info && grep -x FNDA:100,decide own.info");
}

VIRT_TEST(the_cache_model_misses_as_arithmetic_says_and_names_shared_variables)
{
    emulate_scenario("emulated", "walks", "", "--cache 32k:2:64");
    assert_equal(number(named(report("counters"), "walk_4_kib"), "l1d_misses"), 64);
    assert_equal(number(named(report("counters"), "walk_256_kib"), "l1d_misses"), 40960);
    assert_contains(shell("rtscope counters"), "modelled");
    emulate("--cache 512K:4:32");
    assert_equal(number(named(report("counters"), "walk_256_kib"), "loads"), 163840);
    emulate_scenario("emulated", "false_sharing", "", "--cache 32k:2:64");
    char *lines = shell("rtscope sharing --format csv");
    assert_contains(lines, "neighbours");
    assert_null(strstr(lines, "loners"));
    assert_refused("no geometry", "rtscope emulate firmware.elf --cache 32k:3:64");
}

VIRT_TEST(rules_on_instructions_judge_only_runs_that_count_them)
{
    build_bare_virt();
    emulate(VIRT);
    shell("printf 'function copy_ten max <= 44 instructions\\nfunction in_thumb total <= 700 "
          "Instructions\\n"
          "thread coroutine cpu <= 2000 instructions\\n' >good && rtscope check good");
    shell("echo 'function copy_ten max <= 43 instructions' >bad");
    assert_equal(try_shell("rtscope check bad").status, 1);
    shell("rtscope emulate firmware.elf --run again " VIRT
          " </dev/null && rtscope diff firmware again --threshold 0%%");
    assert_contains(shell("rtscope replay --limit 20"), "say_dot");
    run_scenario("counts", "four_busy_cores", "", "");
    assert_contains(
        try_shell("echo 'function leaf max <= 99 instructions' >rules; rtscope check rules").out,
        "undecided");
    assert_refused("rtscope emulate", "rtscope blocks");
}

VIRT_TEST(an_endless_firmware_stops_at_its_duration_or_a_signal_with_its_run_kept)
{
    emulate_scenario("counts", "endless", "", "--duration 1s");
    assert_string_equal(text(run_of(report("load")), "end"), "stopped");
    assert_true(number(named(report("functions"), "leaf"), "calls") > 3000);
    spawn("emulate", "setsid -w rtscope emulate firmware.elf --run interrupted");
    await("grep -q running emulate.log");
    shell("kill -INT -- -$(pgrep -fx 'rtscope emulate firmware.elf --run interrupted')");
    assert_equal(await_end("emulate"), 0);
    assert_complete(report("functions --run interrupted"));
    assert_true(json_array_size(rows_of(report("blocks --run interrupted"))) > 100);
}

VIRT_TEST(a_fault_and_a_qemu_that_cannot_trace_are_named)
{
    build_bare_virt();
    shell("printf '#!/bin/sh\\necho \"qemu: -plugin: invalid option\" >&2; exit 1\\n' >old-qemu && "
          "chmod +x old-qemu");
    assert_refused("does not load plugins", "rtscope emulate firmware.elf -- ./old-qemu -M virt");
    assert_refused("not on the PATH", "rtscope emulate firmware.elf -- no-qemu");
    assert_equal(try_shell("rtscope emulate firmware.elf -- qemu-system-arm -M nothing").status, 2);
    build("faults", "bad_access", "", "AGENT=off");
    shell("rtscope emulate firmware.elf");
    assert_string_equal(text(run_of(report("load")), "end"), "fault");
}
