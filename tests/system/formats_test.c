/* What users stored with a release opens whole. tests/data/README.md says what the files are. */
#include "tests/support/harness.h"

#define RELEASE "$SOURCE/tests/data/0.1.0/"

/* A later release may add columns. */
static void assert_rows_hold(const char *command, json_t *then, json_t *now)
{
    assert_equal(json_array_size(now), json_array_size(then));
    for (size_t i = 0; i < json_array_size(then); i++) {
        const char *column;
        json_t *value;
        json_object_foreach (json_array_get(then, i), column, value)
            if (!json_equal(value, json_object_get(json_array_get(now, i), column)))
                STOP("%s: %s has changed in row %zu", command, column, i);
    }
}

static void assert_reports_hold(const char *options)
{
    char **lines = g_strsplit(g_strchomp(shell("cat " RELEASE "reports.jsonl")), "\n", -1);
    for (char **line = lines; *line; line++) {
        json_t *then = json_loads(*line, 0, NULL);
        assert_rows_hold(text(then, "command"), rows_of(then),
                         rows_of(report("%s %s", text(then, "command"), options)));
    }
}

TEST(a_released_database_gives_the_same_reports_and_takes_new_runs)
{
    shell("cp " RELEASE "rover.db old.db");
    assert_reports_hold("--db old.db");
    shell("rtscope record " RELEASE "trace.elf --input " RELEASE
          "trace.raw --db old.db --run new && rtscope delete new --db old.db");
    assert_reports_hold("--db old.db");
    assert_string_equal(shell("sqlite3 old.db 'PRAGMA integrity_check'"), "ok\n");
}

/* In 100 ms, periods of 5, 47 and 23.5 ms come 20, 3 and 5 times. */
TEST(released_captures_give_the_firmwares_counts)
{
    static const char *const modes[] = {"trace", "totals"};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        shell("rtscope record " RELEASE "%s.elf --input " RELEASE "%s.raw", modes[i], modes[i]);
        json_t *graph = report("graph");
        assert_complete(graph);
        assert_equal(edge_calls(graph, "read_encoders", "spi_transfer"), 20);
        assert_equal(edge_calls(graph, "send_picture", "crc32"), 3);
        assert_equal(edge_calls(graph, "write_log_page", "spi_transfer"), 5);
        assert_equal(number(find_row(report("jobs"), "thread", "control"), "jobs"), 20);
    }
}
