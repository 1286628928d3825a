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
    /* One for each core. */
    TIMER_IRQ = 3,
    RESCHEDULE_IRQ = 6,
    HALT_IRQ = 7,
    IRQS = AN521_FIRST_SPARE_IRQ + REEF_IRQS,
    TIMER_RUNS_AND_INTERRUPTS = 1 << 0 | 1 << 3,
    SYSTICK_TICKS = 1 << 24,
    UNPEND_SYSTICK = 1 << 25,
    /* The counter wraps this soon after the boot, so that no fault in that can hide. */
    TICKS_BEFORE_WRAP = BOARD_CLOCK_HZ / 50,
};

typedef void handler(void);
handler arch_reset, arch_fault_entry, arch_supervisor_entry, arch_irq_entry, rts_sampler_entry;

#pragma GCC diagnostic ignored "-Woverride-init"
__attribute__((used, section(".vectors"))) static handler *const vectors[CM_FIRST_IRQ + IRQS] = {
    [1] = arch_reset,
    [2 ... CM_SYSTICK] = arch_fault_entry,
    [CM_SVCALL] = arch_supervisor_entry,
#if RTS_ENABLED
    [CM_SYSTICK] = rts_sampler_entry,
#endif
    [CM_FIRST_IRQ... CM_FIRST_IRQ + IRQS - 1] = arch_irq_entry,
};

void board_start(void)
{
    CM_REGISTER(AN521_COUNTER_ADDRESS) = -(uint32_t)TICKS_BEFORE_WRAP;
    rts_wide_clock_set(0, 0);
    cmsdk_uart_start(AN521_UART, BOARD_CLOCK_HZ, AN521_BAUD);
    if (RTS_ENABLED)
        an521_start_link();
}

/* link_uart.c replaces it. */
__attribute__((weak)) void board_console_write(const char *text, size_t length)
{
    cmsdk_uart_write(AN521_UART, text, length);
}

static uint32_t line_of(enum reef_irq irq)
{
    return irq == REEF_IRQ_CLOCK        ? TIMER_IRQ + (int)arch_core_number()
           : irq == REEF_IRQ_RESCHEDULE ? RESCHEDULE_IRQ
           : irq == REEF_IRQ_HALT       ? HALT_IRQ
                                        : AN521_FIRST_SPARE_IRQ + (int)irq;
}

/* There is one level too few, so a halt waits for the clock's handler. */
static uint32_t priority_of(enum reef_irq irq)
{
    uint32_t level = irq < REEF_IRQ_CLOCK ? REEF_IRQ_CLOCK - irq : 0;
    return ARCH_KERNEL_CEILING + level * ARCH_PRIORITY_STEP;
}

void board_start_core(void)
{
    for (enum reef_irq irq = 0; irq < REEF_IRQS; irq++)
        cm_enable_irq(line_of(irq), priority_of(irq));
}

/* Not SysTick: it repeats, and QEMU 7.2 then wakes a sleeping board a whole period late. */
void arch_timer_set(uint64_t due)
{
    volatile struct timer *timer = TIMER(arch_core_number());
    uint32_t line = line_of(REEF_IRQ_CLOCK);
    timer->control = 0;
    timer->interrupt = 1;
    CM_NVIC_ICPR(line) = CM_NVIC_BIT(line);
    uint64_t now = arch_clock();
    if (due <= now) {
        cm_raise_irq(line);
        return;
    }
    timer->value = due - now < INT32_MAX ? (uint32_t)(due - now) : INT32_MAX;
    timer->control = TIMER_RUNS_AND_INTERRUPTS;
}

void an521_doze_until(uint64_t due)
{
    uint32_t exception = cm_exception_number();
    uint32_t clock = CM_FIRST_IRQ + line_of(REEF_IRQ_CLOCK);
    if (due <= arch_clock() || (exception != 0 && (exception < CM_FIRST_IRQ || exception == clock)))
        return;
    /* Only it is more urgent than the mask, and it may wake the core but not run. */
    __asm__ volatile("cpsid i" : : : "memory");
    cm_set_priority(clock, 0);
    arch_timer_set(due);
    arch_wait_for_interrupt();
    cm_set_priority(clock, priority_of(REEF_IRQ_CLOCK));
    __asm__ volatile("dsb\n\tisb\n\tcpsie i" : : : "memory");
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
        /* Or it could erase a ring that comes after the handler has looked. */
        arch_complete_accesses();
        return irq == HALT_IRQ ? REEF_IRQ_HALT : REEF_IRQ_RESCHEDULE;
    }
    if (irq >= AN521_FIRST_SPARE_IRQ)
        return (enum reef_irq)(irq - AN521_FIRST_SPARE_IRQ);
    TIMER(arch_core_number())->interrupt = 1;
    return REEF_IRQ_CLOCK;
}

RTS_NO_PROBE void board_irq_finish(uint32_t token)
{
    (void)token;
}

void board_irq_raise(enum reef_irq irq, unsigned core_mask)
{
    uint32_t line = line_of(irq);
    arch_complete_accesses();
    if (line >= AN521_FIRST_SPARE_IRQ)
        cm_raise_irq(line);
    for (unsigned core = 0; line < AN521_FIRST_SPARE_IRQ && core < REEF_CORES; core++)
        if (core_mask >> core & 1)
            DOORBELL(line - RESCHEDULE_IRQ, core)->set = 1;
}

void an521_set_systick(uint32_t ticks)
{
    CM_SYST_CSR = CM_SYSTICK_RUNS & ~CM_SYSTICK_IS_ON;
    CM_ICSR = UNPEND_SYSTICK;
    if (ticks == 0)
        return;
    CM_SYST_RVR = ticks < SYSTICK_TICKS ? ticks : SYSTICK_TICKS - 1;
    CM_SYST_CVR = 0;
    CM_SYST_CSR = CM_SYSTICK_RUNS;
}

void board_power_off(void)
{
    arch_power_off();
}
