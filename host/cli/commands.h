/* The commands, in one table: parsing, help, the manual page and completion all come from it. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "host/cli/options.h"
#include "host/daemon/recorder.h"
#include "host/report/report.h"

typedef bool command_function(const struct arguments *arguments, GError **error);

enum topic {
    STARTING,
    RECORDING,
    REPORTS,
    RUNS,
    DAEMON,
    TOOLS,
    TOPICS,
};

extern const char *const topic_titles[TOPICS];

struct command {
    enum topic topic;
    const char *name;
    command_function *run;
    /* Its operands, or NULL. Those in brackets may be left out; ... means any number. */
    const char *operand;
    uint64_t options;
    const char *purpose;
    const char *example;
};

extern const struct command commands[];
extern const size_t command_count;

const struct command *find_command(const char *name, GError **error);

command_function command_record, command_report, command_graph, command_runs, command_sql,
    command_instrument, command_control, command_status, command_edit_runs, command_ports,
    command_top, command_stat, command_jobs, command_explain, command_diff, command_check,
    command_counters, command_emulate, command_blocks, command_export, command_kit,
    command_selftest, command_demo, command_new, command_sources, command_manual, command_complete;

/* What --by takes, by enum grouping and with gaps; and what export does. */
const char *const *groupings_of(const char *command);
GPtrArray *list_exports(void);

/* The report is about no run until open_run. */
bool read_report_options(const struct arguments *arguments, struct report *report, GError **error);
/* Finds the run, checks the filter and selects the window. */
struct store *open_run(const struct arguments *arguments, struct report *report, struct run *run,
                       bool needs_paths, GError **error);

/* Opens the run, if the graph needs one. */
bool print_graph(const struct arguments *arguments, struct report report, GError **error);

/* Those of --deadline. */
bool read_deadlines(const struct arguments *arguments, const struct report *report,
                    GArray *deadlines, GError **error);

/* Opens the store, and records with messages on standard error. */
bool record_into(const struct arguments *arguments, struct recorder_plan *plan, GError **error);

/* Those of --only or --skip, with the lines of each @FILE. */
bool gather_patterns(const struct arguments *arguments, enum option_number option,
                     GPtrArray *patterns, GError **error);

#endif
