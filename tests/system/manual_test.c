/* The manual's commands. The porting guide's are in kit_test.c. */
#include "tests/support/harness.h"

/* Each page starts where the README has left the demo's run. */
static char *follow(const char *page)
{
    return shell("sed -n '/^```sh/,/^```$/{/^```/!p}' $SOURCE/%s | bash -e", page);
}

TEST(the_readme_and_the_reference_pages_work_as_written)
{
    assert_contains(follow("README.md"), "level: ");
    /* A packet every 2 ms, for 500 ms. */
    assert_equal(number(named(report("functions"), "crc32_bitwise"), "calls"), 250);
    assert_contains(follow("docs/commands.md"), "gyro_read,spi_transfer,1000,");
    assert_contains(follow("docs/schema.md"), "crc32_bitwise");
    follow("docs/exports.md");
    assert_contains(shell("cat stacks.txt"),
                    "telemetry;telemetry_thread;build_packet;crc32_bitwise ");
}

TEST(the_missed_deadline_is_found_fixed_and_guarded)
{
    assert_contains(follow("docs/late.md"),
                    "This is a priority inversion; spi_bus does not inherit priority.");
    struct outcome before = try_shell("cd rover; rtscope check timing.rules --run before");
    assert_equal(before.status, 1);
    assert_contains(before.out, "5 of 200 jobs missed it");
}

TEST_IF(g_getenv("SLOW"), sampling_and_counting_work_as_written)
{
    char *output = follow("docs/sampling.md");
    assert_contains(output, "by their samples");
    assert_contains(output, "cycles");
}

TEST(every_command_and_option_that_the_manual_spells_out_exists)
{
    char *quoted =
        shell("cd $SOURCE; sed '/^```sh/,/^```$/s/^/    /' README.md docs/*.md kernel-hooks/*.md |"
              " grep -oP '(^ {4,}|`|&& )(build/)?rtscope \\K[a-z]+[^`#]*' | sed -E 's/ (--|\\||&&) "
              ".*//' | sort -u");
    char **lines = g_strsplit(g_strchomp(quoted), "\n", -1);
    assert_true(g_strv_length(lines) > 40);
    for (char **line = lines; *line; line++) {
        char **words = g_strsplit_set(*line, " []", -1);
        char *help = shell("$BUILD/rtscope %s --help", words[0]);
        for (char **word = words; *word; word++)
            if (g_str_has_prefix(*word, "--") && strcmp(*word, "--help") != 0)
                assert_contains(help, g_strconcat(*word, " ", NULL));
    }
}
