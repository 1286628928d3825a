#include "gic.h"

#include "cpu.h"
#include "rtscope.h"

/* Word offsets. */
enum {
    GICD_CTLR = 0x000 / 4,
    GICD_IGROUPR = 0x080 / 4,
    GICD_ISENABLER = 0x100 / 4,
    GICD_IPRIORITYR = 0x400 / 4,
    GICD_SGIR = 0xf00 / 4,
    GICC_CTLR = 0x00 / 4,
    GICC_PMR = 0x04 / 4,
    GICC_BPR = 0x08 / 4,
    GICC_IAR = 0x0c / 4,
    GICC_EOIR = 0x10 / 4,
    GICC_RPR = 0x14 / 4,
};

/* Group 0 is signalled as FIQ. Group 1 is acknowledged, and nests, as if there were no groups. */
enum {
    BOTH_GROUPS = 3,
    GROUP_0_IS_FAST = 1 << 2 | 1 << 3 | 1 << 4,
};

void gic_start_core(const struct gic *gic)
{
    gic->distributor[GICD_CTLR] = BOTH_GROUPS;
    gic->cpu_interface[GICC_PMR] = 0xff;
    /* As many priority bits as there are decide on nesting. */
    gic->cpu_interface[GICC_BPR] = 0;
    gic->cpu_interface[GICC_CTLR] = BOTH_GROUPS | GROUP_0_IS_FAST;
}

void gic_enable(const struct gic *gic, unsigned number, uint8_t priority)
{
    ((volatile uint8_t *)&gic->distributor[GICD_IPRIORITYR])[number] = priority;
    if (priority != GIC_FAST)
        gic->distributor[GICD_IGROUPR + number / 32] |= 1U << number % 32;
    gic->distributor[GICD_ISENABLER + number / 32] = 1U << number % 32;
}

bool gic_signal_only_above(const struct gic *gic, uint8_t priority)
{
    gic->cpu_interface[GICC_PMR] = priority;
    return gic->cpu_interface[GICC_RPR] >= priority;
}

void gic_raise(const struct gic *gic, unsigned number, unsigned core_mask)
{
    /* The handler must see what was written for it. */
    arch_complete_accesses();
    gic->distributor[GICD_SGIR] = core_mask << 16 | number;
}

RTS_NO_PROBE uint32_t gic_acknowledge(const struct gic *gic)
{
    uint32_t token = gic->cpu_interface[GICC_IAR];
    arch_complete_accesses();
    return token;
}

RTS_NO_PROBE void gic_finish(const struct gic *gic, uint32_t token)
{
    gic->cpu_interface[GICC_EOIR] = token;
}
