/* Each export, through the tool that it is for; and the page, through Chromium. */
#include "tests/support/harness.h"

#define HOSTILE "</script><b>\"x\",=1"
#define DRIVE "node $SOURCE/tests/page/drive.mjs "
#define PPROF "GOCACHE=$PWD/go go tool pprof -symbolize=none -nodefraction=0 -unit=ns "

G_GNUC_PRINTF(1, 2) static int64_t number_from(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *command = g_strdup_vprintf(format, values);
    va_end(values);
    return g_ascii_strtoll(shell("%s", command), NULL, 10);
}

static int64_t folded_sum(const char *options, const char *pattern)
{
    return number_from(
        "rtscope export folded %s -o - | awk '/%s/ { sum += $NF } END { printf \"%%.0f\", sum }'",
        options, pattern);
}

static void record_counts(const char *variables)
{
    run_scenario("counts", "four_busy_cores", "-DROUNDS=300", variables);
}

static const char *const filters[] = {"", "--thread worker1", "--core 2",
                                      "--from 300us --to 700us"};

TEST(folded_stacks_pprof_and_callgrind_have_the_sums_of_the_reports)
{
    record_counts("");
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        json_t *functions = report("functions %s", filters[i]);
        int64_t all_ns = column_sum(functions, "self_ns");
        json_t *leaf = named(functions, "leaf");
        assert_true(number(leaf, "calls") > 0);
        assert_equal(folded_sum(filters[i], " "), all_ns);
        assert_equal(folded_sum(filters[i], ";leaf "), number(leaf, "self_ns"));

        shell("rtscope export pprof %s -o profile", filters[i]);
        assert_equal(number_from(PPROF "-top profile | grep ' leaf$'"), number(leaf, "self_ns"));
        assert_equal(number_from(PPROF "-top -sample_index=calls profile | grep ' leaf$'"),
                     number(leaf, "calls"));

        shell("rtscope export callgrind %s -o calls && callgrind_annotate --auto=no --threshold=100"
              " --tree=caller calls | tr -d , >annotated",
              filters[i]);
        assert_equal(number_from("grep 'PROGRAM TOTALS' annotated"), all_ns);
        assert_equal(number_from("grep '[*].*:leaf$' annotated"), number(leaf, "self_ns"));
        assert_contains(
            shell("cat annotated"),
            g_strdup_printf(":middle (%" PRId64 "x)",
                            edge_calls(report("graph %s", filters[i]), "middle", "leaf")));
    }
    record_counts("MODE=totals");
    assert_equal(folded_sum("", " "), column_sum(report("functions"), "self_ns"));
    assert_contains(shell("rtscope export html -o page.html && " DRIVE "tour page.html"),
                    "Totals have no single calls");
}

/* Field 11 of a packet is its event, whose field 9 is 1 for a beginning and 2 for an end. */
static void decode_perfetto(const char *options)
{
    shell("rtscope export perfetto %s -o - | protoc --decode_raw >packets", options);
}

TEST(babeltrace_and_protoc_count_what_the_reports_do)
{
    record_counts("");
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        int64_t calls = column_sum(report("functions %s", filters[i]), "calls");
        shell("rtscope export ctf %s -o trace && babeltrace2 trace >events", filters[i]);
        assert_equal(number_from("grep -c ' func_entry:' events"), calls);
        assert_equal(number_from("grep -c ' func_exit:' events"), calls);
        decode_perfetto(filters[i]);
        assert_equal(number_from("grep -A2 '^    9: 1$' packets | grep -c '^    10: '"), calls);
        assert_equal(number_from("grep -c '^    9: 1$' packets"),
                     number_from("grep -c '^    9: 2$' packets"));
    }
    shell("rtscope export ctf -o trace && babeltrace2 trace >events");
    assert_equal(number_from("grep -c 'next_comm = \"worker1\"' events"),
                 number(named(report("threads"), "worker1"), "switches"));
    assert_equal(number_from("grep -c 'irq_handler_entry.*\"reef_clock\"' events"),
                 number(named(report("irqs"), "reef_clock"), "count"));
}

TEST(graphviz_reads_the_edges_of_a_run_and_of_an_image)
{
    record_counts("");
    assert_equal(number_from("rtscope export dot -o - | dot -Tplain | grep -c ^edge"),
                 json_array_size(rows_of(report("graph"))));
    assert_contains(
        shell("rtscope export dot --function leaf -o - | dot -Tplain | tr -d ,"),
        g_strdup_printf("\"%" PRId64 " calls", edge_calls(report("graph"), "middle", "leaf")));
    assert_equal(number_from("rtscope export dot --static firmware.elf --function middle -o - |"
                             " dot -Tplain | grep -c ^edge"),
                 json_array_size(rows_of(report("graph --static firmware.elf --function middle"))));
}

TEST(a_sampled_run_exports_its_samples)
{
    run_scenario("sampled", "shares", "-DROUNDS=500", "MODE=sample CORES=1 SAMPLE_RATE=10000");
    json_t *samples = report("samples");
    assert_equal(folded_sum("", " "), column_sum(samples, "samples"));
    assert_equal(number_from("rtscope export pprof -o profile && " PPROF
                             "-top profile | grep ' %s$'",
                             text(row_at(samples, 0), "name")),
                 number(row_at(samples, 0), "samples"));
    shell("rtscope export dot -o - | dot -Tplain | grep samples");
    assert_refused("choose pprof", "rtscope export callgrind -o calls");
    assert_contains(shell("rtscope export html -o page.html && " DRIVE "tour page.html"),
                    "the run has no calls");
}

TEST(marks_reach_the_traces)
{
    run_scenario("late", "own_marks", "", "");
    char *events = shell("rtscope export ctf -o trace && babeltrace2 trace");
    assert_contains(events, "name = \"angle\", value = -20");
    assert_null(strchr(events, '\033'));
    decode_perfetto("");
    assert_equal(number_from("grep -c '^    30: ' packets"), 3);
    assert_equal(number_from("grep -c '23: \"<steering>\"' packets"), 3);
}

TEST(a_hostile_name_stays_text_everywhere)
{
    build("names", "none", "", "");
    record("--qemu");
    assert_contains(shell("rtscope export folded -o -"), HOSTILE ";");
    assert_contains(shell("rtscope export folded -o -"), "it's: --;");
    assert_contains(shell("rtscope export pprof -o profile && " PPROF "-tags profile 2>&1"),
                    HOSTILE);
    assert_contains(shell("rtscope export ctf -o trace && babeltrace2 trace | tr -d '\\\\'"),
                    HOSTILE);
    decode_perfetto("");
    assert_contains(shell("tr -d '\\\\' <packets"), HOSTILE);
    shell("rtscope export dot -o - | dot -Tsvg | xmllint --noout -");
    assert_contains(shell("rtscope export html -o page.html && " DRIVE "tour page.html"), HOSTILE);
}

TEST(the_page_leads_from_a_finding_to_its_cause)
{
    run_scenario("late", "inversion", "", "");
    shell("rtscope record firmware.elf --qemu --run again");
    char *shown =
        shell("rtscope export html --deadline control=1ms --static firmware.elf --base firmware"
              " -o page.html && " DRIVE "inversion page.html");
    assert_contains(shown, "Priority inversions on outer: 1.");
    assert_contains(shown, "Compare with firmware");
}

TEST(runs_with_lost_events_or_no_agent_export_too)
{
    build("counts", "four_busy_cores", "-DROUNDS=300", "BAUD=2000000 MODE=trace RING=1024");
    record("--qemu");
    assert_equal(folded_sum("", " "), column_sum(report("functions"), "self_ns"));
    assert_contains(shell("rtscope export pprof -o profile 2>&1"), "is incomplete");
    assert_true(number_from("rtscope export ctf -o trace && babeltrace2 trace | grep -c ' gap:'") >
                0);
    char *shown =
        shell("rtscope export html -o lost.html && rtscope emulate firmware.elf --run bare &&"
              " rtscope export html -o bare.html && " DRIVE "tour lost.html bare.html");
    assert_contains(shown, "events lost");
    assert_contains(shown, "cannot see time in which all cores sleep");
}

TEST(a_failed_export_leaves_what_was_there)
{
    record_counts("");
    shell("echo old >kept; mkdir -p mine; echo old >mine/metadata; touch mine/notes");
    assert_refused("no thread", "rtscope export folded --thread nobody -o kept");
    assert_refused("does not apply to perfetto", "rtscope export perfetto --raw -o kept");
    assert_refused("is a folder", "rtscope export ctf -o mine");
    assert_refused("is a folder", "rtscope export ctf -o kept");
    assert_refused("cannot write", "rtscope export pprof -o /dev/full");
    assert_string_equal(shell("cat kept* mine/metadata"), "old\nold\n");
}
