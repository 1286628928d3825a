/* What the reports show, in each format, and that names stay text. */
#include "tests/support/harness.h"

static void record_names(void)
{
    static bool is_recorded;
    if (!is_recorded)
        run_scenario("names", "none", "", "");
    is_recorded = true;
}

TEST(static_functions_of_one_name_are_two_rows)
{
    record_names();
    json_t *helpers = report("functions --function helper --sort calls");
    assert_equal(json_array_size(rows_of(helpers)), 2);
    assert_equal(number(row_at(helpers, 0), "calls"), 1 + 2 + 3 + 4 + 5 + 6 + 7);
    assert_contains(text(row_at(helpers, 0), "file"), "names/first.c");
    assert_equal(number(row_at(helpers, 1), "calls"), 2);
    assert_contains(text(row_at(helpers, 1), "file"), "names/second.c");
    assert_contains(shell("rtscope functions"), "second.c:5");
    assert_equal(json_array_size(rows_of(report("functions --function file:second.c"))), 2);
}

TEST(threads_of_one_name_are_two_rows)
{
    record_names();
    json_t *twins = report("threads --thread twin --sort id");
    assert_equal(json_array_size(rows_of(twins)), 2);
    assert_equal(number(named(report("functions --thread twin"), "helper"), "calls"), 3);
    json_t *second = report("functions --thread %" PRId64, number(row_at(twins, 0), "id"));
    assert_equal(number(named(second, "helper"), "calls"), 2);
}

TEST(a_clone_has_its_functions_name_and_keeps_its_symbol)
{
    record_names();
    assert_string_equal(text(named(report("functions"), "cloned"), "symbol"), "cloned.isra.0");
}

TEST(hostile_names_stay_text_in_json_and_sql)
{
    record_names();
    json_t *threads = report("threads");
    named(threads, "</script><b>\"x\",=1");
    named(threads, "\033[2Jwipe\n");
    named(threads, "bad\uFFFD\uFFFD");
    assert_equal(number(named(report("functions --thread \"it's; --\""), "helper"), "calls"), 7);
    named(report("sql 'SELECT name FROM threads'"), "=SUM(A1)");
}

TEST(hostile_names_stay_text_in_a_terminal_and_a_spreadsheet)
{
    record_names();
    char *shown =
        shell("for format in table csv json; do for command in threads summary graph"
              " 'functions --by thread'; do rtscope $command --limit 0 --format $format; done;"
              " rtscope sql 'SELECT * FROM threads' --format $format; done");
    assert_null(strchr(shown, '\033'));
    assert_true(g_utf8_validate(shown, -1, NULL));
    assert_contains(shown, "\\x1b[2Jwipe\\x0a");
    char *imported = shell("rtscope threads --format csv > threads.csv &&"
                           " sqlite3 :memory: '.import --csv threads.csv t' 'SELECT name FROM t'");
    assert_contains(imported, "\n</script><b>\"x\",=1\n");
    assert_contains(imported, "'=SUM(A1)\n");
}

TEST(every_report_has_its_columns_in_json_and_csv)
{
    static const char *const reports[][2] = {
        {"functions",
         "name symbol file address calls self_ns total_ns wall_ns min_ns p50_ns p99_ns max_ns"},
        {"functions --by thread", "thread"},
        {"functions --by core", "core"},
        {"threads",
         "name id priority cpu_ns cpu_percent switches migrations stack_used stack_size"},
        {"load",
         "core elapsed_ns thread_ns irq_ns agent_ns idle_ns away_ns unknown_ns load_percent"},
        {"load --interval 10us", "start_ns"},
        {"graph", "caller callee calls total_ns"},
        {"runs", "name end complete"},
        {"summary", "section name ns percent count"},
    };
    record_names();
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        json_t *row = row_at(report("%s", reports[i][0]), 0);
        char **header =
            g_strsplit_set(shell("rtscope %s --format csv | sed -n 1p", reports[i][0]), ",\n", -1);
        for (char **column = g_strsplit(reports[i][1], " ", -1); *column; column++) {
            assert_non_null(json_object_get(row, *column));
            assert_true(g_strv_contains((const char *const *)header, *column));
        }
    }
    assert_true(json_is_null(run_of(report("runs"))));
    assert_true(json_is_null(run_of(report("sql 'SELECT 1'"))));
}

TEST(the_stock_sqlite_shell_reads_views_that_equal_the_reports)
{
    static const char *const views[][3] = {
        {"functions", "functions", "p99_ns"}, {"functions", "functions", "self_ns"},
        {"threads", "threads", "cpu_ns"},     {"core_load", "load", "idle_ns"},
        {"edges", "graph", "total_ns"},
    };
    record_names();
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++) {
        char *sum = shell("sqlite3 rtscope.db \"SELECT sum(%s) FROM %s WHERE run = 'firmware'\"",
                          views[i][2], views[i][0]);
        assert_equal(g_ascii_strtoll(sum, NULL, 10),
                     column_sum(report("%s", views[i][1]), views[i][2]));
    }
}

TEST(the_graph_is_a_tree_and_one_function_shows_callers_and_callees)
{
    record_names();
    char *tree = shell("rtscope graph --thread main | sed 's/  */ /g'");
    assert_contains(tree, " 1 + main\n");
    assert_contains(tree, " 1 | + call_other_helper\n");
    assert_contains(tree, " 2 | | ` helper\n");
    assert_null(strstr(shell("rtscope graph --depth 1 --thread main"), "helper"));
    json_t *around = report("graph --function call_other_helper");
    assert_equal(json_array_size(rows_of(around)), 2);
    assert_equal(edge_calls(around, "main", "call_other_helper"), 1);
    assert_equal(edge_calls(around, "call_other_helper", "helper"), 2);
}

TEST(sql_only_reads)
{
    record_names();
    assert_refused("only reads", "rtscope sql 'DELETE FROM runs'");
    assert_refused("only reads", "rtscope sql \"ATTACH 'made.db' AS other\"");
    assert_refused("only reads", "rtscope sql \"VACUUM INTO 'made.db'\"");
    assert_refused("only reads", "rtscope sql 'PRAGMA user_version = 9'");
    assert_refused("one statement", "rtscope sql 'SELECT 1; DROP TABLE runs'");
    assert_refused("no such table", "rtscope sql 'SELECT * FROM absent'");
    assert_false(g_file_test("made.db", G_FILE_TEST_EXISTS));
    assert_equal(json_object_size(row_at(report("sql 'SELECT 1 AS a, 2 AS a; -- done'"), 0)), 2);
    assert_complete(report("load"));
}

TEST(a_wrong_argument_is_refused_with_its_cause)
{
    static const char *const cases[][2] = {
        {"no run named nope", "functions --run nope"},
        {"no thread nope", "functions --thread nope"},
        {"no core 4", "load --core 4"},
        {"no column nope", "threads --sort nope"},
        {"no function", "graph --function nope"},
        {"not a time", "functions --from 5"},
        {"not before", "functions --from 2us --to 1us"},
        {"past the end", "functions --from 100s"},
        {"table, json, csv", "functions --format xml"},
        {"thread, core", "functions --by colour"},
        {"no option --nope", "functions --nope"},
        {"needs a value", "functions --limit"},
        {"does not expect", "functions extra"},
        {"no command nope", "nope"},
        {"exactly one source", "record firmware.elf"},
        {"whole number of nanoseconds", "record firmware.elf --qemu --clock 24000000"},
        {"cannot write the output", "functions > /dev/full"},
    };
    record_names();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], "rtscope %s", cases[i][1]);
}

TEST(only_a_table_is_shortened_and_it_says_so)
{
    struct capture *capture = new_capture(1, 1000000000);
    capture_start(capture, 0);
    for (uint64_t i = 0; i < 100; i++) {
        capture_enter(capture, 0, 1000000 * i, (uint32_t)i);
        capture_return(capture, 0, 1000000 * i + i + 1);
    }
    capture_end(capture, 100000000);
    record_capture(capture);
    assert_contains(shell("rtscope functions"), "Showing 30 of 100 rows");
    assert_contains(shell("rtscope graph"), "Showing 60 of 101 call paths");
    assert_equal(json_array_size(rows_of(report("functions"))), 100);
    assert_string_equal(shell("rtscope functions --format csv | wc -l"), "101\n");
    json_t *longest = report("functions --sort max --limit 2");
    assert_equal(json_array_size(rows_of(longest)), 2);
    assert_equal(number(row_at(longest, 0), "max_ns"), 100);
    assert_refused("million intervals", "rtscope load --interval 1ns");
}

TEST(the_demo_shows_its_slow_checksum_on_one_screen)
{
    char *summary =
        shell("make -s -C \"$SOURCE\" firmware APP=target/demos/drone OUT=\"$PWD/drone.elf\" &&"
              " rtscope record drone.elf --qemu --db demo.db && rtscope summary --db demo.db");
    assert_contains(summary, "The most time goes to crc32_bitwise");
    assert_contains(summary, "Nothing was lost.");
    assert_true(g_strv_length(g_strsplit(summary, "\n", -1)) < 40);
}
