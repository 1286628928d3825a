/* rtscope stat: a line for each interval. As in vmstat, the first covers the run so far. */
#include <signal.h>

#include "host/cli/commands.h"
#include "host/report/snapshot.h"

enum {
    LINES_PER_HEADING = 24,
    LEAST_WIDTH = 8,
    LEAST_INTERVAL_NS = 10000000,
};

struct line {
    GPtrArray *names;
    GArray *values;
};

static volatile sig_atomic_t should_stop;

static void stop_soon(int number)
{
    (void)number;
    should_stop = true;
}

static void add(struct line *line, const char *name, struct value value)
{
    g_ptr_array_add(line->names, g_strdup(name));
    g_array_append_val(line->values, value);
}

/* Rates are for a second of the target's time. */
static void fill_line(struct line *line, const struct snapshot *now, const struct snapshot *change,
                      unsigned cores)
{
    static const char *const shares[] = {"thread_percent", "irq_percent", "agent_percent",
                                         "idle_percent"};
    double owners_ns[OWNERS] = {0};
    double known_ns = 0;
    add(line, "time_ns", INTEGER(now->run.elapsed_ns));
    for (unsigned core = 0; core < MAX(cores, change->run.cores); core++) {
        g_autofree char *name = g_strdup_printf("core%u_percent", core);
        double percent = snapshot_load_percent(change, core);
        if (core < cores)
            add(line, name, percent < 0 ? NULL_VALUE : REAL(percent));
        known_ns += (double)snapshot_known_ns(change, core);
        for (enum owner owner = 0; owner < OWNERS; owner++)
            owners_ns[owner] += (double)change->core_ns[core][owner];
    }
    double running_ns = known_ns - owners_ns[OWNER_AWAY];
    for (size_t owner = 0; owner < G_N_ELEMENTS(shares); owner++)
        add(line, shares[owner],
            running_ns > 0 ? REAL(100 * owners_ns[owner] / running_ns) : NULL_VALUE);
    double seconds = known_ns / 1e9 / MAX(change->run.cores, 1);
    add(line, "switches_per_s", INTEGER_IF(seconds > 0, (double)change->switches / seconds + 0.5));
    add(line, "irqs_per_s", INTEGER_IF(seconds > 0, (double)change->interrupts / seconds + 0.5));
    add(line, "calls_per_s", INTEGER_IF(seconds > 0, (double)change->calls / seconds + 0.5));
    add(line, "lost_events", INTEGER(change->run.lost_events));
}

/* `values` is NULL for the heading. */
static void print_text(const struct column *columns, const struct value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autofree char *heading = heading_of(&columns[i]);
        g_autofree char *cell = values ? cell_text(columns[i].type, &values[i]) : NULL;
        printf("%*s%s", MAX((int)strlen(heading), LEAST_WIDTH), cell ? cell : heading,
               i + 1 < count ? " " : "\n");
    }
}

static bool read_operands(const struct arguments *arguments, int64_t *interval_ns, int64_t *count,
                          GError **error)
{
    if (arguments->operand_count == 0)
        return true;
    const char *interval = arguments->operands[0];
    g_autofree char *in_seconds = g_strconcat(interval, "s", NULL);
    if (!(parse_time(interval, interval_ns) || parse_time(in_seconds, interval_ns)) ||
        *interval_ns < LEAST_INTERVAL_NS)
        return FAIL(
            error, "%s is not an interval of at least 10ms; write seconds, or a time such as 500ms",
            interval);
    *count = INT64_MAX;
    return arguments->operand_count == 1 ||
           g_ascii_string_to_signed(arguments->operands[1], 10, 1, INT64_MAX, count, NULL) ||
           FAIL(error, "%s is not a count; write a whole number from 1", arguments->operands[1]);
}

static void sleep_until(int64_t due_us)
{
    for (int64_t left_us; !should_stop && (left_us = due_us - g_get_monotonic_time()) > 0;)
        g_usleep((gulong)MIN(left_us, G_USEC_PER_SEC / 20));
}

bool command_stat(const struct arguments *arguments, GError **error)
{
    struct report report;
    int64_t interval_ns = 0;
    int64_t count = 1;
    if (!read_report_options(arguments, &report, error) ||
        !read_operands(arguments, &interval_ns, &count, error))
        return false;
    g_autoptr(Snapshot) now = snapshot_take(database_path(arguments), false, error);
    if (!now)
        return false;
    signal(SIGINT, stop_soon);
    signal(SIGTERM, stop_soon);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(struct value));
    unsigned cores = now->run.cores;
    fill_line(&(struct line){names, values}, now, now, cores);
    g_autofree struct column *columns = g_new(struct column, names->len);
    for (guint i = 0; i < names->len; i++)
        columns[i] = column_named(names->pdata[i]);
    struct table table;
    if (report.format != FORMAT_TABLE)
        table_begin(&table, stdout, report.format, now->run.id ? &now->run : NULL, columns,
                    names->len);
    int64_t due_us = g_get_monotonic_time();
    for (int64_t line = 0; !should_stop && !*error;) {
        if (report.format == FORMAT_TABLE && line % LINES_PER_HEADING == 0)
            print_text(columns, NULL, names->len);
        if (report.format == FORMAT_TABLE)
            print_text(columns, (const struct value *)(void *)values->data, names->len);
        else
            table_row(&table, (const struct value *)(void *)values->data);
        if (++line == count || fflush(stdout) != 0)
            break;
        sleep_until(due_us += interval_ns / 1000);
        g_autoptr(Snapshot) earlier = g_steal_pointer(&now);
        now = snapshot_take(database_path(arguments), false, error);
        g_autoptr(Snapshot) change = now ? snapshot_difference(now, earlier) : NULL;
        g_autoptr(GPtrArray) same_names = g_ptr_array_new_with_free_func(g_free);
        if (change)
            fill_line(&(struct line){same_names, g_array_set_size(values, 0)}, now, change, cores);
    }
    if (report.format != FORMAT_TABLE)
        table_end(&table);
    return !*error;
}
