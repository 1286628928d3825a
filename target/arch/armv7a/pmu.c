#include "rts_port.h"

#define READ(register)                                               \
    ({                                                               \
        uint32_t value;                                              \
        __asm__ volatile("mrc p15, 0, %0, " register : "=r"(value)); \
        value;                                                       \
    })
#define WRITE(register, value) \
    __asm__ volatile("mcr p15, 0, %0, " register "\n\tisb" : : "r"(value) : "memory")

#define PMCR "c9, c12, 0"
#define PMCNTENSET "c9, c12, 1"
#define PMCNTENCLR "c9, c12, 2"
#define PMOVSR "c9, c12, 3"
#define PMSELR "c9, c12, 5"
#define PMXEVTYPER "c9, c13, 1"
#define PMXEVCNTR "c9, c13, 2"
#define PMINTENSET "c9, c14, 1"
#define PMINTENCLR "c9, c14, 2"
#define CNTP_TVAL "c14, c2, 0"
#define CNTP_CTL "c14, c2, 1"
#define DCCIMVAC "c7, c14, 1"
#define ICIALLU "c7, c5, 0"
#define BPIALL "c7, c5, 6"

enum {
    LEAST_EVENTS = 100,
    SAMPLER = 0,
    SAMPLER_BIT = 1 << SAMPLER,
    TIMER_IS_DUE = 1 << 2,
};

static void start_counter(unsigned index, enum rts_event event, uint32_t value)
{
#define ARM_NUMBER(name, arm_number, meaning) arm_number,
    static const uint8_t numbers[] = {RTS_EVENTS(ARM_NUMBER)};
    WRITE(PMSELR, index);
    WRITE(PMXEVTYPER, numbers[event]);
    WRITE(PMXEVCNTR, value);
    WRITE(PMCNTENSET, 1U << index);
    WRITE(PMCR, 1);
}

/* Causes one of every event at least. */
static void provoke(void)
{
    static volatile uint32_t word;
    for (unsigned round = 0; round < 2; round++) {
        word = 0;
        WRITE(DCCIMVAC, &word);
        WRITE(ICIALLU, 0);
        WRITE(BPIALL, 0);
        arch_complete_accesses();
        for (uint32_t left = word + 3; left > 0; left--)
            __asm__ volatile("");
    }
}

/* By trying them: QEMU traps the register that lists them. */
uint32_t rts_port_offered_events(void)
{
    uint32_t offered = 0;
    for (enum rts_event event = RTS_EVENT_cycles; event < RTS_EVENT_KINDS; event++) {
        start_counter(SAMPLER, event, 0);
        provoke();
        offered |= (uint32_t)(READ(PMXEVCNTR) != 0) << event;
        WRITE(PMCNTENCLR, SAMPLER_BIT);
    }
    return offered;
}

void rts_port_counter_start(unsigned counter, enum rts_event event)
{
    start_counter(counter + 1, event, 0);
}

/* QEMU looks for an overflow one event too early, and then not again until an exception. So the
 * timer brings one about; the events that it offers each take a nanosecond. */
static void nudge_after(uint32_t events)
{
    if (RTS_PORT_OVERFLOW_NEEDS_NUDGE) {
        WRITE(CNTP_TVAL, events / (1000000000 / arch_clock_hz()) + 2);
        WRITE(CNTP_CTL, 1);
    }
}

void rts_port_sampler_start(enum rts_event event, uint32_t length)
{
    if (event == RTS_EVENT_time) {
        WRITE(CNTP_TVAL, length);
        WRITE(CNTP_CTL, 1);
    } else {
        start_counter(SAMPLER, event, -length);
        WRITE(PMINTENSET, SAMPLER_BIT);
        nudge_after(length);
    }
}

uint32_t rts_port_sampler_lateness(enum rts_event event)
{
    if (event == RTS_EVENT_time)
        return READ(CNTP_CTL) & TIMER_IS_DUE ? -READ(CNTP_TVAL) & INT32_MAX : UINT32_MAX;
    WRITE(PMSELR, SAMPLER);
    return READ(PMXEVCNTR);
}

void rts_port_sampler_postpone(enum rts_event event, uint32_t length)
{
    if (event == RTS_EVENT_time) {
        uint64_t due;
        __asm__ volatile("mrrc p15, 2, %Q0, %R0, c14" : "=r"(due));
        __asm__ volatile("mcrr p15, 2, %Q0, %R0, c14\n\tisb" : : "r"(due + length) : "memory");
        return;
    }
    /* A counter that is set past its overflow would not interrupt until it has gone round. */
    int32_t count = (int32_t)(rts_port_sampler_lateness(event) - length);
    uint32_t left = count < 0 ? (uint32_t)-count : length + LEAST_EVENTS;
    WRITE(PMOVSR, SAMPLER_BIT);
    WRITE(PMXEVCNTR, -left);
    nudge_after(left);
}

void rts_port_sampler_stop(enum rts_event event)
{
    WRITE(CNTP_CTL, 0);
    if (event != RTS_EVENT_time) {
        WRITE(PMINTENCLR, SAMPLER_BIT);
        WRITE(PMCNTENCLR, SAMPLER_BIT);
        WRITE(PMOVSR, SAMPLER_BIT);
    }
}
