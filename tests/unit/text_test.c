#include "host/cli/options.h"
#include "host/elf/image.h"
#include "host/text/pattern.h"
#include "host/text/text.h"
#include "tests/support/testing.h"

TEST(times_are_read_as_people_type_them)
{
    static const char *const spellings[] = {"2ms",    "2 ms",   "2MS",   "2000us",
                                            "2000µs", "0.002s", ".002s", "2000000ns"};
    int64_t ns;
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        assert_true(parse_time(spellings[i], &ns));
        assert_equal(ns, 2000000);
    }
    static const char *const mistakes[] = {"",      "2",      "ms", "-2ms",
                                           "2,5ms", "1.2.3s", "2m", "99999999999s"};
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
        assert_false(parse_time(mistakes[i], &ns));
}

TEST(durations_have_four_digits_and_counts_have_commas)
{
    static const int64_t values[] = {999, 1000, 99996, 999960, 1234567, 86400000000000};
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        append_duration(g_string_append_c(out, '|'), values[i]);
    append_count(g_string_append_c(out, '|'), 1234567);
    append_count(g_string_append_c(out, '|'), -100);
    assert_string_equal(out->str,
                        "|999 ns|1.000 us|100.0 us|1.000 ms|1.235 ms|86400.0 s|1,234,567|-100");
}

TEST(nothing_printable_can_steer_a_terminal)
{
    g_autofree char *shown = printable("a\033\xc2\x9b\xe2\x80\xae\xe2\x80\xac\xff\xc3\xa9");
    assert_string_equal(shown, "a\\x1b\\x9b\\u202e\\u202c\\xff\xc3\xa9");
    assert_equal(text_width("a\xe6\x97\xa5"), 3);
}

TEST(names_lose_their_mangling_and_clone_suffix)
{
    static const char *const names[][2] = {{"crc.constprop.0.isra.0", "crc"},
                                           {"_ZN3pid4stepEf.cold", "pid::step(float)"},
                                           {"f", "f"},
                                           {"i", "i"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *name = readable_name(names[i][0]);
        assert_string_equal(name, names[i][1]);
    }
}

TEST(patterns_match_names_and_tails_of_paths)
{
    assert_true(function_matches("crc*", "crc32", NULL));
    assert_false(function_matches("crc", "crc32", NULL));
    assert_true(function_matches("list::operator[]", "list::operator[](int)", NULL));
    assert_true(function_matches("file:net/*.c", "send", "/src/net/udp.c"));
    assert_false(function_matches("file:dp.c", "send", "/src/net/udp.c"));
    assert_false(function_matches("file:*", "send", NULL));
}
