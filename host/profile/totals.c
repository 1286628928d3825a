#include "host/profile/totals.h"

enum {
    MAX_ROWS = 1 << 20,
};

/* In place of calls and self time, a context has switches and migrations, and jobs have their
 * number and their misses. */
struct figures {
    int64_t calls, self_ns, total_ns;
};

struct row {
    /* A record's type, or 0 if it has not arrived. */
    uint8_t type;
    bool is_new, is_final;
    /* Of a context: its core. Of a function: its context's row. Of an edge: its caller's. */
    uint32_t parent;
    /* Of a context: itself. Of a function: its number. Of an edge: its callee's row. */
    int64_t subject;
    uint64_t read_at_ticks;
    struct figures figures, taken;
    int64_t min_ns, max_ns;
};

struct core_totals {
    bool has_load, is_final;
    uint32_t next_frame;
    /* A frame was lost, and so many laps may pass until its rows come again. */
    unsigned doubtful_laps;
    uint64_t from_ticks, until_ticks, fresh_ticks, lapped_ticks;
    int64_t owners_ns[OWNERS], taken_ns[OWNERS];
    struct totals_loss loss, taken_loss;
};

struct totals {
    struct timebase timebase;
    /* Tells one table from the next; 0 before the first. */
    uint64_t generation;
    GArray *rows;
    int64_t known_rows, final_rows, all_rows, capacity;
    bool has_older_extremes;
    unsigned core_count;
    struct core_totals cores[];
};

struct totals *totals_new(unsigned cores, uint64_t clock_hz)
{
    struct totals *totals = g_malloc0(sizeof *totals + cores * sizeof totals->cores[0]);
    totals->timebase = timebase_of(clock_hz, 0);
    totals->rows = g_array_new(false, true, sizeof(struct row));
    totals->core_count = cores;
    return totals;
}

void totals_free(struct totals *totals)
{
    if (totals)
        g_array_unref(totals->rows);
    g_free(totals);
}

bool totals_is_left_by(const struct totals *totals, const struct frame *frame)
{
    return totals->generation != 0 && frame->thread > totals->generation;
}

static void clear(struct totals *totals)
{
    g_array_set_size(totals->rows, 0);
    totals->known_rows = totals->final_rows = totals->all_rows = 0;
    totals->has_older_extremes = false;
    memset(totals->cores, 0, totals->core_count * sizeof totals->cores[0]);
}

/* Bounded, so that no sum of them overflows. */
static int64_t count_of(uint64_t field)
{
    return (int64_t)MIN(field, UINT64_C(1) << 56);
}

static int64_t ns_of(const struct totals *totals, uint64_t ticks)
{
    return timebase_ns(&totals->timebase,
                       MIN(ticks, (UINT64_C(1) << 58) / (totals->timebase.whole_ns_per_tick + 1)));
}

static void read_row(const struct totals *totals, struct row *row, const struct event *event)
{
    if (event->type == RTS_CONTEXT_SUM) {
        row->parent =
            event->context_sum.migrations > 0 || event->context_sum.core >= totals->core_count
                ? SEVERAL_CORES
                : (uint32_t)event->context_sum.core;
        row->subject = event->context_sum.is_irq ? CONTEXT_OF_IRQ(event->context_sum.id)
                                                 : (uint32_t)event->context_sum.id;
        row->figures = (struct figures){count_of(event->context_sum.switches),
                                        count_of(event->context_sum.migrations),
                                        ns_of(totals, event->context_sum.cpu)};
    } else if (event->type == RTS_JOB_SUM) {
        row->parent = (uint32_t)event->job_sum.context;
        row->figures =
            (struct figures){count_of(event->job_sum.jobs), count_of(event->job_sum.missed), 0};
        row->max_ns = ns_of(totals, event->job_sum.max);
    } else if (event->type == RTS_FUNCTION_SUM) {
        row->parent = (uint32_t)event->function_sum.context;
        row->subject = event->function_sum.function > INT32_MAX
                           ? FUNCTION_UNKNOWN
                           : (uint32_t)event->function_sum.function;
        row->figures = (struct figures){0, ns_of(totals, event->function_sum.self),
                                        ns_of(totals, event->function_sum.total)};
    } else {
        row->parent = (uint32_t)event->edge_sum.caller;
        row->subject = (uint32_t)event->edge_sum.callee;
        row->figures = (struct figures){count_of(event->edge_sum.calls), 0,
                                        ns_of(totals, event->edge_sum.total)};
        row->min_ns = event->edge_sum.min > 0 ? ns_of(totals, event->edge_sum.min - 1) : INT64_MAX;
        row->max_ns = ns_of(totals, event->edge_sum.max);
    }
}

/* All kinds start with the row's number. */
static void add_row(struct totals *totals, const struct frame *frame, const struct event *event)
{
    if (event->edge_sum.row == 0 || event->edge_sum.row >= MAX_ROWS)
        return;
    g_array_set_size(totals->rows, MAX(totals->rows->len, (guint)event->edge_sum.row + 1));
    struct row *row = &g_array_index(totals->rows, struct row, event->edge_sum.row);
    if (frame->time_ticks < row->read_at_ticks || (row->type && row->type != event->type))
        return;
    totals->known_rows += !row->type;
    totals->final_rows += frame->depth & RTS_LAP_IS_LAST && !row->is_final;
    row->type = (uint8_t)event->type;
    row->is_new = true;
    row->is_final |= frame->depth & RTS_LAP_IS_LAST;
    row->read_at_ticks = frame->time_ticks;
    read_row(totals, row, event);
}

static void add_load(const struct totals *totals, struct core_totals *core,
                     const struct event *event)
{
    core->from_ticks = core->has_load ? core->from_ticks : event->load_sum.since;
    core->has_load = true;
    core->until_ticks = MAX(event->load_sum.until, core->from_ticks);
    int64_t left_ns =
        ns_of(totals, core->until_ticks - MIN(event->load_sum.since, core->until_ticks));
    const struct {
        enum owner owner;
        uint64_t ticks;
    } parts[] = {{OWNER_THREAD, event->load_sum.thread},
                 {OWNER_IRQ, event->load_sum.irq},
                 {OWNER_AWAY, event->load_sum.away},
                 {OWNER_IDLE, event->load_sum.idle},
                 {OWNER_AGENT, UINT64_MAX}};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        left_ns -= core->owners_ns[parts[i].owner] = MIN(left_ns, ns_of(totals, parts[i].ticks));
}

static void add_lap(struct totals *totals, struct core_totals *core, const struct frame *frame,
                    const struct event *event)
{
    core->is_final = frame->depth & RTS_LAP_IS_LAST;
    core->lapped_ticks = event->lap.began;
    if (frame->depth & RTS_LAP_IS_WHOLE && core->doubtful_laps <= RTS_LAPS_PER_REFRESH)
        core->doubtful_laps = 0;
    if (core->doubtful_laps == 0 || --core->doubtful_laps == 0)
        core->fresh_ticks = event->lap.began;
    core->loss = (struct totals_loss){count_of(event->lap.untabled), count_of(event->lap.skipped)};
    totals->all_rows = MAX(totals->all_rows, count_of(event->lap.rows));
    totals->capacity = count_of(event->lap.capacity);
}

void totals_add(struct totals *totals, struct frame frame)
{
    if (totals_is_left_by(totals, &frame))
        clear(totals);
    totals->generation = MAX(totals->generation, frame.thread);
    struct core_totals *core = &totals->cores[frame.stream];
    int32_t missing = (int32_t)(frame.sequence - core->next_frame);
    if (frame.thread != totals->generation || missing < 0)
        return;
    if (missing > 0)
        core->doubtful_laps = RTS_LAPS_PER_REFRESH + 1;
    core->next_frame = frame.sequence + 1;
    for (struct event event; frame_next_notice(&frame, &event);) {
        if (event.type == RTS_CONTEXT_SUM || event.type == RTS_FUNCTION_SUM ||
            event.type == RTS_EDGE_SUM || event.type == RTS_JOB_SUM)
            add_row(totals, &frame, &event);
        else if (event.type == RTS_LOAD_SUM)
            add_load(totals, core, &event);
        else if (event.type == RTS_LAP)
            add_lap(totals, core, &frame, &event);
    }
}

struct totals_state totals_state(const struct totals *totals)
{
    struct totals_state state = {true,
                                 totals->known_rows >= totals->all_rows,
                                 totals->final_rows >= totals->all_rows,
                                 UINT64_MAX,
                                 0,
                                 UINT64_MAX,
                                 UINT64_MAX,
                                 totals->all_rows,
                                 totals->capacity};
    for (const struct core_totals *core = totals->cores; core < totals->cores + totals->core_count;
         core++) {
        state.has_begun &= core->has_load;
        state.is_final &= core->is_final;
        state.from_ticks =
            core->has_load ? MIN(state.from_ticks, core->from_ticks) : state.from_ticks;
        state.until_ticks = MAX(state.until_ticks, core->until_ticks);
        state.fresh_ticks = MIN(state.fresh_ticks, core->fresh_ticks);
        state.lapped_ticks = MIN(state.lapped_ticks, core->lapped_ticks);
    }
    state.is_whole &= state.has_begun;
    return state;
}

static const struct row *row_at(const struct totals *totals, uint64_t index, unsigned type)
{
    const struct row *row =
        index < totals->rows->len ? &g_array_index(totals->rows, struct row, index) : NULL;
    return row && row->type == type ? row : NULL;
}

/* Each is NULL while a row that it needs has not arrived. */
static struct scope *scope_of(const struct row *context, struct sums *sums)
{
    return context ? sums_scope(sums, context->subject, context->parent) : NULL;
}

static struct function_sum *function_of(const struct totals *totals, const struct row *function,
                                        struct sums *sums)
{
    const struct scope *scope =
        function ? scope_of(row_at(totals, function->parent, RTS_CONTEXT_SUM), sums) : NULL;
    return scope ? sums_function(sums, scope, (uint32_t)function->subject) : NULL;
}

static struct edge_sum *edge_of(const struct totals *totals, const struct row *edge,
                                struct sums *sums)
{
    const struct function_sum *callee =
        function_of(totals, row_at(totals, (uint64_t)edge->subject, RTS_FUNCTION_SUM), sums);
    const struct row *caller = row_at(totals, edge->parent, RTS_FUNCTION_SUM);
    if (!callee || (!caller && !row_at(totals, edge->parent, RTS_CONTEXT_SUM)))
        return NULL;
    return sums_edge(
        sums,
        sums_function(sums, callee->scope, caller ? (uint32_t)caller->subject : FUNCTION_ROOT),
        callee->function);
}

static bool take_row(const struct totals *totals, const struct row *row, struct sums *sums)
{
    struct figures more = {row->figures.calls - row->taken.calls,
                           row->figures.self_ns - row->taken.self_ns,
                           row->figures.total_ns - row->taken.total_ns};
    struct scope *scope = row->type == RTS_CONTEXT_SUM ? scope_of(row, sums) : NULL;
    struct function_sum *function =
        row->type == RTS_FUNCTION_SUM ? function_of(totals, row, sums) : NULL;
    struct edge_sum *edge = row->type == RTS_EDGE_SUM ? edge_of(totals, row, sums) : NULL;
    const struct row *thread =
        row->type == RTS_JOB_SUM ? row_at(totals, row->parent, RTS_CONTEXT_SUM) : NULL;
    if (thread) {
        struct measure *jobs = sums_measure(sums, MEASURE_COUNTED_JOB, thread->subject);
        jobs->count += more.calls;
        jobs->max_ns = totals->has_older_extremes ? -1 : MAX(jobs->max_ns, row->max_ns);
        sums_measure(sums, MEASURE_COUNTED_MISS, thread->subject)->count += more.self_ns;
    } else if (scope) {
        scope->switches += more.calls;
        scope->migrations += more.self_ns;
        scope->cpu_ns += more.total_ns;
    } else if (function) {
        function->self_ns += more.self_ns;
        function->total_ns += more.total_ns;
    } else if (edge) {
        edge->calls += more.calls;
        edge->total_ns += more.total_ns;
        edge->callee->calls += more.calls;
        edge->caller->calls_made += more.calls;
        if (!totals->has_older_extremes) {
            edge->callee->min_ns = MIN(edge->callee->min_ns, row->min_ns);
            edge->callee->max_ns = MAX(edge->callee->max_ns, row->max_ns);
        }
    }
    return thread || scope || function || edge;
}

void totals_take(struct totals *totals, struct profile_results *results, struct totals_loss *loss)
{
    for (guint i = 0; i < totals->rows->len; i++) {
        struct row *row = &g_array_index(totals->rows, struct row, i);
        if (row->is_new && take_row(totals, row, &results->sums)) {
            row->taken = row->figures;
            row->is_new = false;
        }
    }
    for (unsigned i = 0; i < totals->core_count; i++) {
        struct core_totals *core = &totals->cores[i];
        for (enum owner owner = 0; owner < OWNERS; owner++) {
            results->core_ns[i][owner] += core->owners_ns[owner] - core->taken_ns[owner];
            core->taken_ns[owner] = core->owners_ns[owner];
        }
        loss->untabled_calls += core->loss.untabled_calls - core->taken_loss.untabled_calls;
        loss->skipped_calls += core->loss.skipped_calls - core->taken_loss.skipped_calls;
        core->taken_loss = core->loss;
        core->from_ticks = core->has_load ? core->until_ticks : 0;
    }
}

void totals_start_anew(struct totals *totals)
{
    totals->has_older_extremes = totals->known_rows > 0;
}
