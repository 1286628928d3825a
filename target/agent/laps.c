#include "laps.h"

#include "catalog.h"
#include "frames.h"
#include "totals_calls.h"

enum {
    /* So that a drain is short even when nothing has changed. */
    ROWS_PER_DRAIN = 512,
    /* The first laps come sooner, for a short run: after this part of the time so far. */
    EARLY_LAP_SPACING = 4,
    SHORTEST_SPACING_PER_SECOND = 200,
    MAX_SUM_BYTES = 3 + RTS_MAX_FIELDS * 10,
};

static struct lap {
    uint32_t setting, frames, number, request;
    uint64_t began, due;
    /* 0 between laps. */
    unsigned row;
    unsigned entry;
    bool sends_all, is_last;
} laps[RTS_CORES];

/* Twice the count, plus 1 if the last asks for every row. */
static _Atomic uint32_t request;

void rts_laps_request(bool should_send_all)
{
    request = (request | 1) + 1 + should_send_all;
}

bool rts_laps_are_due(const struct rts_core *core)
{
    const struct lap *lap = &laps[rts_core_number(core)];
    return lap->row > 0 || lap->setting != core->setting || lap->request != request ||
           rts_port_clock() >= lap->due;
}

static void start_lap(const struct rts_core *core, struct lap *lap, bool sends_all)
{
    if (lap->setting != core->setting)
        lap->frames = 0;
    lap->setting = core->setting;
    lap->request = request;
    lap->number++;
    lap->began = rts_port_clock();
    uint64_t spacing =
        (lap->began - rts_core_sums[rts_core_number(core)].since) / EARLY_LAP_SPACING +
        rts_port_clock_hz() / SHORTEST_SPACING_PER_SECOND;
    uint32_t longest = rts_port_clock_hz() / RTS_LAPS_PER_SECOND;
    lap->due = lap->began + (spacing < longest ? spacing : longest);
    lap->row = 1;
    lap->entry = core == rts_cores ? 0 : RTS_CATALOG_ENTRIES;
    lap->sends_all = sends_all;
}

void rts_laps_start_last(struct rts_core *core)
{
    struct lap *lap = &laps[rts_core_number(core)];
    start_lap(core, lap, true);
    lap->is_last = true;
}

static bool is_refreshed(const struct lap *lap, unsigned index)
{
    return lap->sends_all || (index + lap->number) % RTS_LAPS_PER_REFRESH == 0;
}

static uint64_t ticks_of(int64_t time)
{
    return time > 0
               ? ((uint64_t)time + (1U << RTS_COST_FRACTION_BITS) / 2) >> RTS_COST_FRACTION_BITS
               : 0;
}

static const struct rts_row *owning_context(const struct rts_row *row)
{
    return row->kind == RTS_ROW_EDGE                                    ? row->function->owner
           : row->kind == RTS_ROW_FUNCTION || row->kind == RTS_ROW_JOBS ? row->owner
                                                                        : row;
}

/* 0 for a context outside the table. */
static uint32_t index_of(const struct rts_row *row)
{
    return row > rts_rows && row < rts_rows + RTS_TABLE_ROWS ? (uint32_t)(row - rts_rows) : 0;
}

static bool is_unswitched(const struct rts_row *context, uint32_t switches)
{
    atomic_thread_fence(memory_order_acquire);
    return atomic_load_explicit(&context->switches, memory_order_relaxed) == switches;
}

/* The context is not running, since it last ran on the core that reads it. False if it has run
 * meanwhile. */
static bool read_row(const struct rts_row *row, unsigned core, struct rts_row *copy)
{
    const struct rts_row *context = owning_context(row);
    uint32_t switches = atomic_load_explicit(&context->switches, memory_order_acquire);
    if (context->core != core)
        return false;
    copy->total = row->total;
    copy->calls = row->calls;
    copy->min = row->min;
    copy->max = row->max;
    const struct rts_shadow *shadow = row == context ? NULL : context->shadow;
    const struct rts_return *first = shadow ? shadow->first : NULL;
    const struct rts_return *top = shadow ? shadow->top : NULL;
    if (is_unswitched(context, switches))
        rts_calls_add_open(first, top, row, context->total, copy);
    return is_unswitched(context, switches);
}

static uint8_t *put_row(uint8_t *out, const struct rts_row *row, const struct rts_row *copy)
{
    if (row->kind == RTS_ROW_EDGE)
        return RTS_PUT_NOTICE(out, EDGE_SUM, index_of(row), index_of(row->owner),
                              index_of(row->function), copy->calls, ticks_of(copy->total),
                              copy->min == INT64_MAX ? 0 : ticks_of(copy->min) + 1,
                              ticks_of(copy->max));
    if (row->kind == RTS_ROW_JOBS)
        return RTS_PUT_NOTICE(out, JOB_SUM, index_of(row), index_of(row->owner), copy->calls,
                              (uint64_t)copy->min, (uint64_t)copy->max);
    if (row->kind == RTS_ROW_FUNCTION)
        return RTS_PUT_NOTICE(
            out, FUNCTION_SUM, index_of(row), index_of(row->owner),
            row->word != RTS_UNKNOWN_WORD
                ? rts_function_number(row->word | 1, (uint32_t)(uintptr_t)rts_code_start)
                : RTS_UNKNOWN_FUNCTION,
            ticks_of(copy->self), ticks_of(copy->total));
    return RTS_PUT_NOTICE(out, CONTEXT_SUM, index_of(row), row->kind == RTS_ROW_IRQ, row->word,
                          copy->core, ticks_of(copy->total), copy->switches, copy->migrations);
}

static uint8_t *put_if_changed(uint8_t *out, const struct lap *lap, unsigned core,
                               struct rts_row *row)
{
    struct rts_row copy;
    if (!read_row(row, core, &copy))
        return out;
    uint32_t digest = ((uint32_t)(copy.total >> 8) * 2654435761U +
                       (uint32_t)(copy.calls >> 8) * 40503 + (uint8_t)copy.calls) *
                          2 +
                      1;
    if (digest == row->sent && !is_refreshed(lap, lap->row))
        return out;
    row->sent = digest;
    return put_row(out, row, &copy);
}

static uint8_t *put_lap_end(uint8_t *out, const struct rts_core *core, const struct lap *lap)
{
    const struct rts_core_sums *sums = &rts_core_sums[rts_core_number(core)];
    /* A core that hangs has not booked its last stretch. */
    if (lap->is_last && core->is_summing)
        return out;
    rts_port_mask_t unmasked = rts_port_mask();
    uint64_t until = core->is_summing ? rts_port_clock() : sums->until;
    const int64_t times[] = {sums->thread_time, sums->irq_time, sums->idle_time, core->clock.away};
    uint64_t untabled_calls = sums->untabled_edge.calls;
    rts_port_restore(unmasked);
    out = RTS_PUT_NOTICE(out, LOAD_SUM, sums->since, until, ticks_of(times[0]), ticks_of(times[1]),
                         ticks_of(times[2]), ticks_of(times[3]));
    return RTS_PUT_NOTICE(out, LAP, lap->began, rts_table_count() - 1, RTS_TABLE_ROWS - 1,
                          untabled_calls, core->skipped_calls);
}

static size_t fill_with_rows(struct rts_frame *frame, const struct rts_core *core, struct lap *lap)
{
    unsigned number = rts_core_number(core);
    uint8_t *start =
        rts_frame_start(frame, RTS_FRAME_SUMS, number,
                        (struct rts_position){0, lap->frames, core->setting,
                                              (lap->is_last ? RTS_LAP_IS_LAST : 0) |
                                                  (lap->sends_all ? RTS_LAP_IS_WHOLE : 0)});
    const uint8_t *full = frame->bytes + RTS_SLOW_FRAME_BYTES - MAX_SUM_BYTES;
    uint8_t *out = start;
    unsigned count = rts_table_count();
    for (unsigned end = lap->row + ROWS_PER_DRAIN; lap->row < count && lap->row < end && out < full;
         lap->row++)
        out = put_if_changed(out, lap, number, &rts_rows[lap->row]);
    if (lap->row >= count && out < full) {
        out = put_lap_end(out, core, lap);
        lap->row = 0;
    }
    lap->frames += out != start;
    return out == start ? 0 : rts_frame_seal(frame, out);
}

/* They count among core 0's frames, so the host knows when it has missed a name. */
static size_t fill_with_names(struct rts_frame *frame, struct lap *lap)
{
    uint8_t *start = rts_frame_start(frame, RTS_FRAME_CATALOG, 0,
                                     (struct rts_position){0, lap->frames, lap->setting, 0});
    uint8_t *out = start;
    for (; lap->entry < rts_catalog_count() &&
           out < frame->bytes + RTS_SLOW_FRAME_BYTES - RTS_MAX_RECORD_BYTES;
         lap->entry++) {
        struct rts_catalog_entry *entry = &rts_catalog[lap->entry];
        if (entry->word && (__atomic_exchange_n(&entry->is_unsent, false, __ATOMIC_ACQUIRE) ||
                            is_refreshed(lap, lap->entry)))
            out = rts_put_entry(out, entry, false);
    }
    lap->frames += out != start;
    return out == start ? 0 : rts_frame_seal(frame, out);
}

bool rts_laps_send_next(struct rts_core *core)
{
    struct lap *lap = &laps[rts_core_number(core)];
    if (lap->is_last ? lap->row == 0 || core->state == RTS_CORE_OFF : !rts_laps_are_due(core))
        return false;
    if (lap->row == 0 || lap->setting != core->setting)
        start_lap(core, lap, lap->request != request && request % 2 == 1);
    struct rts_frame *frame = rts_frame_claim();
    size_t size = frame && lap->entry < rts_catalog_count() ? fill_with_names(frame, lap) : 0;
    if (frame)
        rts_frame_send(frame, size ? size : fill_with_rows(frame, core, lap));
    return true;
}
