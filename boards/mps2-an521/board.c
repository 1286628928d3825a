/* The MPS2+ board with the AN521 image, as QEMU has it: addresses and wiring. */
#include "rts_port.h"
#include "rtscope.h"
#include "wide_clock.h"

#define SECOND_CORES_VECTORS CM_REGISTER(0x50021114U)
#define CORES_WAIT CM_REGISTER(0x50021118U)

/* Of two message handling units, each with an interrupt on both cores. */
struct doorbell {
    uint32_t status, set, clear, unused;
};
#define DOORBELL(unit, core) (&((volatile struct doorbell *)(0x50003000 + 0x1000 * (unit)))[core])

struct timer {
    uint32_t control, value, reload, interrupt;
};
#define TIMER(core) ((volatile struct timer *)(0x50000000 + 0x1000 * (core)))

enum {
    RESCHEDULE_IRQ = 6,
    HALT_IRQ = 7,
    IRQS = AN521_FIRST_SPARE_IRQ + REEF_IRQS,
    TIMER_RUNS_AND_INTERRUPTS = 1 << 0 | 1 << 3,
    /* The counter wraps this soon after the boot, so that no fault in that can hide. */
    TICKS_BEFORE_WRAP = BOARD_CLOCK_HZ / 50,
};

typedef void handler(void);
handler arch_reset, arch_fault_entry, arch_supervisor_entry, arch_irq_entry, rts_sampler_entry;

#pragma GCC diagnostic ignored "-Woverride-init"
__attribute__((used, section(".vectors"))) static handler *const vectors[CM_FIRST_IRQ + IRQS] = {
    [1] = arch_reset,
    [2 ... CM_SYSTICK - 1] = arch_fault_entry,
    [CM_SVCALL] = arch_supervisor_entry,
    [CM_SYSTICK... CM_FIRST_IRQ + IRQS - 1] = arch_irq_entry,
#if RTS_ENABLED
    [CM_FIRST_IRQ + AN521_TIMER_IRQ... CM_FIRST_IRQ + AN521_TIMER_IRQ + 1] = rts_sampler_entry,
#endif
};

void board_start(void)
{
    CM_REGISTER(AN521_COUNTER_ADDRESS) = -(uint32_t)TICKS_BEFORE_WRAP;
    rts_wide_clock_set(0, 0);
    cmsdk_uart_start(AN521_UART, BOARD_CLOCK_HZ, AN521_BAUD);
    an521_start_link();
}

static uint32_t exception_of(enum reef_irq irq)
{
    return irq == REEF_IRQ_CLOCK        ? CM_SYSTICK
           : irq == REEF_IRQ_RESCHEDULE ? CM_FIRST_IRQ + RESCHEDULE_IRQ
           : irq == REEF_IRQ_HALT       ? CM_FIRST_IRQ + HALT_IRQ
                                        : CM_FIRST_IRQ + AN521_FIRST_SPARE_IRQ + irq;
}

void board_start_core(void)
{
    for (enum reef_irq irq = 0; irq < REEF_IRQS; irq++) {
        uint32_t priority = ARCH_KERNEL_CEILING + ((REEF_IRQS - 1U - irq) << 4);
        if (irq == REEF_IRQ_CLOCK)
            cm_set_priority(CM_SYSTICK, priority);
        else
            cm_enable_irq(exception_of(irq) - CM_FIRST_IRQ, priority);
    }
}

bool arch_start_core(unsigned core)
{
    SECOND_CORES_VECTORS = (uintptr_t)vectors;
    arch_complete_accesses();
    CORES_WAIT &= ~(1U << core);
    return true;
}

RTS_NO_PROBE enum reef_irq board_irq_acknowledge(uint32_t *token)
{
    uint32_t irq = *token = cm_exception_number() - CM_FIRST_IRQ;
    if (irq == RESCHEDULE_IRQ || irq == HALT_IRQ) {
        DOORBELL(irq - RESCHEDULE_IRQ, arch_core_number())->clear = 1;
        return irq == HALT_IRQ ? REEF_IRQ_HALT : REEF_IRQ_RESCHEDULE;
    }
    return irq < IRQS ? (enum reef_irq)(irq - AN521_FIRST_SPARE_IRQ) : REEF_IRQ_CLOCK;
}

RTS_NO_PROBE void board_irq_finish(uint32_t token)
{
    (void)token;
}

void board_irq_raise(enum reef_irq irq, unsigned core_mask)
{
    uint32_t line = exception_of(irq) - CM_FIRST_IRQ;
    arch_complete_accesses();
    if (line >= AN521_FIRST_SPARE_IRQ)
        cm_raise_irq(line);
    for (unsigned core = 0; line < AN521_FIRST_SPARE_IRQ && core < REEF_CORES; core++)
        if (core_mask >> core & 1)
            DOORBELL(line - RESCHEDULE_IRQ, core)->set = 1;
}

void an521_set_timer(unsigned core, uint32_t ticks)
{
    TIMER(core)->control = 0;
    TIMER(core)->interrupt = 1;
    CM_NVIC_ICPR(AN521_TIMER_IRQ + core) = CM_NVIC_BIT(AN521_TIMER_IRQ + core);
    TIMER(core)->reload = UINT32_MAX;
    TIMER(core)->value = ticks;
    TIMER(core)->control = TIMER_RUNS_AND_INTERRUPTS;
}

void board_power_off(void)
{
    arch_power_off();
}
