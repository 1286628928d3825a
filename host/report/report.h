/* The reports. Each writes to `out`, and returns false with an error. */
#ifndef REPORT_REPORT_H
#define REPORT_REPORT_H

#include "host/profile/profile.h"
#include "host/report/table.h"
#include "host/store/queries.h"

#define DEFAULT_LIMIT (-1)
#define NO_LIMIT 0

struct report {
    struct store *store;
    /* Its id is 0 for a report that is about no one run. */
    const struct run *run;
    struct filter filter;
    FILE *out;
    enum format format;
    int64_t limit;
    /* Of struct deadline. */
    const GArray *deadlines;
    /* For a call tree; 0 for no limit. */
    int64_t depth;
    /* Its times are as stamped. */
    bool is_raw;
    /* For an export, which has calls or samples to choose from. */
    bool is_of_samples;
    /* The window, if it is not the whole run. */
    bool has_window;
    int64_t from_ns, to_ns;
};

typedef bool report_function(const struct report *report, GError **error);
report_function report_summary, report_functions, report_threads, report_load, report_graph,
    report_runs, report_last_states, report_jobs, report_locks, report_irqs, report_marks,
    report_replay, report_samples, report_annotation, report_heap, report_counters, report_events,
    report_blocks, report_mix, report_block_order, report_sharing;
/* The longest job of the filter's thread, or with `at_ns` from 0 the one that is open then. */
bool report_explanation(const struct report *report, int64_t at_ns, GError **error);

/* Otherwise it is a list of edges. */
bool graph_is_tree(const struct report *report);
bool report_sql(const struct report *report, const char *sql, GError **error);

/* A column of a text table that is worked out from the row. */
struct derived_column {
    const char *name;
    /* Text goes into `scratch`. */
    struct value (*derive)(const struct rows *rows, GString *scratch);
};

/* How rows are shown as text. JSON and CSV always have every column and, by default, every row. */
struct layout {
    query_function *query;
    /* Separated by spaces. Those that the rows lack are left out. */
    const char *text_columns;
    const struct derived_column *derived;
    size_t derived_count;
    int64_t default_rows;
    /* More members for JSON, or NULL. */
    const char *aside;
};

extern const struct layout functions_layout, threads_layout, load_layout, states_layout,
    samples_layout;

/* The heading of a text report: the run and the window. */
void print_heading(const struct report *report);
/* Only the table, and a note if it was shortened without being asked to. */
bool print_rows(const struct report *report, const struct layout *layout, GError **error);
bool print_report(const struct report *report, const struct layout *layout, GError **error);

/* Refuses a run that was not sampled, with the reason. */
bool check_sampled(const struct run *run, GError **error);
/* Likewise one that the emulator has not traced; the second also a window or a thread. */
bool check_agentless(const struct run *run, GError **error);
bool check_whole_run(const struct report *report, GError **error);
/* For a table of functions that is empty because the run has no calls at all: says why. */
void print_if_unprobed(const struct report *report);

/* Of the busy time. */
double agent_percent(const struct report *report);
#define FEWER_PROBES "rtscope instrument --budget 5% keeps fewer probes"

bool print_stack_warnings(const struct report *report, GError **error);

void append_load_bar(GString *out, const int64_t owners_ns[OWNERS], int cells);
void print_load_legend(FILE *out);

/* How many rows to show, or INT64_MAX. */
int64_t row_limit(const struct report *report, int64_t default_rows);
void print_shortened_note(const struct report *report, int64_t shown, int64_t all,
                          const char *what);

#endif
