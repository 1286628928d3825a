/* The command line as a person meets it: help, completion, slips and terminals. */
#include "tests/support/harness.h"

enum {
    NARROW = 60,
};

/* The latest run's name would run a command, if it were ever expanded. */
static void record_small_run(void)
{
    static bool is_recorded;
    if (!is_recorded)
        shell("cp $SOURCE/tests/data/0.1.0/rover.db rtscope.db && rtscope rename trace 'a $(touch "
              "oops)' "
              "&& rtscope rename totals before");
    is_recorded = true;
}

static char *on_terminal(int columns, const char *command)
{
    return shell("TERM=xterm LC_ALL=C.UTF-8 script -qec 'stty cols %d; %s' /dev/null | tr -d '\\r'",
                 columns, command);
}

static char **command_names(void)
{
    return g_strsplit(g_strchomp(shell("rtscope --help | grep -oP '^  \\K\\w+'")), "\n", -1);
}

TEST(each_command_has_an_example_that_it_accepts_and_an_entry_in_the_manual_page)
{
    assert_string_equal(shell("rtscope manual | groff -man -ww -z 2>&1"), "");
    char *page = shell("rtscope manual | groff -man -Tascii -P-cbou -rLL=200n");
    for (char **name = command_names(); *name; name++) {
        char *example = g_strchomp(shell("rtscope %s --help | sed -n 's/^Example: //p'", *name));
        assert_contains(page, example);
        if (strcmp(*name, "manual") != 0 && !strstr(example, " -- "))
            assert_contains(shell("%s --help", example), "Usage:");
    }
}

TEST(a_mistyped_name_gets_a_suggestion)
{
    record_small_run();
    assert_refused("did you mean functions?", "rtscope fucntions");
    assert_refused("did you mean --thread?", "rtscope functions --thred=x");
    assert_refused("did you mean control?", "rtscope explain Contrl");
    assert_refused("did you mean spi_transfer?", "rtscope graph --function transfer");
    assert_refused("did you mean before?", "rtscope diff befor before");
    assert_refused("did you mean calls?", "rtscope functions --sort cals");
    assert_refused("did you mean json?", "rtscope threads --format jsno");
    assert_refused("did you mean perfetto?", "rtscope export perfeto -o x");
    assert_refused("did you mean spelling_hint?",
                   "rtscope graph --static $BUILD/rtscope --function speling_hint");
    assert_contains(try_shell("echo 'deadline loger 1ms' > rules; rtscope check rules").out,
                    "did you mean logger?");
    assert_null(strstr(try_shell("rtscope explain xyzzy").err, "did you mean"));
}

static char *completed(const char *words)
{
    return shell(". $SOURCE/packaging/completion.bash; COMP_WORDS=(rtscope %s); "
                 "COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
                 " _rtscope rtscope; echo -n \"${COMPREPLY[*]}\"",
                 words);
}

TEST(bash_completes_commands_options_and_stored_names_as_text)
{
    record_small_run();
    assert_string_equal(completed("thr"), "threads");
    assert_string_equal(completed("load --int"), "--interval");
    assert_string_equal(completed("explain --run before tel"), "telemetry");
    assert_string_equal(completed("samples --by l"), "library line");
    assert_string_equal(completed("export p"), "perfetto pprof");
    assert_string_equal(completed("record ''"), "");
    assert_string_equal(completed("summary --run a"), "a\\ \\$\\(touch\\ oops\\)");
    assert_false(g_file_test("oops", G_FILE_TEST_EXISTS));
}

TEST(zsh_completes_too)
{
    record_small_run();
    shell("mkdir zsh; cp $SOURCE/packaging/completion.zsh zsh/_rtscope; echo 'fpath=($ZDOTDIR "
          "$fpath); autoload compinit; compinit -u; PS1=ready' > zsh/.zshrc;"
          " ZDOTDIR=$PWD/zsh tmux -S socket new -d zsh");
    await("tmux -S socket capture-pane -p | grep -q ready");
    shell("tmux -S socket send 'rtscope expl' Tab '--thre' C-w 'tel' Tab");
    await("tmux -S socket capture-pane -p | grep -q 'rtscope explain telemetry'");
    shell("tmux -S socket kill-server");
}

TEST(tables_fit_a_narrow_terminal_and_say_what_they_leave_out)
{
    record_small_run();
    char *table =
        on_terminal(NARROW, "NO_COLOR=1 rtscope functions --sort p99; rtscope record --help");
    for (char **line = g_strsplit(table, "\n", -1); *line; line++)
        assert_in_range(g_utf8_strlen(*line, -1), 0, NARROW);
    assert_contains(table, " p99 ");
    assert_contains(table, "write_log_page");
    assert_contains(table, "A wider terminal or a pipe adds uncertainty");
    assert_contains(on_terminal(NARROW, "rtscope functions | cat"), "uncertainty  ");
    char *wrapped =
        on_terminal(20, "NO_COLOR=1 rtscope sql \"SELECT 7 AS n, hex(zeroblob(20)) AS z\"");
    assert_string_equal(wrapped, "n  z\n7  00000000000000000\n   00000000000000000\n   000000\n");
}

TEST(only_a_terminal_gets_styles_and_no_color_turns_them_off)
{
    record_small_run();
    assert_contains(on_terminal(200, "env -u NO_COLOR rtscope threads"), "\033[1m");
    assert_null(strchr(on_terminal(200, "NO_COLOR=1 rtscope threads"), '\033'));
    assert_null(strchr(on_terminal(200, "rtscope threads | cat"), '\033'));
}
