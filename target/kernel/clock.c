/* Time in nanoseconds, each core's alarms, and the tick. */
#include "kernel.h"

#define NS_PER_SECOND 1000000000U
#define TICKS_PER_SECOND 1000U

/* Factors with 32 bits of fraction, so that reading the time needs no division. */
static uint64_t ns_per_tick, ticks_per_ns;

static uint64_t scale(uint64_t value, uint64_t factor)
{
    uint64_t fraction = (uint32_t)factor;
    return value * (factor >> 32) + (value >> 32) * fraction + ((uint32_t)value * fraction >> 32);
}

void clock_start(void)
{
    ns_per_tick = ((uint64_t)NS_PER_SECOND << 32) / arch_clock_hz();
    ticks_per_ns = ((uint64_t)arch_clock_hz() << 32) / NS_PER_SECOND;
}

uint64_t reef_now_ns(void)
{
    return scale(arch_clock(), ns_per_tick);
}

/* Rounds up, so that nothing wakes early. */
uint64_t clock_ticks_from_ns(uint64_t ns)
{
    if (ns > INT64_MAX)
        return REEF_FOREVER;
    uint64_t ticks = scale(ns, ticks_per_ns);
    for (uint64_t reached; (reached = scale(ticks, ns_per_tick)) < ns;)
        ticks += scale(ns - reached, ticks_per_ns) + 1;
    return ticks;
}

static void insert(struct core *core, struct alarm *alarm, uint64_t due)
{
    struct alarm **link = &core->alarms;
    while (*link && (*link)->due <= due)
        link = &(*link)->next;
    alarm->due = due;
    alarm->link = link;
    alarm->next = *link;
    if (alarm->next)
        alarm->next->link = &alarm->next;
    *link = alarm;
}

static void arm(struct core *core, uint64_t due)
{
    core->armed_for = due;
    arch_timer_set(due);
}

void alarm_set(struct alarm *alarm, uint64_t due)
{
    struct core *core = this_core();
    insert(core, alarm, due);
    if (due < core->armed_for)
        arm(core, due);
}

/* For an alarm that is ringing: keeps its phase, and skips the periods that have passed. */
void alarm_repeat(struct alarm *alarm, uint64_t period_ticks)
{
    uint64_t now = arch_clock();
    uint64_t due = alarm->due + period_ticks;
    if (due <= now)
        due += ((now - due) / period_ticks + 1) * period_ticks;
    insert(this_core(), alarm, due);
}

/* The timer may be another core's, so it stays as it is and finds nothing due. */
void alarm_cancel(struct alarm *alarm)
{
    if (!alarm->link)
        return;
    *alarm->link = alarm->next;
    if (alarm->next)
        alarm->next->link = alarm->link;
    alarm->link = NULL;
}

static uint32_t tick_period(void)
{
    return arch_clock_hz() / TICKS_PER_SECOND;
}

/* Under QEMU, arming the earliest timer ends the core's turn, and a busy core then runs until
 * exactly that time. This one would come back to the next interrupt, for ever. So if arming took a
 * microsecond or more, and the time has passed, the core first gets as long to work. */
static void arm_with_time_to_work(struct core *core, uint64_t due)
{
    uint64_t start = arch_clock();
    arm(core, due);
    for (uint64_t now;
         (now = arch_clock()) >= core->armed_for && now - start > tick_period() / 1000 + 1;)
        arm(core, now + (now - start < tick_period() ? now - start : tick_period()));
}

void clock_handle_irq(void)
{
    unsigned previous_mask = sched_lock();
    struct core *core = this_core();
    uint64_t now = arch_clock();
    if (core->alarms->due <= now)
        rts_hook_irq_due(core->alarms->due);
    /* The list is never empty: the tick sets itself again. */
    for (struct alarm *alarm = core->alarms; alarm->due <= now; alarm = core->alarms) {
        alarm_cancel(alarm);
        alarm->ring(alarm);
    }
    uint64_t next_due = core->alarms->due;
    sched_unlock(previous_mask);
    /* Only this core's threads set its alarms, so it needs no lock. */
    arm_with_time_to_work(core, next_due);
}

static void tick(struct alarm *alarm)
{
    rts_hook_tick();
    sched_end_turn();
    alarm_repeat(alarm, tick_period());
}

void clock_start_core(void)
{
    /* The cores tick at different moments, so that they do not all want the lock at once. */
    uint32_t phase = tick_period() / REEF_CORES * arch_core_number() + tick_period() / 8;
    struct alarm *alarm = &this_core()->tick;
    this_core()->armed_for = REEF_FOREVER;
    alarm->ring = tick;
    alarm_set(alarm, (arch_clock() / tick_period() + 1) * tick_period() + phase);
    arch_timer_enable();
}
