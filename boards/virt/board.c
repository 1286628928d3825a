/* QEMU's virt board: addresses and wiring. */
#include "gic.h"
#include "machine.h"
#include "rts_port.h"
#include "rtscope.h"
#include "virt.h"

enum {
    PMU_IRQ = 23,
    VIRTUAL_TIMER_IRQ = 27,
    PHYSICAL_TIMER_IRQ = 30,
};

const struct pl011 virt_uart = {(volatile uint32_t *)0x09000000, 24000000};
static const struct gic gic = {(volatile uint32_t *)0x08000000, (volatile uint32_t *)0x08010000};

void board_start(void)
{
    pl011_start(&virt_uart, VIRT_BAUD);
    if (RTS_ENABLED)
        virt_start_link();
}

/* link_uart.c replaces these three. Any other link is fast, and leaves the UART to the console. */
__attribute__((weak)) void board_console_write(const char *text, size_t length)
{
    pl011_write(&virt_uart, text, length);
}

__attribute__((weak)) uint32_t rts_port_link_bytes_per_second(void)
{
    return UINT32_MAX;
}

__attribute__((weak)) void rts_port_await_link(bool is_last_flush)
{
    (void)is_last_flush;
    arch_relax();
}

static uint8_t priority_of(unsigned irq)
{
    return (uint8_t)((REEF_IRQS - irq) << 4);
}

void virt_doze_until(uint64_t due)
{
    if (due > arch_clock() && gic_signal_only_above(&gic, priority_of(REEF_IRQ_CLOCK - 1))) {
        arch_timer_set(due);
        arch_timer_enable();
        arch_wait_for_interrupt();
    }
}

/* The kernel's other interrupts are the software interrupts of the same number. */
void board_start_core(void)
{
    for (unsigned irq = 0; irq < REEF_IRQS; irq++)
        gic_enable(&gic, irq == REEF_IRQ_CLOCK ? VIRTUAL_TIMER_IRQ : irq, priority_of(irq));
    gic_enable(&gic, PMU_IRQ, GIC_FAST);
    gic_enable(&gic, PHYSICAL_TIMER_IRQ, GIC_FAST);
    gic_start_core(&gic);
}

RTS_NO_PROBE enum reef_irq board_irq_acknowledge(uint32_t *token)
{
    *token = gic_acknowledge(&gic);
    unsigned number = *token & GIC_NUMBER_MASK;
    if (number < REEF_IRQS || number == VIRTUAL_TIMER_IRQ)
        return number == VIRTUAL_TIMER_IRQ ? REEF_IRQ_CLOCK : (enum reef_irq)number;
    /* A sample that fell due at this very moment. */
    if (number < GIC_FIRST_SPURIOUS)
        gic_finish(&gic, *token);
    return REEF_IRQS;
}

RTS_NO_PROBE void board_irq_finish(uint32_t token)
{
    gic_finish(&gic, token);
}

void board_irq_raise(enum reef_irq irq, unsigned core_mask)
{
    gic_raise(&gic, irq, core_mask);
}

void board_power_off(void)
{
    pl011_finish(&virt_uart);
    arch_power_off();
}
