/* The source of samples: a timer of the port's, whose interrupt only the agent masks. */
#include "target/agent/sampler.h"

static uint32_t sample_due[RTS_CORES];

void rts_port_sampler_start(enum rts_event event, uint32_t length)
{
    sample_due[rts_port_core_number()] = (uint32_t)rts_port_clock();
    rts_port_sampler_postpone(event, length);
    int irq = RTS_PORT_SAMPLER_IRQ();
    if (irq < 0)
        cm_set_priority((uint32_t)(CM_FIRST_IRQ + irq), RTS_PORT_CEILING);
    else
        cm_enable_irq((uint32_t)irq, RTS_PORT_CEILING);
}

uint32_t rts_port_sampler_lateness(enum rts_event event)
{
    (void)event;
    return (uint32_t)rts_port_clock() - sample_due[rts_port_core_number()];
}

void rts_port_sampler_postpone(enum rts_event event, uint32_t length)
{
    (void)event;
    uint32_t left = (sample_due[rts_port_core_number()] += length) - (uint32_t)rts_port_clock();
    RTS_PORT_SET_SAMPLER((int32_t)left > 0 ? left : 1);
}

void rts_port_sampler_stop(enum rts_event event)
{
    (void)event;
    RTS_PORT_SET_SAMPLER(0);
}

__attribute__((used)) static void rts_sample_frame(const uint32_t *frame, uint32_t exception_return,
                                                   uint32_t r7, uint32_t r11)
{
    struct rts_place place;
    place.pc = frame[CM_FRAME_PC];
    place.sp = cm_stack_before(frame, exception_return);
    place.registers[0] = r7;
    place.registers[1] = r11;
    place.registers[2] = frame[CM_FRAME_LR];
    rts_port_mask_t unmasked = rts_port_mask();
    rts_sampler_interrupt(&place);
    rts_port_restore(unmasked);
}

__attribute__((naked)) void rts_sampler_entry(void)
{
    __asm__(CM_FIND_FRAME "mov r2, r7\n\t"
                          "mov r3, r11\n\t"
                          "push {r4, lr}\n\t"
                          "bl rts_sample_frame\n\t"
                          "pop {r4, pc}");
}
