#include "host/web/items.h"

enum item_kind {
    ITEM_CALL,
    ITEM_SLICE,
    ITEM_STATE,
    ITEM_HOLD,
    ITEM_SPAN,
    ITEM_VALUE,
    ITEM_MESSAGE,
    ITEM_WAKE,
    ITEM_MIGRATION,
};

enum state {
    STATE_UNKNOWN,
    STATE_RUNS,
    STATE_READY,
    STATE_SLEEPS,
    STATE_WAITS,
    STATE_HELD,
};

struct item {
    enum item_kind kind;
    /* Whose lane it is in. */
    const struct name *owner;
    unsigned core;
    uint32_t text;
    /* A call's depth, a slice's owner, a state, or the core that a thread has left. */
    int64_t level;
    int64_t start_ns, end_ns;
    /* A call's CPU time, a value, or the number of the thread that is woken. */
    int64_t extra;
};

/* Of a thread or a mutex. */
struct standing {
    enum state state;
    int64_t since_ns;
    /* What the thread waits for, or who holds the mutex. */
    const struct name *other;
    /* Plus 1, like the next. */
    unsigned core;
    uint32_t text;
};

void items_init(struct items *items)
{
    *items = (struct items){
        .texts = json_array(),
        .text_indexes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .standings = g_array_new(false, true, sizeof(struct standing)),
        .open_spans = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
}

void items_clear(struct items *items)
{
    bytes_clear(&items->bytes);
    json_decref(items->texts);
    g_hash_table_unref(items->text_indexes);
    g_array_unref(items->standings);
    g_hash_table_unref(items->open_spans);
}

/* Valid until the next call. */
static struct standing *standing_of(struct items *items, const struct name *name)
{
    if (name->number >= items->standings->len)
        g_array_set_size(items->standings, name->number + 1);
    return &g_array_index(items->standings, struct standing, name->number);
}

static uint32_t index_of_text(struct items *items, const char *text)
{
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(items->text_indexes, text));
    if (place)
        return place - 1;
    json_array_append_new(items->texts, json_string(text));
    /* At worst each character is escaped. */
    items->text_bytes += 6 * strlen(text);
    place = (guint)json_array_size(items->texts);
    g_hash_table_insert(items->text_indexes, g_strdup(text), GUINT_TO_POINTER(place));
    return place - 1;
}

static uint32_t text_of(struct items *items, const struct name *name)
{
    if (!name)
        return index_of_text(items, "");
    struct standing *standing = standing_of(items, name);
    if (!standing->text)
        standing->text = index_of_text(items, name->text) + 1;
    return standing->text - 1;
}

static uint64_t zigzag(int64_t number)
{
    return (uint64_t)number << 1 ^ (uint64_t)(number >> 63);
}

static void add(struct items *items, struct item item)
{
    item.start_ns = MAX(item.start_ns, items->from_ns);
    const uint64_t fields[] = {item.kind | item.core << 4,
                               item.owner->number,
                               item.text,
                               (uint64_t)item.level,
                               zigzag(item.start_ns - items->latest_start_ns),
                               (uint64_t)MAX(item.end_ns - item.start_ns, 0),
                               zigzag(item.extra)};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        bytes_add_varint(&items->bytes, fields[i]);
    items->latest_start_ns = item.start_ns;
}

static void change_state(struct items *items, const struct name *name, enum state state,
                         int64_t time_ns)
{
    struct standing was = *standing_of(items, name);
    bool has_other = was.state == STATE_WAITS || was.state == STATE_HELD;
    if (was.state != STATE_UNKNOWN)
        add(items, (struct item){was.state == STATE_HELD ? ITEM_HOLD : ITEM_STATE, name,
                                 MAX(was.core, 1) - 1, text_of(items, has_other ? was.other : NULL),
                                 was.state, was.since_ns, time_ns, 0});
    struct standing *standing = standing_of(items, name);
    standing->state = state;
    standing->since_ns = time_ns;
}

static enum state state_after(int64_t reason)
{
    if (reason == RTS_REASON_SLEEPS || reason == RTS_REASON_WAITS)
        return reason == RTS_REASON_SLEEPS ? STATE_SLEEPS : STATE_WAITS;
    return reason == RTS_REASON_EXITED ? STATE_UNKNOWN : STATE_READY;
}

static void add_switch(struct items *items, const struct moment *moment)
{
    const struct name *next = moment->subject;
    if (moment->context->id > 0 && standing_of(items, moment->context)->core == moment->core + 1)
        change_state(items, moment->context, state_after(moment->value), moment->time_ns);
    if (next->id <= 0)
        return;
    unsigned last_core = standing_of(items, next)->core;
    if (last_core && last_core != moment->core + 1)
        add(items, (struct item){ITEM_MIGRATION, next, moment->core, text_of(items, next),
                                 last_core - 1, moment->time_ns, moment->time_ns, 0});
    change_state(items, next, STATE_RUNS, moment->time_ns);
    standing_of(items, next)->core = moment->core + 1;
    standing_of(items, next)->other = NULL;
}

static void add_span(struct items *items, const struct moment *moment, struct item item)
{
    char *key = g_strdup_printf("%u %s", moment->context->number, moment->text);
    if (moment->kind == MOMENT_SPAN_BEGIN) {
        g_hash_table_replace(items->open_spans, key, g_memdup2(&moment->time_ns, sizeof(int64_t)));
        return;
    }
    const int64_t *start_ns = g_hash_table_lookup(items->open_spans, key);
    item.start_ns = start_ns ? *start_ns : item.start_ns;
    add(items, item);
    g_hash_table_remove(items->open_spans, key);
    g_free(key);
}

/* Any thread's state may change in a gap. */
static void end_states(struct items *items, const struct names *names, int64_t time_ns,
                       bool is_last)
{
    for (guint i = 1; i < items->standings->len; i++) {
        if (is_last || g_array_index(items->standings, struct standing, i).state != STATE_RUNS)
            change_state(items, names->all->pdata[i - 1], STATE_UNKNOWN, time_ns);
        if (is_last)
            g_array_index(items->standings, struct standing, i).core = 0;
    }
}

struct adding {
    struct items *items;
    const struct names *names;
};

static bool add_moment(void *self, const struct moment *moment)
{
    const struct adding *adding = self;
    struct items *items = adding->items;
    const struct name *subject = moment->subject;
    int64_t time_ns = moment->time_ns;
    struct item item = {.owner = moment->context, moment->core, .start_ns = time_ns, time_ns};
    switch (moment->kind) {
    case MOMENT_RETURN:
    case MOMENT_SLICE:
        add(items, (struct item){subject ? ITEM_CALL : ITEM_SLICE, moment->context, moment->core,
                                 text_of(items, subject ? subject : moment->context), moment->value,
                                 moment->since_ns, time_ns, moment->total_ns});
        break;
    case MOMENT_SWITCH:
        add_switch(items, moment);
        break;
    case MOMENT_WAKE:
        item.kind = ITEM_WAKE;
        item.extra = subject->number;
        add(items, item);
        if (standing_of(items, subject)->state != STATE_RUNS)
            change_state(items, subject, STATE_READY, time_ns);
        break;
    case MOMENT_WAIT:
        standing_of(items, moment->context)->other = subject;
        break;
    case MOMENT_TAKE:
    case MOMENT_RELEASE:
        if (!subject->is_mutex)
            break;
        change_state(items, subject, moment->kind == MOMENT_TAKE ? STATE_HELD : STATE_UNKNOWN,
                     time_ns);
        standing_of(items, subject)->other = moment->context;
        break;
    case MOMENT_SPAN_BEGIN:
    case MOMENT_SPAN_END:
        item.kind = ITEM_SPAN;
        item.text = index_of_text(items, moment->text);
        add_span(items, moment, item);
        break;
    case MOMENT_VALUE:
    case MOMENT_MESSAGE:
        item.kind = moment->kind == MOMENT_VALUE ? ITEM_VALUE : ITEM_MESSAGE;
        item.text = index_of_text(items, moment->text);
        item.extra = moment->value;
        add(items, item);
        break;
    case MOMENT_GAP:
        end_states(items, adding->names, time_ns, false);
        break;
    default:
        break;
    }
    return items_size(items) < items->most_bytes;
}

int64_t items_add_window(struct items *items, struct names *names, int64_t from_ns, int64_t to_ns,
                         size_t most_bytes)
{
    items->from_ns = from_ns;
    items->most_bytes = most_bytes;
    to_ns = walk_timeline(names, from_ns, to_ns, add_moment, &(struct adding){items, names});
    end_states(items, names, to_ns, true);
    g_hash_table_remove_all(items->open_spans);
    return to_ns;
}
