#include "tests/support/harness.h"

#include <sys/wait.h>
#include <unistd.h>

#define FORMATTED(format)                                      \
    ({                                                         \
        va_list arguments;                                     \
        va_start(arguments, format);                           \
        char *formatted = g_strdup_vprintf(format, arguments); \
        va_end(arguments);                                     \
        formatted;                                             \
    })

static char *scratch;
/* Of the latest recording: its times are the host's, on which no test may rest. */
static bool is_on_host_time;

static struct outcome run_command(const char *command)
{
    struct outcome outcome = {0};
    const char *words[] = {"timeout", "-k",       "5",  "90",    "bash",
                           "-o",      "pipefail", "-c", command, NULL};
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &outcome.out,
                      &outcome.err, &status, NULL))
        abort();
    outcome.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    return outcome;
}

__attribute__((constructor)) static void enter_scratch(void)
{
    char *source = g_get_current_dir();
    char *programs = g_path_get_dirname(g_file_read_link("/proc/self/exe", NULL));
    scratch = g_dir_make_tmp("rtscope-test-XXXXXX", NULL);
    g_setenv("SOURCE", source, true);
    g_setenv("BUILD", g_canonicalize_filename("../..", programs), true);
    g_setenv("PATH", g_strconcat(g_getenv("BUILD"), "/sanitized:", g_getenv("PATH"), NULL), true);
    g_setenv("G_SLICE", "always-malloc", true);
    g_setenv("G_DEBUG", "fatal-warnings", true);
    g_setenv("LC_ALL", "C", true);
    g_unsetenv("MAKEFLAGS");
    if (!scratch || chdir(scratch) != 0)
        abort();
}

__attribute__((destructor)) static void remove_scratch(void)
{
    run_command(g_strdup_printf("kill -KILL $(cat *.pid); rm -rf %s", g_shell_quote(scratch)));
}

struct outcome try_shell(const char *format, ...)
{
    return run_command(FORMATTED(format));
}

char *shell(const char *format, ...)
{
    char *command = FORMATTED(format);
    struct outcome outcome = run_command(command);
    if (outcome.status != 0)
        STOP("%s\nexited with %d:\n%.500s%s", command, outcome.status, outcome.out, outcome.err);
    return outcome.out;
}

void assert_refused(const char *cause, const char *format, ...)
{
    char *command = FORMATTED(format);
    struct outcome outcome = run_command(command);
    const char *line_end = strchr(outcome.err, '\n');
    if (outcome.status != 2 || !g_str_has_prefix(outcome.err, "rtscope: ") || !line_end ||
        line_end[1] || !strstr(outcome.err, cause) || !strstr(outcome.err, "; "))
        STOP("%s\nshould name \"%s\" and a way out, but exited with %d:\n%s", command, cause,
             outcome.status, outcome.err);
}

void await(const char *format, ...)
{
    shell("for _ in {1..600}; do { %s; } >/dev/null 2>&1 && exit; sleep 0.05; done; tail -n 5 "
          "*.log; exit 1",
          FORMATTED(format));
}

void spawn(const char *name, const char *format, ...)
{
    if (try_shell("kill -KILL $(cat %s.pid)", name).status == 0)
        await_end(name);
    shell("rm -f %1$s.status %1$s.pid; { %2$s > %1$s.log 2>&1 & echo $! > %1$s.pid; wait $!; echo "
          "$? > %1$s.end; rm %1$s.pid;"
          " mv %1$s.end %1$s.status; } >/dev/null 2>&1 & until test -s %1$s.pid -o -s %1$s.status; "
          "do sleep 0.01; done",
          name, FORMATTED(format));
}

void send_signal(const char *name, const char *signal_name)
{
    shell("kill -%s $(cat %s.pid)", signal_name, name);
}

int await_end(const char *name)
{
    await("test -s %s.status", name);
    return (int)g_ascii_strtoll(shell("cat %s.status", name), NULL, 10);
}

bool is_on_virt(void)
{
    return !g_getenv("BOARD") || strcmp(g_getenv("BOARD"), "virt") == 0;
}

void build(const char *app, const char *scenario, const char *flags, const char *variables)
{
    shell("make -s -j2 -C \"$SOURCE\" firmware APP=tests/firmware/%s OUT=\"$PWD/firmware.elf\""
          " APP_CFLAGS='-O2 -Wextra -Werror -DSCENARIO=%s %s' %s %s",
          app, scenario, flags, variables,
          g_regex_match_simple("MODE=|LINK=|BAUD=", variables, 0, 0) ? "" : "MODE=trace");
}

char *record(const char *options)
{
    is_on_host_time = false;
    return shell("rm -f rtscope.db* && rtscope record firmware.elf %s", options);
}

static char *checked(char *console)
{
    json_t *summary = report("summary");
    if (!flag(run_of(summary), "complete"))
        STOP("the run is not complete: %s\n%s", json_dumps(run_of(summary), 0), console);
    assert_shares_add_up();
    return console;
}

char *run_scenario(const char *app, const char *scenario, const char *flags, const char *variables)
{
    build(app, scenario, flags, variables);
    return checked(record("--qemu"));
}

char *record_in_parallel(void)
{
    if (!is_on_virt()) {
        shell("qemu-system-arm -M mps2-an521 -semihosting -nodefaults -display none -kernel "
              "firmware.elf"
              " -accel tcg,thread=multi -serial file:parallel.raw");
        char *sent = record("--input parallel.raw");
        is_on_host_time = true;
        return checked(sent);
    }
    char *console = shell(QEMU_COMMAND "-accel tcg,thread=multi -serial stdio"
                                       " -chardev file,id=trace,path=parallel.raw");
    record("--input parallel.raw");
    is_on_host_time = true;
    return checked(console);
}

char *run_in_parallel(const char *app, const char *scenario, const char *flags)
{
    build(app, scenario, flags, "");
    return record_in_parallel();
}

char *build_id(void)
{
    if (!g_file_test("firmware.elf", G_FILE_TEST_EXISTS))
        build("counts", "recursion", "", "PROBES=compiler");
    return g_strstrip(shell("readelf -n firmware.elf | sed -n 's/.*Build ID: //p'"));
}

struct capture *new_capture(unsigned cores, uint64_t clock_hz)
{
    return capture_new(cores, clock_hz, build_id());
}

struct capture *with_one_thread(unsigned cores, uint64_t clock_hz)
{
    struct capture *capture = new_capture(cores, clock_hz);
    capture_start(capture, 0);
    capture_new_thread(capture, 0, 0, 1, "one");
    capture_switch(capture, 0, 0, 1);
    return capture;
}

void save_capture(const struct capture *capture, const char *path)
{
    assert_true(
        g_file_set_contents(path, (const char *)capture->bytes->data, capture->bytes->len, NULL));
}

void record_capture(struct capture *capture)
{
    save_capture(capture, "capture.raw");
    capture_free(capture);
    record("--input capture.raw");
    assert_shares_add_up();
}

char *name_of(unsigned function)
{
    return g_strdup_printf("0x%08x", CAPTURE_CODE_BASE + function);
}

int64_t of_function(unsigned function, const char *column)
{
    return number(named(report("functions"), name_of(function)), column);
}

json_t *report(const char *format, ...)
{
    char *output = shell("rtscope %s --format json", FORMATTED(format));
    json_error_t error;
    json_t *parsed = json_loads(output, JSON_REJECT_DUPLICATES, &error);
    if (!parsed)
        STOP("%s in %s", error.text, output);
    return parsed;
}

json_t *rows_of(json_t *report)
{
    return json_object_get(report, "rows");
}

json_t *run_of(json_t *report)
{
    return json_object_get(report, "run");
}

json_t *row_at(json_t *report, size_t index)
{
    assert_true(index < json_array_size(rows_of(report)));
    return json_array_get(rows_of(report), index);
}

static json_t *cell(json_t *row, const char *column)
{
    json_t *value = json_object_get(row, column);
    if (!value)
        STOP("there is no %s in %s", column, json_dumps(row, 0));
    return value;
}

static json_t *find(json_t *report, const char *column, const char *value, const char *other_column,
                    const char *other_value)
{
    json_t *found = NULL;
    size_t index;
    json_t *row;
    json_array_foreach (rows_of(report), index, row) {
        if (g_strcmp0(text(row, column), value) != 0 ||
            g_strcmp0(text(row, other_column), other_value) != 0)
            continue;
        if (found)
            STOP("two rows have %s %s", column, value);
        found = row;
    }
    return found;
}

json_t *find_row(json_t *report, const char *column, const char *value)
{
    return find(report, column, value, column, value);
}

json_t *named(json_t *report, const char *name)
{
    json_t *row = find_row(report, "name", name);
    if (!row)
        STOP("no row is named %s", name);
    return row;
}

json_t *find_edge(json_t *graph, const char *caller, const char *callee)
{
    return find(graph, "callee", callee, "caller", caller);
}

int64_t edge_calls(json_t *graph, const char *caller, const char *callee)
{
    json_t *edge = find_edge(graph, caller, callee);
    return edge ? number(edge, "calls") : 0;
}

int64_t number(json_t *row, const char *column)
{
    if (!json_is_integer(cell(row, column)))
        STOP("%s is no integer in %s", column, json_dumps(row, 0));
    return json_integer_value(cell(row, column));
}

double real(json_t *row, const char *column)
{
    assert_true(json_is_number(cell(row, column)));
    return json_number_value(cell(row, column));
}

const char *text(json_t *row, const char *column)
{
    return json_string_value(cell(row, column));
}

bool flag(json_t *row, const char *column)
{
    assert_true(json_is_boolean(cell(row, column)));
    return json_is_true(cell(row, column));
}

int64_t column_sum(json_t *report, const char *column)
{
    int64_t sum = 0;
    size_t index;
    json_t *row;
    json_array_foreach (rows_of(report), index, row)
        sum += number(row, column);
    return sum;
}

void assert_complete(json_t *report)
{
    assert_true(flag(run_of(report), "complete"));
    assert_equal(number(run_of(report), "lost_events"), 0);
}

void assert_shares_add_up(void)
{
    static const char *const owners[] = {"thread_ns", "irq_ns",  "agent_ns",
                                         "idle_ns",   "away_ns", "unknown_ns"};
    json_t *load = report("load");
    size_t index;
    json_t *core;
    json_array_foreach (rows_of(load), index, core) {
        int64_t sum = 0;
        for (size_t i = 0; i < G_N_ELEMENTS(owners); i++) {
            assert_true(number(core, owners[i]) >= 0);
            sum += number(core, owners[i]);
        }
        assert_equal(sum, number(run_of(load), "elapsed_ns"));
        assert_equal(sum, number(core, "elapsed_ns"));
    }
    assert_equal(json_array_size(rows_of(load)), number(run_of(load), "cores"));
    /* The rows of totals are all of one moment only when the firmware has ended. On a busy host the
     * probes can be measured so dear that a core's thread time comes out below 0. */
    const char *end = text(run_of(load), "end");
    if (strcmp(text(run_of(load), "mode"), "totals") != 0 ||
        (!is_on_host_time && (strcmp(end, "exit") == 0 || strcmp(end, "fault") == 0)))
        assert_equal(column_sum(report("threads"), "cpu_ns"), column_sum(load, "thread_ns"));
}
