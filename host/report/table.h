/* A report is rows of typed columns, and this writes any of them as text, JSON or CSV. */
#ifndef REPORT_TABLE_H
#define REPORT_TABLE_H

#include <stdio.h>

#include "host/store/store.h"
#include "host/store/value.h"

enum format {
    FORMAT_TABLE,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMATS,
    /* Only for edges, so --format does not offer it. */
    FORMAT_DOT = FORMATS,
};

extern const char *const format_names[FORMATS];

enum column_type {
    /* As it is, with nothing added. */
    COLUMN_PLAIN,
    COLUMN_COUNT,
    COLUMN_DURATION,
    COLUMN_PERCENT,
    COLUMN_ADDRESS,
    COLUMN_BOOLEAN,
};

struct column {
    const char *name;
    enum column_type type;
};

/* Every report names its columns alike, so the name gives the type. */
struct column column_named(const char *name);

struct table {
    const struct table_writer *writer;
    FILE *out;
    const struct column *columns;
    size_t column_count;
    size_t row_count;
    GString *line;
    /* For the JSON writer: what follows the rows, as more members. */
    const char *aside;
    /* For the text writer: the cells that wait for the widths to be known. */
    GPtrArray *held_cells;
    struct column_shape {
        size_t width;
        bool is_numeric, is_left_out;
    } * shapes;
    /* The terminal's width, and a column that stays however narrow that is; or NULL. */
    size_t room;
    const char *sorted_by;
};

struct table_writer {
    /* `run` may be NULL. */
    void (*begin)(struct table *table, const struct run *run);
    void (*row)(struct table *table, const struct value *values);
    void (*end)(struct table *table);
};

extern const struct table_writer text_writer, json_writer, csv_writer, dot_writer;

/* The columns must last until the end. */
void table_begin(struct table *table, FILE *out, enum format format, const struct run *run,
                 const struct column *columns, size_t column_count);
void table_row(struct table *table, const struct value *values);
void table_end(struct table *table);

/* One row. As text it has a line for each value that is not null. */
void write_record(FILE *out, enum format format, const struct column *columns,
                  const struct value *values, size_t count);

/* A value, and a column's heading, as a text table shows them. */
char *cell_text(enum column_type type, const struct value *value);
char *heading_of(const struct column *column);

/* One line on the run, and one for each reason not to trust all of it. */
void print_run_heading(FILE *out, const struct run *run);
/* Such as "complete", or "incomplete: 12 events were lost". */
void append_run_state(GString *out, const struct run *run);

#endif
