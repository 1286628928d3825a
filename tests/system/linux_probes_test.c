/* Probes in x86-64 programs leave their behaviour alone, and pair their calls. */
#include "tests/support/programs.h"

#define USUAL "gcc -g -O2 " AWKWARD

static json_t *graph_of(const char *build, const char *scenario)
{
    build_program(build);
    record_program(scenario);
    json_t *graph = report("graph");
    assert_complete(graph);
    return graph;
}

static void assert_entries(const char *build)
{
    json_t *graph = graph_of(build, "entries");
    assert_string_equal(shell("./probed entries"), "42 2 1 4 3 55 12 5 1 7 1\n");
    assert_equal(edge_calls(graph, "entries", "tiny"), 1);
    assert_equal(edge_calls(graph, "entries", "loads_by_rip"), 1);
    assert_equal(edge_calls(graph, "entries", "branches_short"), 2);
    assert_equal(edge_calls(graph, "entries", "branches_on_rcx"), 2);
    assert_equal(edge_calls(graph, "calls_first", "branches_short"), 1);
    assert_equal(edge_calls(graph, "calls_by_pointer_first", "tiny"), 1);
    assert_equal(edge_calls(graph, "jumps_first", "branches_short"), 1);
    assert_equal(calls_of("loops_to_its_entry"), 1);
    assert_equal(edge_calls(graph, "entries", "printf"), 1);
}

LINUX_TEST(awkward_first_instructions_are_moved_or_refused_with_a_reason)
{
    assert_entries(USUAL);
    json_t *verdicts = build_program(USUAL);
    assert_contains(text(named(verdicts, "table_comes_back"), "reason"), "into its first");
    assert_contains(text(named(verdicts, "reads_its_return_address"), "reason"), "return address");
    assert_contains(text(named(verdicts, "reads_through_its_frame"), "reason"), "return address");
    assert_contains(text(named(verdicts, "cramped"), "reason"), "too short");
    assert_contains(text(named(verdicts, "__sigsetjmp"), "reason"), "returns twice");
    assert_refused("already has probes", "rtscope instrument probed -o twice");
}

LINUX_TEST(registers_flags_errno_the_red_zone_and_alignment_are_kept)
{
    build_program(USUAL);
    assert_string_equal(record_program("registers").out, "0 spoilt, aligned to 8\n");
    assert_equal(calls_of("changes_nothing"), 50000);
    assert_string_equal(shell("./probed registers"), "0 spoilt, aligned to 8\n");
}

LINUX_TEST(longjmp_ends_the_calls_that_it_leaves)
{
    json_t *graph = graph_of(USUAL, "jumps");
    assert_equal(edge_calls(graph, "descend", "descend"), 500);
    assert_equal(edge_calls(graph, "jumps", "afterwards"), 100);
}

static void assert_storm(const char *scenario, bool jumps_out)
{
    build_program(USUAL);
    char *rest;
    int64_t handled = g_ascii_strtoll(record_program(scenario).err, &rest, 10);
    int64_t rounds = g_ascii_strtoll(rest, NULL, 10);
    json_t *graph = report("graph");
    assert_complete(graph);
    assert_equal(edge_calls(graph, "handler", "in_handler"), handled);
    assert_equal(edge_calls(graph, "storm", "afterwards"), 1);
    assert_equal(edge_calls(graph, "storm", "busy"), calls_of("busy"));
    /* A round that a jump cuts short is not counted by the program. */
    assert_in_range(edge_calls(graph, "busy", "leaf"), rounds, rounds + jumps_out * handled);
}

LINUX_TEST(handlers_that_interrupt_probes_lose_no_call)
{
    assert_storm("signals", false);
    assert_storm("signals_on_own_stack", false);
    assert_storm("signals_that_jump", true);
}

LINUX_TEST(threads_that_exit_or_are_cancelled_run_their_cleanups)
{
    assert_equal(edge_calls(graph_of(USUAL, "thread_ends"), "doomed", "clean_up"), 6);
}

LINUX_TEST(a_forked_child_runs_on_and_records_nothing)
{
    assert_equal(edge_calls(graph_of(USUAL, "forks"), "forks", "leaf"), 10);
    assert_equal(json_array_size(rows_of(report("threads"))), 1);
}

LINUX_TEST(backtrace_sees_the_real_callers)
{
    assert_equal(edge_calls(graph_of(USUAL, "backtraces"), "backtraces", "afterwards"), 1);
}

LINUX_TEST(a_coroutine_may_move_between_threads)
{
    graph_of(USUAL, "coroutines");
    assert_equal(calls_of("leaf"), 40);
}

LINUX_TEST(endless_tail_calls_fit_and_calls_too_deep_count_as_lost)
{
    assert_equal(edge_calls(graph_of(USUAL, "tail_calls"), "tail_calls", "afterwards"), 1);
    assert_equal(calls_of("is_odd"), 100000);
    record_program("too_deep");
    json_t *graph = report("graph");
    assert_equal(2 * calls_of("recurse") + number(run_of(graph), "lost_events"), 2 * 70001);
    assert_equal(edge_calls(graph, "too_deep", "afterwards"), 1);
}

LINUX_TEST(the_static_graph_has_objdumps_calls)
{
    build_program(USUAL);
    assert_string_equal(
        shell("rtscope graph --static probed --format csv | awk -F, '$1 == \"call\" && $3 != "
              "\"__libc_start_main\" { print $2, $3 }' | sort -u"),
        shell("objdump -d plain | awk '/>:$/ { caller = $2 } /call +[0-9a-f]+ <[^+]*>$/"
              " { print caller, $NF }' | sed -E 's/[<>:]|@plt|\\.[a-z0-9.]*//g' | sort -u"));
    json_t *graph = report("graph --static plain");
    assert_string_equal(text(find_edge(graph, "is_odd", "is_even"), "kind"), "tail");
    assert_null(find_row(graph, "caller", "table_comes_back"));
    /* Its return address, a push, and the return address of its callee. */
    assert_equal(
        number(named(report("graph --static plain --stack"), "calls_first"), "stack_bytes"), 24);
}

LINUX_TEST(every_way_of_building_works)
{
    static const char *const builds[] = {
        "clang -O2 " AWKWARD,
        "gcc -O0 -no-pie -fno-pie " AWKWARD,
        "gcc -Os -fcf-protection -Wl,-z,now,-z,ibtplt " AWKWARD,
        "gcc -O2 -fno-plt " AWKWARD,
        "gcc -O2 -static " AWKWARD,
        "gcc -O2 -static-pie " AWKWARD,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        assert_entries(builds[i]);
        assert_equal(edge_calls(graph_of(builds[i], "jumps"), "jumps", "afterwards"), 100);
        graph_of(builds[i], "thread_ends");
        assert_equal(edge_calls(graph_of(builds[i], "forks"), "forks", "leaf"), 10);
    }
}

LINUX_TEST(exceptions_pass_through_probes)
{
    static const char *const builds[] = {"g++ -O2 " PROGRAMS "throws.cpp",
                                         "clang++ -O1 " PROGRAMS "throws.cpp",
                                         "g++ -O2 -static " PROGRAMS "throws.cpp"};
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        json_t *graph = graph_of(builds[i], "");
        assert_equal(edge_calls(graph, "main", "motor::recover()"), 100);
        assert_equal(edge_calls(graph, "motor::guarded(int, int)", "motor::Guard::~Guard()"), 303);
    }
}

LINUX_TEST(symbols_may_be_in_a_debug_file)
{
    build_program("gcc -g -O1 " AWKWARD);
    shell("mkdir -p in out && cp plain in/p && objcopy --only-keep-debug in/p in/p.dbg && strip "
          "in/p");
    assert_refused("no function symbols", "rtscope instrument in/p -o out/p");
    shell("objcopy --add-gnu-debuglink=in/p.dbg in/p && rtscope instrument in/p -o out/p &&"
          " rtscope record out/p --exec -- jumps");
    assert_contains(text(named(report("functions"), "descend"), "file"), "awkward.c");
}

LINUX_TEST(a_library_can_have_probes_with_the_program_or_alone)
{
    shell(
        "gcc -g -O2 -shared -fPIC " PROGRAMS "library.c -o plain.so && cp plain.so libfilter.so &&"
        " gcc -O2 -shared -fPIC -Dfilter=later -Dsmooth=sharpen " PROGRAMS "library.c -o late.so &&"
        " rtscope instrument late.so -o later.so");
    build_program("gcc -O2 -DWITH_MAIN " PROGRAMS "library.c -L. -lfilter -Wl,-rpath,.");
    record_program("./later.so");
    assert_string_equal(text(named(report("functions"), "filter"), "symbol"), "filter@plt");
    assert_equal(edge_calls(report("graph"), "later", "sharpen"), 2);
    assert_refused("no rtscope agent", "rtscope record plain --exec");

    shell("rtscope instrument plain.so -o libfilter.so &&"
          " rtscope record probed --exec --save-raw raw && rtscope record probed --input raw");
    assert_equal(edge_calls(report("graph"), "main", "filter"), 100);
    assert_equal(edge_calls(report("graph"), "filter", "smooth"), 200);
    assert_contains(text(named(report("functions"), "filter"), "file"), "library.c");
    shell("rtscope record plain --exec");
    assert_equal(edge_calls(report("graph"), NULL, "filter"), 100);
    assert_refused("shared library", "rtscope record libfilter.so --exec");
}

LINUX_TEST(foreign_files_are_named)
{
    shell("printf 'MZ\\220\\0' > a.exe && printf '#!/bin/sh\\n' > a.sh &&"
          " echo '.global _start; _start: ret' | as --32 -o a.o && ld -m elf_i386 a.o -o a.32");
    assert_refused("Windows program (PE), not an ELF file; pass an ELF file for 32-bit "
                   "little-endian ARM or for x86-64",
                   "rtscope instrument a.exe -o out");
    assert_refused("32-bit x86", "rtscope emulate a.32");
    assert_refused("a script", "rtscope record a.sh --exec");
}
