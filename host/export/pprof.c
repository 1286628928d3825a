/* A profile for pprof. The numbers of its fields are those of pprof's profile.proto. */
#include "host/analysis/stacks.h"
#include "host/export/bytes.h"
#include "host/export/export.h"

enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_DURATION = 10,
    TYPE_NAME = 1,
    TYPE_UNIT = 2,
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUE = 2,
    SAMPLE_LABEL = 3,
    LABEL_KEY = 1,
    LABEL_TEXT = 2,
    /* Of a mapping, a location and a function. */
    ID = 1,
    MAPPING_FILE = 5,
    MAPPING_BUILD_ID = 6,
    MAPPING_HAS_FUNCTIONS = 7,
    LOCATION_MAPPING = 2,
    LOCATION_LINE = 4,
    LINE_FUNCTION = 1,
    LINE_NUMBER = 2,
    FUNCTION_NAME = 2,
    FUNCTION_FILE = 4,
    FUNCTION_LINE = 5,
};

enum {
    /* Each sample repeats its whole stack, so a deep recursion is too much to hold. */
    GZIP_MEMBER_BYTES = 16 << 20,
};

struct pprof {
    struct bytes out, strings;
    /* From a text to its index, plus 1. */
    GHashTable *indexes;
};

static void add_string(struct pprof *pprof, unsigned field, const char *text)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(pprof->indexes, text));
    if (!place) {
        place = g_hash_table_size(pprof->indexes) + 1;
        g_hash_table_insert(pprof->indexes, (void *)text, GUINT_TO_POINTER(place));
        proto_text(&pprof->strings, PROFILE_STRING, text);
    }
    if (place > 1)
        proto_number(&pprof->out, field, place - 1);
}

static void add_type(struct pprof *pprof, const char *name, const char *unit)
{
    PROTO_MESSAGE (&pprof->out, PROFILE_SAMPLE_TYPE) {
        add_string(pprof, TYPE_NAME, name);
        add_string(pprof, TYPE_UNIT, unit);
    }
}

/* The last type is the one that pprof shows first. */
static void add_heading(struct pprof *pprof, const struct report *report)
{
    add_string(pprof, 0, "");
    if (report->is_of_samples) {
        add_type(pprof, "samples", "count");
    } else {
        add_type(pprof, "calls", "count");
        add_type(pprof, "cpu", "nanoseconds");
    }
    proto_number(&pprof->out, PROFILE_DURATION, report->to_ns - report->from_ns);
    PROTO_MESSAGE (&pprof->out, PROFILE_MAPPING) {
        proto_number(&pprof->out, ID, 1);
        add_string(pprof, MAPPING_FILE, "firmware");
        add_string(pprof, MAPPING_BUILD_ID, report->run->build_id ? report->run->build_id : "");
        proto_number(&pprof->out, MAPPING_HAS_FUNCTIONS, true);
    }
}

static void add_sample(struct pprof *pprof, const struct stacks *stacks, const struct stack *leaf,
                       bool has_calls)
{
    struct bytes *out = &pprof->out;
    const struct stack *at = leaf;
    PROTO_MESSAGE (out, PROFILE_SAMPLE) {
        PROTO_MESSAGE (out, SAMPLE_LOCATIONS)
            for (; at->function; at = &stacks->all[at->parent])
                bytes_add_varint(out, at->function->number);
        if (has_calls)
            proto_number(out, SAMPLE_VALUE, leaf->calls);
        proto_number(out, SAMPLE_VALUE, leaf->own);
        PROTO_MESSAGE (out, SAMPLE_LABEL) {
            add_string(pprof, LABEL_KEY, "thread");
            add_string(pprof, LABEL_TEXT, at->text);
        }
    }
}

static void add_function(struct pprof *pprof, const struct name *function)
{
    struct bytes *out = &pprof->out;
    PROTO_MESSAGE (out, PROFILE_LOCATION) {
        proto_number(out, ID, function->number);
        proto_number(out, LOCATION_MAPPING, 1);
        PROTO_MESSAGE (out, LOCATION_LINE) {
            proto_number(out, LINE_FUNCTION, function->number);
            proto_number(out, LINE_NUMBER, function->line);
        }
    }
    PROTO_MESSAGE (out, PROFILE_FUNCTION) {
        proto_number(out, ID, function->number);
        add_string(pprof, FUNCTION_NAME, function->text);
        add_string(pprof, FUNCTION_FILE, function->file ? function->file : "");
        proto_number(out, FUNCTION_LINE, function->line);
    }
}

static void flush_member(struct pprof *pprof, FILE *file)
{
    bytes_gzip(&pprof->out);
    bytes_flush(&pprof->out, file);
}

bool export_pprof(const struct report *report, GError **error)
{
    g_auto(Names) names;
    names_init(&names, report->store, report->run, &report->filter);
    g_auto(Stacks) stacks = {0};
    if (!stacks_gather(&stacks, &names, report->is_of_samples, error))
        return false;
    g_autoptr(GHashTable) indexes = g_hash_table_new(g_str_hash, g_str_equal);
    struct pprof pprof = {.indexes = indexes};
    add_heading(&pprof, report);
    for (const struct stack *stack = stacks.all; stack < stacks.all + stacks.count; stack++) {
        if (stack->own > 0 || stack->calls > 0)
            add_sample(&pprof, &stacks, stack, !report->is_of_samples);
        if (pprof.out.size > GZIP_MEMBER_BYTES)
            flush_member(&pprof, report->out);
    }
    for (guint i = 0; i < names.all->len; i++)
        if (((const struct name *)names.all->pdata[i])->kind != NAMED_CONTEXT)
            add_function(&pprof, names.all->pdata[i]);
    bytes_add(&pprof.out, pprof.strings.data, pprof.strings.size);
    flush_member(&pprof, report->out);
    bytes_clear(&pprof.out);
    bytes_clear(&pprof.strings);
    return true;
}
