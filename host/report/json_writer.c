/* {"run": ..., "rows": [...]}, a row on each line as it comes. */
#include <jansson.h>

#include "host/report/table.h"
#include "host/text/text.h"

static json_t *json_of_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *json_of(enum column_type type, const struct value *value)
{
    json_t *json = NULL;
    if (value->type == VALUE_INTEGER) {
        json = type == COLUMN_BOOLEAN ? json_boolean(value->integer) : json_integer(value->integer);
    } else if (value->type == VALUE_REAL) {
        json = json_real(value->real);
    } else if (value->type == VALUE_TEXT) {
        json = json_of_text(value->text);
    } else if (value->type == VALUE_BLOB) {
        g_autofree char *hex = hex_of(value->bytes, value->size);
        json = json_string(hex);
    }
    return json ? json : json_null();
}

static int append_json(const char *text, size_t size, void *line)
{
    g_string_append_len(line, text, (gssize)size);
    return 0;
}

/* As ASCII, so that no name can steer the terminal that shows it. */
static void print_json(struct table *table, const char *before, json_t *json)
{
    g_string_assign(table->line, before);
    json_dump_callback(json, append_json, table->line,
                       JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    fputs(table->line->str, table->out);
    json_decref(json);
}

static void begin(struct table *table, const struct run *run)
{
    print_json(table, "{\"run\": ",
               !run ? json_null()
                    : json_pack("{s:o, s:b, s:I, s:I, s:s, s:b, s:b, s:i, s:I, s:s}", "name",
                                json_of_text(run->name), "complete", run->is_complete,
                                "lost_events", (json_int_t)run->lost_events, "damaged_bytes",
                                (json_int_t)run->damaged_bytes, "end", run_end_names[run->end],
                                "emulated", run->is_emulated, "shared_clock", run->has_shared_clock,
                                "cores", run->cores, "elapsed_ns", (json_int_t)run->elapsed_ns,
                                "mode", mode_names[run->mode]));
    fputs(",\n \"rows\": [", table->out);
}

static void row(struct table *table, const struct value *values)
{
    json_t *object = json_object();
    for (size_t i = 0; i < table->column_count; i++) {
        /* A query may give two columns one name, and neither may be lost. */
        g_autofree char *key = g_utf8_make_valid(table->columns[i].name, -1);
        while (json_object_get(object, key)) {
            g_autofree char *taken = key;
            key = g_strdup_printf("%s:%zu", taken, i + 1);
        }
        json_object_set_new_nocheck(object, key, json_of(table->columns[i].type, &values[i]));
    }
    print_json(table, table->row_count ? ",\n  " : "\n  ", object);
}

static void end(struct table *table)
{
    fprintf(table->out, "%s]%s%s}\n", table->row_count ? "\n " : "", table->aside ? ",\n " : "",
            table->aside ? table->aside : "");
}

const struct table_writer json_writer = {begin, row, end};
