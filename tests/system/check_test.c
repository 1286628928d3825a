/* The verdicts of check and diff, on the rover before and after its fix. */
#include "tests/support/harness.h"

static bool is_recorded;

static void record_rovers(void)
{
    if (is_recorded)
        return;
    shell("rm -f rtscope.db*");
    for (unsigned is_fixed = 0; is_fixed < 2; is_fixed++) {
        build("../../target/demos/rover", "none", is_fixed ? "-DBUS_INHERITS_PRIORITY=true" : "",
              "");
        shell("rtscope record firmware.elf --qemu --run %s", is_fixed ? "after" : "before");
    }
    is_recorded = true;
}

static struct outcome check(const char *rules, const char *options)
{
    record_rovers();
    assert_true(g_file_set_contents("rules", rules, -1, NULL));
    return try_shell("rtscope check rules %s", options);
}

static const char *verdict(const char *rule, const char *options)
{
    struct outcome outcome = check(rule, g_strconcat("--format json ", options, NULL));
    const char *name = text(row_at(json_loads(outcome.out, 0, NULL), 0), "verdict");
    assert_equal(outcome.status, strcmp(name, "passed") != 0);
    return name;
}

TEST(the_manuals_rules_fail_before_the_fix_and_pass_after_it)
{
    char *rules = shell("cat $SOURCE/target/demos/rover/timing.rules");
    struct outcome before = check(rules, "--run before --junit before.xml");
    assert_equal(before.status, 1);
    assert_contains(before.out, "5 of 200 jobs missed it");
    assert_contains(before.err, "emulated");
    assert_string_equal(shell("xmllint --xpath 'count(//testcase[failure])' before.xml"), "1\n");
    struct outcome after = check(rules, "--run after");
    assert_equal(after.status, 0);
    assert_contains(after.out, "emulated");
}

TEST(each_kind_of_rule_passes_fails_or_matches_nothing)
{
    /* crc32 takes 53 instructions for each of 36,000 bytes, 22 times in a second. */
    assert_string_equal(verdict("function crc32 max <= 2ms", ""), "passed");
    assert_string_equal(verdict("function crc32 p99 <= 1.8ms", ""), "failed");
    assert_string_equal(verdict("function crc33 max <= 2ms", ""), "unmatched");
    assert_string_equal(verdict("deadline nobody 2ms", ""), "unmatched");
    assert_string_equal(verdict("load 0 <= 80%", ""), "passed");
    assert_string_equal(verdict("load 0 <= 4%", ""), "failed");
    assert_string_equal(verdict("load 7 <= 80%", ""), "unmatched");
    assert_string_equal(verdict("no-loss", ""), "passed");
}

TEST(an_incomplete_run_passes_nothing)
{
    record_rovers();
    shell("rtscope record firmware.elf --qemu --save-raw whole.raw --db cut.db && "
          "head -c 30000 whole.raw | rtscope record firmware.elf --input - --db cut.db");
    assert_string_equal(verdict("deadline control 1s", "--db cut.db"), "undecided");
    assert_string_equal(verdict("no-loss", "--db cut.db"), "undecided");
    assert_equal(
        try_shell("rtscope diff firmware firmware-2 --db cut.db --threshold 9999%%").status, 1);
}

TEST(rules_read_the_same_however_they_are_typed)
{
    static const char *const typed[] = {"deadline control 2ms",
                                        "\xef\xbb\xbf"
                                        "DEADLINE\tcontrol\t2 ms\r\n",
                                        "Deadline control 2000us # late\r\n\r\n",
                                        "  deadline  control  0.002s  \n"};
    for (size_t i = 0; i < G_N_ELEMENTS(typed); i++) {
        json_t *verdicts = json_loads(check(typed[i], "--format json").out, 0, NULL);
        assert_equal(number(row_at(verdicts, 0), "limit"), 2000000);
    }
    check("no-loss\r\n\r\ndeadline control 2\r\n", "");
    assert_refused("rules:3:", "rtscope check rules");
    check("# nothing\n", "");
    assert_refused("holds no rule", "rtscope check rules");
    assert_refused("would overwrite", "rtscope check rules --junit rtscope.db");
}

TEST(diff_finds_what_grew_came_and_went)
{
    record_rovers();
    assert_equal(try_shell("rtscope diff before before --threshold 0%%").status, 0);
    struct outcome worse = try_shell("rtscope diff after before --threshold 5%%");
    assert_equal(worse.status, 1);
    assert_contains(worse.err, "control");

    run_scenario("late", "slow_path", "", "");
    is_recorded = false;
    build("late", "probes_cost", "", "");
    shell("rtscope record firmware.elf --qemu --run other");
    json_t *changes = report("diff firmware other");
    assert_string_equal(text(named(changes, "planted"), "state"), "vanished");
    assert_near(number(named(changes, "planted"), "change_ns"), -2000000, 100);
    assert_string_equal(text(named(changes, "tiny"), "state"), "new");
    assert_equal(number(named(changes, "tiny"), "after_count"), 20000);
    assert_refused("no run", "rtscope diff firmware third");
}
