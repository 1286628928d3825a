#include "counters.h"

_Static_assert(RTS_COUNTER_COUNT <= RTS_MAX_COUNTERS, "at most four events can be counted");

uint32_t rts_offered_events;
struct rts_counter_costs rts_counter_costs[RTS_MAX_COUNTERS];

static const uint8_t events[RTS_MAX_COUNTERS + 1] = {RTS_EVENT_time, RTS_COUNTED_EVENTS};

static struct counter {
    uint32_t resumed, sums[RTS_CAUSES];
    int32_t owed;
} counters[RTS_CORES][RTS_MAX_COUNTERS];

static bool skips_next[RTS_CORES];

uint32_t rts_counted_events(void)
{
    uint32_t bytes = 0;
    for (int i = 0; i < RTS_COUNTER_COUNT; i++)
        bytes |= (uint32_t)events[1 + i] << 8 * i;
    return bytes;
}

/* An emulator counts the other cores' turns too, an instruction and a cycle for each nanosecond. */
static void read_all(const struct rts_core *core, uint32_t *values)
{
    uint32_t away_ns;
    rts_port_sum_stamp();
    do {
        away_ns = core->clock.away_ns;
        for (int i = 0; i < RTS_COUNTER_COUNT; i++)
            values[i] = rts_port_counter_read((unsigned)i) -
                        (events[1 + i] <= RTS_EVENT_instructions ? away_ns : 0);
        rts_port_sum_stamp();
    } while (away_ns != core->clock.away_ns);
}

void rts_counters_start(struct rts_core *core)
{
    if (core == rts_cores)
        rts_offered_events = rts_port_offered_events() | 1 << RTS_EVENT_time;
    for (int i = 0; i < RTS_COUNTER_COUNT; i++)
        rts_port_counter_start((unsigned)i, events[1 + i]);
    if (RTS_COUNTER_COUNT > 0)
        rts_counters_resume(core);
}

void rts_counters_note_irq(struct rts_core *core)
{
    for (int i = 0; i < RTS_COUNTER_COUNT; i++)
        counters[rts_core_number(core)][i].owed += rts_counter_costs[i].exception;
}

void rts_counters_skip_next(const struct rts_core *core)
{
    skips_next[rts_core_number(core)] = true;
}

void rts_counters_pause(struct rts_core *core, enum rts_cause cause, uint32_t *fields)
{
    for (unsigned i = 0; i < RTS_MAX_COUNTERS; i++)
        fields[i] = 0;
    read_all(core, fields);
    for (int i = 0; i < RTS_COUNTER_COUNT; i++) {
        struct counter *counter = &counters[rts_core_number(core)][i];
        int32_t owed = counter->owed + rts_counter_costs[i].before[cause];
        fields[i] -= counter->resumed + (uint32_t)(owed >> RTS_COST_FRACTION_BITS);
        counter->owed =
            (owed & ((1 << RTS_COST_FRACTION_BITS) - 1)) + rts_counter_costs[i].after[cause];
        fields[i] *= !skips_next[rts_core_number(core)];
        counter->sums[cause] += fields[i] * (core->irq_nesting == 0);
    }
    skips_next[rts_core_number(core)] = false;
}

void rts_counters_resume(struct rts_core *core)
{
    uint32_t values[RTS_MAX_COUNTERS];
    read_all(core, values);
    for (int i = 0; i < RTS_COUNTER_COUNT; i++)
        counters[rts_core_number(core)][i].resumed = values[i];
}

uint32_t rts_counters_sum(struct rts_core *core, unsigned counter)
{
    uint32_t values[RTS_MAX_COUNTERS] = {0};
    read_all(core, values);
    const struct counter *own = &counters[rts_core_number(core)][counter];
    return values[counter] - own->resumed + own->sums[RTS_CAUSE_ENTRY] +
           own->sums[RTS_CAUSE_RETURN] + own->sums[RTS_CAUSE_OTHER];
}

uint32_t rts_counters_sum_at_returns(const struct rts_core *core, unsigned counter)
{
    return counters[rts_core_number(core)][counter].sums[RTS_CAUSE_RETURN];
}
