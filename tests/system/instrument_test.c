/* rtscope instrument: the program stays the same, and so does the ELF file for other tools. */
#include "tests/support/harness.h"

static char *plain_output;

/* Leaves plain.elf and firmware.elf, and returns the report. */
static json_t *instrument(const char *app, const char *scenario, const char *flags,
                          const char *options)
{
    build(app, scenario, flags, "PROBES=none");
    plain_output = record("--qemu");
    shell("mv firmware.elf plain.elf");
    return report("instrument plain.elf -o firmware.elf %s", options);
}

static void assert_same_output(void)
{
    assert_string_equal(record("--qemu"), plain_output);
    assert_complete(report("load"));
}

TEST(awkward_entries_are_probed_or_refused_with_a_reason_and_compute_the_same)
{
    static const char *const probed[] = {"literal_pair", "literal_float", "address",    "condition",
                                         "branch",       "loop",          "call_first", "runs_on",
                                         "run_into",     "jumps_inside",  "flags",      "empty"};
    static const char *const refused[][2] = {
        {"reads_link_arm", "return address"},
        {"reads_link_thumb", "return address"},
        {"jumps_to_reader_thumb", "return address"},
        {"reads_pc_arm", "own address"},
        {"reads_pc_thumb", "own address"},
        {"borrows_frame_arm", "return address"},
        {"entered_early_thumb", "jumps or points"},
        {"crowded_thumb", "too short"},
        {"arch_context_switch", "context switch"},
        {"rts_drain", "agent"},
        {"virtio_serial_send", "agent"},
        {"arch_reset", "before RAM"},
    };
    json_t *verdicts = instrument("awkward", "entries", "", "--only '*'");
    assert_same_output();
    json_t *functions = report("functions");
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(probed); i++) {
        char *name = g_strconcat(probed[i / 2], i % 2 ? "_thumb" : "_arm", NULL);
        assert_true(flag(named(verdicts, name), "probed"));
        assert_equal(number(named(functions, name), "calls"), 4);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        assert_false(flag(named(verdicts, refused[i][0]), "probed"));
        assert_contains(text(named(verdicts, refused[i][0]), "reason"), refused[i][1]);
    }
    json_t *graph = report("graph");
    assert_equal(edge_calls(graph, "runs_on_thumb", "run_into_thumb"), 4);
    assert_equal(edge_calls(graph, "changes_set_thumb", "literal_arm"), 4);
    assert_equal(edge_calls(graph, "try_entries", "zero_test_thumb"), 4);
    /* From 1 it loops 33 times, with 3 instructions, and returns. */
    assert_near(number(named(functions, "loop_thumb"), "p50_ns"), 100, 1);
    assert_equal(number(named(functions, "empty_arm"), "p50_ns"), 1);
    shell("arm-none-eabi-objcopy --set-section-flags .text=alloc,load,code,contents plain.elf");
    assert_contains(
        text(named(report("instrument plain.elf -o firmware.elf"), "literal_arm"), "reason"),
        "may change");
}

TEST(a_tail_call_has_the_function_that_jumped_as_its_caller)
{
    instrument("awkward", "tail_calls", "", "");
    assert_same_output();
    json_t *graph = report("graph");
    assert_equal(edge_calls(graph, "ping", "pong"), 5);
    assert_equal(edge_calls(graph, "pong", "ping"), 4);
    assert_equal(edge_calls(graph, "rally", "after"), 1);
}

TEST(calls_deeper_than_the_shadow_stack_run_unprobed_and_are_counted_as_lost)
{
    instrument("awkward", "endless_tail_calls", "", "");
    assert_string_equal(record("--qemu"), plain_output);
    json_t *functions = report("functions");
    int64_t seen =
        number(named(functions, "ping"), "calls") + number(named(functions, "pong"), "calls");
    assert_false(flag(run_of(functions), "complete"));
    assert_true(seen > 2000);
    assert_equal(number(run_of(functions), "lost_events"), 2 * (10000 - seen));
    assert_equal(edge_calls(report("graph"), "rally", "after"), 1);
}

TEST(calls_that_an_unreported_jump_skips_are_closed)
{
    instrument("awkward", "unreported_jumps", "", "");
    assert_same_output();
    json_t *graph = report("graph");
    assert_equal(edge_calls(graph, "land_quietly", "go_down"), 2);
    assert_equal(edge_calls(graph, "land_quietly", "after"), 1);
    assert_equal(edge_calls(graph, "jump_twice", "after"), 1);
}

static bool is_probed(json_t *verdicts, const char *name)
{
    return flag(named(verdicts, name), "probed");
}

TEST(patterns_choose_by_name_and_file_and_skip_wins)
{
    json_t *verdicts = instrument("awkward", "stacks", "", "");
    assert_true(is_probed(verdicts, "ping") && is_probed(verdicts, "memset"));
    assert_false(is_probed(verdicts, "reef_mutex_lock") || is_probed(verdicts, "main"));
    verdicts = report("instrument plain.elf -o firmware.elf --only 'p?ng' --only "
                      "'file:kernel/mutex.c' --skip pong");
    assert_true(is_probed(verdicts, "ping") && is_probed(verdicts, "reef_mutex_lock"));
    assert_false(is_probed(verdicts, "pong") || is_probed(verdicts, "memset"));
    shell("printf '\\xef\\xbb\\xbf# wanted\\r\\n\\r\\n  p?ng\\t\\r\\nfile:kernel/mutex.c # locks' "
          "> only && echo pong > skip &&"
          " rtscope instrument plain.elf -o again.elf --only @only --skip @skip && cmp again.elf "
          "firmware.elf");
    assert_refused("matches --only nope", "rtscope instrument plain.elf -o other.elf --only nope");
    assert_refused("missing", "rtscope instrument plain.elf -o other.elf --only @missing");
    assert_refused("no pattern", "rtscope instrument plain.elf -o other.elf --only @/dev/null");
}

TEST(the_agent_calls_no_library)
{
    json_t *verdicts = instrument("awkward", "stacks", "", "");
    size_t index;
    json_t *row;
    json_array_foreach (rows_of(verdicts), index, row)
        if (g_str_has_prefix(text(row, "name"), "mem") ||
            g_str_has_prefix(text(row, "name"), "__aeabi"))
            assert_true(!text(row, "reason") || !strstr(text(row, "reason"), "agent"));
}

TEST(the_output_is_a_valid_elf_with_its_own_build_id_and_the_input_is_unchanged)
{
    instrument("awkward", "entries", "", "");
    shell(
        "md5sum plain.elf > sum && rtscope instrument plain.elf -o firmware.elf && md5sum -c sum");
    struct outcome tools =
        try_shell("arm-none-eabi-readelf -a -w firmware.elf > /dev/null && arm-none-eabi-objdump "
                  "-d -j .rts_stubs firmware.elf |"
                  " grep -c 'blx.*<rts_entry_probe>' && arm-none-eabi-objcopy -O binary "
                  "firmware.elf flat.bin &&"
                  " arm-none-eabi-objcopy firmware.elf copy.elf && gdb-multiarch -batch -ex 'info "
                  "line try_entries' firmware.elf");
    assert_equal(tools.status, 0);
    assert_string_equal(tools.err, "");
    assert_contains(tools.out, "awkward.c");
    assert_string_equal(shell("rtscope record copy.elf --qemu --save-raw probed.raw"),
                        plain_output);
    assert_refused("is not the firmware", "rtscope record plain.elf --input probed.raw");
}

TEST(an_image_that_cannot_take_probes_is_refused_with_the_way_out)
{
    instrument("awkward", "tail_calls", "", "");
    assert_refused("already has probes", "rtscope instrument firmware.elf -o other.elf");
    assert_refused("overwrite the input", "rtscope instrument plain.elf -o ./plain.elf");
    assert_refused("give -o", "rtscope instrument plain.elf");
    assert_refused("cannot write", "rtscope instrument plain.elf -o missing/other.elf");
    shell("arm-none-eabi-strip plain.elf -o stripped.elf &&"
          " arm-none-eabi-objcopy --rename-section .rts_stubs=.other plain.elf roomless.elf");
    assert_refused("stripped", "rtscope instrument stripped.elf -o other.elf");
    assert_refused("no room for stubs", "rtscope instrument roomless.elf -o other.elf");
    build("awkward", "tail_calls", "-Wl,--defsym=rts_stubs_bytes=256", "PROBES=none");
    assert_refused("they need", "rtscope instrument firmware.elf -o other.elf");
    build("awkward", "tail_calls", "", "PROBES=compiler");
    assert_refused("PROBES=none", "rtscope instrument firmware.elf -o other.elf");
    build("awkward", "tail_calls", "", "AGENT=off");
    assert_refused("no rtscope agent", "rtscope instrument firmware.elf -o other.elf");
    assert_false(g_file_test("other.elf", G_FILE_TEST_EXISTS));
}

TEST(the_static_graph_has_calls_tail_calls_veneers_and_indirect_calls_and_no_data)
{
    instrument("awkward", "entries", "", "");
    json_t *graph = report("graph --static plain.elf");
    assert_true(json_is_null(run_of(graph)));
    assert_string_equal(text(find_edge(graph, "call_first_thumb", "literal_thumb"), "kind"),
                        "call");
    assert_string_equal(text(find_edge(graph, "runs_on_arm", "run_into_arm"), "kind"), "tail");
    assert_string_equal(text(find_edge(graph, "changes_set_thumb", "literal_arm"), "kind"), "tail");
    assert_null(find_row(graph, "caller", "has_data_arm"));
    assert_true(json_equal(graph, report("graph --static firmware.elf")));
    build("awkward", "stacks", "", "AGENT=off");
    graph = report("graph --static firmware.elf");
    assert_string_equal(text(find_edge(graph, "ping", "pong"), "kind"), "tail");
    assert_string_equal(text(find_edge(graph, "decide", NULL), "kind"), "indirect");
    assert_non_null(
        find_edge(report("graph --static firmware.elf --function ping"), "pong", "ping"));
}

TEST(laid_over_a_run_it_shows_what_never_ran)
{
    instrument("awkward", "stacks", "", "");
    record("--qemu");
    assert_equal(edge_calls(report("graph --static firmware.elf --run firmware"), "large_caller",
                            "large_leaf"),
                 1);
    json_t *edges = report("graph --static firmware.elf --never-ran");
    assert_non_null(find_edge(edges, "decide", "never_runs"));
    assert_non_null(find_edge(edges, "pong", "ping"));
    assert_null(find_edge(edges, "ping", "pong"));
    json_t *functions = report("graph --static firmware.elf --never-ran --stack");
    named(functions, "never_runs");
    assert_null(find_row(functions, "name", "decide"));
    assert_null(find_row(functions, "name", "reef_thread_start"));
    assert_refused("is not of plain.elf", "rtscope graph --static plain.elf --never-ran");
}

static int64_t compiler_frame(const char *function)
{
    return g_ascii_strtoll(shell("grep -h :%s$'\\t' *.su | cut -f2", function), NULL, 10);
}

TEST(stack_depths_equal_the_compilers_own_figures)
{
    static const char *const levels[] = {"-O2 -marm", "-O0 -mthumb"};
    for (size_t i = 0; i < G_N_ELEMENTS(levels); i++) {
        build("awkward", "stacks", levels[i], "PROBES=none");
        shell(
            "arm-none-eabi-gcc -march=armv7ve+simd -mfloat-abi=hard %s -fstack-usage -c -o usage.o"
            " -I$SOURCE/{target/kernel/include,target/agent/include,kernel-hooks} "
            "$SOURCE/tests/firmware/awkward/awkward.c",
            levels[i]);
        json_t *stacks = report("graph --static firmware.elf --stack");
        json_t *caller = named(stacks, "large_caller");
        assert_equal(number(caller, "frame_bytes"), compiler_frame("large_caller"));
        assert_equal(number(caller, "stack_bytes"),
                     compiler_frame("large_caller") + compiler_frame("large_leaf"));
        assert_false(flag(caller, "lower_bound"));
        assert_string_equal(text(caller, "deepest_path"), "large_caller > large_leaf");
        assert_contains(text(named(stacks, "decide"), "because"), "an indirect call in decide");
        assert_contains(text(named(stacks, "ping"), "because"), "recursion through p");
    }
}
