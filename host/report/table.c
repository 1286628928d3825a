#include "host/report/table.h"

#include "host/text/terminal.h"
#include "host/text/text.h"

const char *const format_names[FORMATS] = {"table", "json", "csv"};

struct column column_named(const char *name)
{
    static const struct column endings[] = {
        {"_ns", COLUMN_DURATION},         {"percent", COLUMN_PERCENT},
        {"address", COLUMN_ADDRESS},      {"calls", COLUMN_COUNT},
        {"switches", COLUMN_COUNT},       {"migrations", COLUMN_COUNT},
        {"_events", COLUMN_COUNT},        {"_bytes", COLUMN_COUNT},
        {"_size", COLUMN_COUNT},          {"_rows", COLUMN_COUNT},
        {"jobs", COLUMN_COUNT},           {"missed", COLUMN_COUNT},
        {"takes", COLUMN_COUNT},          {"waits", COLUMN_COUNT},
        {"count", COLUMN_COUNT},          {"passed", COLUMN_BOOLEAN},
        {"exceeds", COLUMN_BOOLEAN},      {"_per_s", COLUMN_COUNT},
        {"complete", COLUMN_BOOLEAN},     {"probed", COLUMN_BOOLEAN},
        {"lower_bound", COLUMN_BOOLEAN},  {"emulated", COLUMN_BOOLEAN},
        {"shared_clock", COLUMN_BOOLEAN}, {"offered", COLUMN_BOOLEAN},
        {"counted", COLUMN_BOOLEAN},      {"samples", COLUMN_COUNT},
        {"allocs", COLUMN_COUNT},         {"frees", COLUMN_COUNT},
        {"failed", COLUMN_COUNT},         {"_used", COLUMN_COUNT},
        {"cycles", COLUMN_COUNT},         {"instructions", COLUMN_COUNT},
        {"misses", COLUMN_COUNT},         {"branches", COLUMN_COUNT},
        {"loads", COLUMN_COUNT},          {"stores", COLUMN_COUNT},
        {"executions", COLUMN_COUNT},     {"invalidations", COLUMN_COUNT},
    };
    if (strcmp(name, "ns") == 0)
        return (struct column){name, COLUMN_DURATION};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(name, endings[i].name))
            return (struct column){name, endings[i].type};
    return (struct column){name, COLUMN_PLAIN};
}

void table_begin(struct table *table, FILE *out, enum format format, const struct run *run,
                 const struct column *columns, size_t column_count)
{
    static const struct table_writer *const writers[] = {&text_writer, &json_writer, &csv_writer,
                                                         &dot_writer};
    *table = (struct table){
        .writer = writers[format],
        .out = out,
        .columns = columns,
        .column_count = column_count,
        .line = g_string_new(NULL),
    };
    table->writer->begin(table, run);
}

void table_row(struct table *table, const struct value *values)
{
    progress_clear();
    table->writer->row(table, values);
    table->row_count++;
}

void table_end(struct table *table)
{
    progress_clear();
    if (table->writer->end)
        table->writer->end(table);
    g_string_free(table->line, true);
}

void write_record(FILE *out, enum format format, const struct column *columns,
                  const struct value *values, size_t count)
{
    if (format != FORMAT_TABLE) {
        struct table table;
        table_begin(&table, out, format, NULL, columns, count);
        table_row(&table, values);
        table_end(&table);
    }
    for (size_t i = 0; format == FORMAT_TABLE && i < count; i++) {
        g_autofree char *heading = g_strdelimit(heading_of(&columns[i]), "_", ' ');
        g_autofree char *cell = cell_text(columns[i].type, &values[i]);
        if (values[i].type != VALUE_NULL)
            fprintf(out, "%-14s %s\n", heading, cell);
    }
}

void append_run_state(GString *out, const struct run *run)
{
    if (run->mode != RTS_MODE_TRACE)
        g_string_append(out, run->mode == RTS_MODE_TOTALS ? "totals, " : "flight recording, ");
    g_string_append(out, run->is_complete ? "complete" : "incomplete");
    if (run->end == RUN_FAULT)
        g_string_append(out, ", ended by a fault");
    else if (run->end == RUN_CUT)
        g_string_append(out, ", cut off or still recording");
    else if (run->end == RUN_STOPPED)
        g_string_append(out, ", stopped");
    else if (run->exit_status != 0)
        g_string_append_printf(out, ", exit status %d", run->exit_status);
    if (run->silent_core >= 0)
        g_string_append_printf(out, ", core %d fell silent", run->silent_core);
    if (run->lost_events > 0) {
        append_count(g_string_append(out, ", "), run->lost_events);
        g_string_append(out, " events lost");
    }
    if (run->untabled_calls > 0) {
        append_count(g_string_append(out, " (the table was full for "), run->untabled_calls);
        g_string_append(out, " calls; raise TABLE)");
    }
    if (run->damaged_bytes > 0) {
        append_count(g_string_append(out, ", "), run->damaged_bytes);
        g_string_append(out, " damaged bytes");
    }
}

void print_run_heading(FILE *out, const struct run *run)
{
    g_autoptr(GString) line = g_string_new("Run ");
    append_printable(line, run->name);
    append_duration(g_string_append(line, ": "), run->elapsed_ns);
    g_string_append_printf(line, " on %u %score%s, ", run->cores,
                           run->is_emulated ? "emulated " : "", run->cores == 1 ? "" : "s");
    append_run_state(line, run);
    print_styled_line(out, run->is_complete ? STYLE_PLAIN : STYLE_WARNING, line->str);
    if (run->stale_ns > 0) {
        append_duration(
            g_string_assign(line,
                            "The target sends its sums in turn, so a row may be behind by up to "),
            run->stale_ns);
        fprintf(out, "%s.\n", line->str);
    }
    if (run->is_agentless)
        fputs("Traced with no agent: each ns is an instruction, and time asleep is not seen.\n",
              out);
    if (run->has_estimated_switches && !run->is_agentless)
        fputs("The kernel refused perf's records: CPU times hold, but when and on which core is "
              "estimated.\n",
              out);
    if (run->has_shared_clock)
        fputs("The cores took turns on one shared clock, so times on busy cores are too long. "
              "Only a whole recording with --qemu corrects them.\n",
              out);
}
