/* Interrupt dispatch and masking. Handlers run with more urgent interrupts enabled.
 * What runs on the interrupt stack outside the hooks has no probes. */
#include "kernel.h"

static void clock_handler(void *unused)
{
    (void)unused;
    clock_handle_irq();
}

/* The work is done on the way out, by reef_leave_irq. */
static void reschedule_handler(void *unused)
{
    (void)unused;
}

/* The agent measures the way into and out of an interrupt on this one, so it takes the same way. */
RTS_NO_PROBE static void agent_handler(void *unused)
{
    (void)unused;
    rts_drain();
}

static const struct {
    uint32_t number;
    void (*run)(void *);
} handlers[REEF_IRQS] = {
    [REEF_IRQ_AGENT] = {RTS_DRAIN_IRQ, agent_handler},
    [REEF_IRQ_RESCHEDULE] = {REEF_IRQ_RESCHEDULE, reschedule_handler},
    [REEF_IRQ_CLOCK] = {REEF_IRQ_CLOCK, clock_handler},
};

void irq_start(void)
{
    static struct rts_irq clock, reschedule;
    rts_hook_irq_name(&clock, REEF_IRQ_CLOCK, "reef_clock");
    rts_hook_irq_name(&reschedule, REEF_IRQ_RESCHEDULE, "reef_reschedule");
}

RTS_NO_PROBE __attribute__((noinline)) void irq_run(uint32_t number, const void *interrupted,
                                                    const uint64_t *due, void (*handler)(void *),
                                                    void *arg)
{
    rts_hook_irq_enter(number, interrupted);
    if (due)
        rts_hook_irq_due(*due);
    arch_irq_enable();
    handler(arg);
    arch_irq_mask();
    rts_hook_irq_exit();
}

RTS_NO_PROBE void reef_handle_irq(const void *interrupted)
{
    uint32_t token;
    enum reef_irq irq = board_irq_acknowledge(&token);
    if (irq == REEF_IRQS)
        return;
    struct core *core = this_core();
    core->irq_depth++;
    if (irq == REEF_IRQ_HALT)
        halt_this_core();
    if (handlers[irq].run)
        irq_run(handlers[irq].number, interrupted, NULL, handlers[irq].run, NULL);
    else
        timer_handle_irq((enum reef_urgency)(irq - REEF_IRQ_LOW_TIMERS), interrupted);
    core->irq_depth--;
    board_irq_finish(token);
}

bool irq_is_active(void)
{
    unsigned previous_mask = arch_irq_mask();
    bool is_active = this_core()->irq_depth > 0;
    arch_irq_restore(previous_mask);
    return is_active;
}

unsigned reef_irq_mask(void)
{
    unsigned previous = arch_irq_mask();
    if (!arch_irq_was_masked(previous))
        rts_hook_mask(CALLER);
    return previous;
}

void reef_irq_restore(unsigned previous)
{
    if (arch_irq_was_masked(previous))
        return;
    rts_hook_unmask();
    arch_irq_enable();
}
