/* The scheduler. Its rule: no thread on the ready list outranks the chosen thread of a core that it
 * may run on. A change picks the threads at once, and the cores catch up by interrupt. */
#include <stdatomic.h>

#include "kernel.h"

struct core reef_cores[REEF_CORES];

/* No ticket lock: an emulator with fewer host processors than cores would stall at every ticket. */
static atomic_bool is_locked;
static atomic_uint waiting_cores;
static struct reef_thread_list ready;
/* Cores whose chosen thread changed since the lock was taken. */
static unsigned cores_to_tell;

static unsigned bit_of(const struct core *core)
{
    return 1U << (core - reef_cores);
}

static void acquire(void)
{
    if (!atomic_exchange_explicit(&is_locked, true, memory_order_acquire))
        return;
    atomic_fetch_add_explicit(&waiting_cores, 1, memory_order_relaxed);
    while (atomic_load_explicit(&is_locked, memory_order_relaxed) ||
           atomic_exchange_explicit(&is_locked, true, memory_order_acquire)) {
        /* The holder may have faulted. */
        if (halt_has_begun())
            halt_this_core();
        arch_relax();
    }
    atomic_fetch_sub_explicit(&waiting_cores, 1, memory_order_relaxed);
}

static void release(void)
{
    unsigned others = cores_to_tell & ~bit_of(this_core());
    cores_to_tell = 0;
    atomic_store_explicit(&is_locked, false, memory_order_release);
    if (others)
        board_irq_raise(REEF_IRQ_RESCHEDULE, others);
    /* Under QEMU a core that was told, or that waits, would wait for this one's whole turn. */
    if (others || atomic_load_explicit(&waiting_cores, memory_order_relaxed) > 0)
        arch_relax();
}

/* The allowed core with the least urgent thread, if `thread` outranks that. Its last core wins a
 * tie, for the sake of its cache. */
static struct core *weakest_core(const reef_thread *thread)
{
    struct core *weakest = NULL;
    int lowest = thread->priority;
    for (struct core *core = reef_cores; core < reef_cores + REEF_CORES; core++) {
        int priority = core->chosen->priority;
        if (thread->core_mask & bit_of(core) &&
            (priority < lowest || (priority == lowest && weakest && core == thread->core))) {
            weakest = core;
            lowest = priority;
        }
    }
    return weakest;
}

/* Returns the thread that needs another place now. One that is still running gets its place when
 * its core switches. */
static reef_thread *choose(struct core *core, reef_thread *thread)
{
    reef_thread *displaced = core->chosen;
    core->chosen = thread;
    thread->core = core;
    cores_to_tell |= bit_of(core);
    return displaced == core->current || displaced == &core->idle ? NULL : displaced;
}

/* Gives a runnable thread that is on no core and no list a core, or a place on the ready list. */
static void place(reef_thread *thread, bool has_had_its_turn)
{
    for (; thread; has_had_its_turn = false) {
        struct core *core = weakest_core(thread);
        if (!core) {
            (has_had_its_turn ? list_add_behind_equals : list_add_before_equals)(&ready, thread);
            return;
        }
        thread = choose(core, thread);
    }
}

/* Chooses the best ready thread for the core, if there is one of that priority or more. */
static bool choose_from_ready(struct core *core, int least_priority)
{
    for (reef_thread *thread = ready.first; thread && thread->priority >= least_priority;
         thread = thread->next) {
        if (thread->core_mask & bit_of(core)) {
            list_remove(thread);
            place(choose(core, thread), false);
            return true;
        }
    }
    return false;
}

static void switch_to_chosen(struct core *core, enum rts_switch_reason reason)
{
    reef_thread *previous = core->current;
    reef_thread *next = core->chosen;
    core->current = next;
    /* No other core can run it before its registers are saved: that needs the lock. */
    if (previous->state == THREAD_RUNNABLE && previous != &core->idle)
        place(previous, core->has_had_its_turn);
    core->has_had_its_turn = false;
    if (next == &core->idle)
        rts_hook_idle(reason);
    else
        rts_hook_switch(&next->traced, reason);
    arch_set_current_thread(next);
    arch_context_switch(&previous->context, &next->context);
}

static void catch_up(void)
{
    for (struct core *core = this_core(); core->chosen != core->current; core = this_core())
        switch_to_chosen(core, RTS_PREEMPTED);
}

unsigned sched_lock(void)
{
    unsigned previous_mask = arch_irq_mask();
    acquire();
    return previous_mask;
}

void sched_unlock(unsigned previous_mask)
{
    struct core *core = this_core();
    if (core->chosen != core->current && core->irq_depth == 0) {
        if (arch_irq_was_masked(previous_mask))
            board_irq_raise(REEF_IRQ_RESCHEDULE, bit_of(core));
        else
            catch_up();
    }
    release();
    arch_irq_restore(previous_mask);
}

RTS_NO_PROBE void reef_leave_irq(void)
{
    /* Read without the lock: a core that changes it afterwards also interrupts this one. */
    struct core *core = this_core();
    if (__atomic_load_n(&core->chosen, __ATOMIC_RELAXED) == core->current)
        return;
    acquire();
    if (core->chosen != core->current)
        switch_to_chosen(core, RTS_INTERRUPTED);
    catch_up();
    release();
}

void sched_finish_first_switch(void)
{
    catch_up();
    release();
    arch_irq_enable();
}

void sched_start_core(void)
{
    struct core *core = this_core();
    core->current = core->chosen = &core->idle;
    core->idle = (reef_thread){.name = "idle", .core = core};
    arch_set_current_thread(&core->idle);
}

void sched_wake(reef_thread *thread, enum rts_wake_cause cause)
{
    rts_hook_wake(&thread->traced, cause);
    thread->state = THREAD_RUNNABLE;
    place(thread, true);
}

void sched_leave_core(enum rts_switch_reason reason)
{
    struct core *core = this_core();
    if (core->chosen == core->current && !choose_from_ready(core, REEF_MIN_PRIORITY))
        core->chosen = &core->idle;
    switch_to_chosen(core, reason);
}

void sched_set_priority(reef_thread *thread, int priority)
{
    rts_hook_thread_priority(&thread->traced, (unsigned)thread->base_priority, (unsigned)priority);
    thread->priority = priority;
    struct reef_thread_list *list = thread->list;
    if (list) {
        list_remove(thread);
        if (list == &ready)
            place(thread, false);
        else
            list_add_behind_equals(list, thread);
    } else if (thread->core->chosen == thread) {
        choose_from_ready(thread->core, priority + 1);
    }
}

void sched_end_turn(void)
{
    struct core *core = this_core();
    if (core->chosen == core->current && choose_from_ready(core, core->current->priority))
        core->has_had_its_turn = true;
}

void reef_yield(void)
{
    REQUIRE(!irq_is_active(), "reef_yield in an interrupt handler");
    unsigned previous_mask = sched_lock();
    sched_end_turn();
    struct core *core = this_core();
    bool has_successor = core->chosen != core->current;
    if (has_successor)
        switch_to_chosen(core, RTS_YIELDED);
    sched_unlock(previous_mask);
    /* The caller is probably waiting for another core. */
    if (!has_successor)
        arch_relax();
}

void reef_set_core_mask(unsigned core_mask)
{
    REQUIRE(!irq_is_active(), "reef_set_core_mask in an interrupt handler");
    REQUIRE(core_mask == 0 || core_mask & ALL_CORES, "core mask %u names no core", core_mask);
    unsigned previous_mask = sched_lock();
    reef_thread *self = this_thread();
    self->core_mask = core_mask ? core_mask : ALL_CORES;
    rts_hook_thread_cores(&self->traced, core_mask);
    if (!(self->core_mask & bit_of(this_core())))
        sched_leave_core(RTS_YIELDED);
    sched_unlock(previous_mask);
}

unsigned reef_core(void)
{
    return arch_core_number();
}

unsigned reef_core_count(void)
{
    return REEF_CORES;
}
