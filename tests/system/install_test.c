/* Installing, and the first steps with nothing but the installed program. */
#include "tests/support/harness.h"

#define MAKE "make -s -C $SOURCE BUILD=$BUILD -o $BUILD/rtscope "

TEST(uninstall_takes_away_all_that_install_has_put_there)
{
    shell("mkdir -p 'a root/opt/bin' && touch 'a root/opt/bin/other' && " MAKE
          "install DESTDIR=\"$PWD/a root\" PREFIX=/opt");
    assert_true(g_regex_match_simple("^rtscope [0-9]+\\.[0-9]+\\.[0-9]+$",
                                     shell("'a root/opt/bin/rtscope' --version"), 0, 0));
    shell("cd 'a root/opt/share' && test -s bash-completion/completions/rtscope -a -s "
          "zsh/site-functions/_rtscope -a -s man/man1/rtscope.1");
    assert_string_equal(shell("cd 'a root/opt/share/doc/rtscope' && grep -r --include='*.md' -oP "
                              "'\\]\\(\\K[^)#:]+(?=[)#])' |"
                              " while IFS=: read -r page link; do test -e $(dirname $page)/$link "
                              "|| echo $page $link; done"),
                        "");
    assert_string_equal(
        shell(MAKE "uninstall DESTDIR=\"$PWD/a root\" PREFIX=/opt && find 'a root' ! -type d"),
        "a root/opt/bin/other\n");
}

TEST(the_package_names_what_it_needs_and_its_program_runs_the_demo)
{
    shell(MAKE "deb && mv $BUILD/rtscope_*.deb package.deb && dpkg-deb -x package.deb unpacked");
    char *needs = shell("dpkg-deb -f package.deb Depends");
    static const char *const packages[] = {"libsqlite3-0", "libdw1", "libserialport0",
                                           "qemu-system-arm", "gcc-arm-none-eabi"};
    for (size_t i = 0; i < G_N_ELEMENTS(packages); i++)
        assert_contains(needs, packages[i]);
    char *summary = shell(
        "mkdir 'it'\\''s $1' && cd it*1 && ../unpacked/usr/bin/rtscope demo --db ../rtscope.db");
    assert_contains(summary, "The most time goes to crc32_bitwise");
    assert_string_equal(shell("rtscope sql \"SELECT count(*) FROM functions WHERE instr(file, "
                              "'$SOURCE/')\" --format csv | tail -1"),
                        "0\n");
}

TEST(a_new_application_builds_with_sources_from_another_folder_and_records)
{
    shell("rtscope new 'my app' && cd 'my app' && mkdir ../lib && echo 'int twice(int x) { return "
          "2 * x; }' > ../lib/main.c &&"
          " sed -i 's/level = smooth(reading)/int twice(int); level = twice(smooth(reading))/' "
          "main.c &&"
          " make -j2 record APP_SOURCES='../lib/*.c' CORES=1 MODES=trace");
    json_t *functions = report("functions --db 'my app/rtscope.db'");
    assert_complete(functions);
    assert_equal(number(named(functions, "twice"), "calls"), 100);
    assert_true(g_file_test(text(named(functions, "smooth"), "file"), G_FILE_TEST_EXISTS));
    assert_refused("choose another", "rtscope new 'my app'");
    assert_contains(shell("cat 'my app/main.c'"), "twice");
}

TEST(the_demo_says_what_is_missing)
{
    assert_refused("gcc-arm-none-eabi", "PATH=/nowhere $(command -v rtscope) demo");
}
