/* The agent's port to any Cortex-M core, from the few names that rts_port.h defines. */
#ifndef RTS_ARCH_H
#define RTS_ARCH_H

#include "protocol/records.h"
#include "rts_port.h"

#ifndef RTS_PORT_CLOCK_HZ
#error "rts_port.h: #define RTS_PORT_CLOCK_HZ as the rate of the clock, such as SystemCoreClock"
#endif
#if !RTS_PORT_CLOCK_IS_DWT && !defined RTS_PORT_CLOCK_REGISTER && !defined RTS_PORT_READ_CLOCK
#error \
    "rts_port.h: #define RTS_PORT_CLOCK_IS_DWT 1, or RTS_PORT_CLOCK_REGISTER as the address of a free-running counter of 32 bits"
#endif
#if RTS_PORT_CLOCK_IS_DWT && (RTS_CORES > 1 || __ARM_ARCH_ISA_THUMB == 1)
#error \
    "rts_port.h: DWT's cycle counter serves one core, from the M3 up; #define RTS_PORT_CLOCK_REGISTER as the address of a timer's count"
#endif
#ifndef RTS_PORT_DRAIN_IRQ
#error \
    "rts_port.h: #define RTS_PORT_DRAIN_IRQ as the number of an interrupt that the firmware does not use"
#endif
#if !defined RTS_PORT_SEND && !RTS_PORT_LINK_IS_RTT
#error \
    "rts_port.h: #define RTS_PORT_LINK_IS_RTT 1, or RTS_PORT_SEND(bytes, length) to hand bytes to a UART without waiting and give how many it took"
#endif
#if !defined RTS_PORT_BAUD && !RTS_PORT_LINK_IS_RTT
#error "rts_port.h: #define RTS_PORT_BAUD as the link's rate in bits a second"
#endif
#if !defined RTS_PORT_CORE_NUMBER && RTS_CORES > 1
#error "rts_port.h: #define RTS_PORT_CORE_NUMBER() to give the running core's number, from 0"
#endif
#if !defined RTS_PORT_LOCK_CORES && RTS_CORES > 1 && __ARM_ARCH == 6
#error \
    "rts_port.h: ARMv6-M has no atomics; #define RTS_PORT_LOCK_CORES() and RTS_PORT_UNLOCK_CORES() to take and give a spinlock of the chip's"
#endif
#if RTS_PORT_CEILING && __ARM_ARCH_ISA_THUMB == 1
#error "rts_port.h: this core has no BASEPRI; remove RTS_PORT_CEILING"
#endif
#if RTS_PORT_CEILING % 8 != 0
#error \
    "rts_port.h: #define RTS_PORT_CEILING in the upper bits that the core has, as priority << (8 - __NVIC_PRIO_BITS)"
#endif
#if RTS_WITH_SAMPLES && !(defined RTS_PORT_SAMPLER_IRQ && defined RTS_PORT_SET_SAMPLER)
#error \
    "rts_port.h: samples need a timer; #define RTS_PORT_SAMPLER_IRQ() and RTS_PORT_SET_SAMPLER(ticks)"
#endif

#include "wide_clock.h"

#ifndef RTS_PORT_LINK_IS_RTT
#define RTS_PORT_LINK_IS_RTT 0
#endif
#ifndef RTS_PORT_CEILING
#define RTS_PORT_CEILING 0
#endif
#ifndef RTS_PORT_CORE_NUMBER
#define RTS_PORT_CORE_NUMBER() 0
#endif
#ifndef RTS_PORT_RECEIVE
#define RTS_PORT_RECEIVE(byte) ((void)(byte), false)
#endif
#ifndef RTS_PORT_AWAIT_LINK
#define RTS_PORT_AWAIT_LINK(is_last_flush) ((void)(is_last_flush), rts_port_relax())
#endif
#ifndef RTS_PORT_IS_EMULATED
#define RTS_PORT_IS_EMULATED 0
#endif
/* A probe may fire before the start-up code has filled RAM, so this asks the hardware. */
#ifndef RTS_PORT_IS_RAM_READY
#define RTS_PORT_IS_RAM_READY() (CM_NVIC_ISER(RTS_PORT_DRAIN_IRQ) & CM_NVIC_BIT(RTS_PORT_DRAIN_IRQ))
#endif

#define RTS_PORT_EXIT_FRAME_BYTES 0
#define RTS_PORT_RETURN_CODE 0x4770U
#define RTS_PORT_CODE_BIT 1U
#define RTS_PORT_STUBS_ARE_WRITABLE 0

#define rts_port_core_number() ((unsigned)(RTS_PORT_CORE_NUMBER()))
#define rts_port_clock_hz() ((uint32_t)(RTS_PORT_CLOCK_HZ))
#define rts_port_request_drain() cm_raise_irq(RTS_PORT_DRAIN_IRQ)
#define rts_port_await_link RTS_PORT_AWAIT_LINK
#define rts_port_image_flags(offered_events) (RTS_PORT_IS_EMULATED ? rts_emulators_flags() : 0)
#define rts_port_take_interrupts() __asm__ volatile("dsb\n\tisb" : : : "memory")
#define rts_port_interrupted_at(frame) (((const uint32_t *)(frame))[CM_FRAME_PC])

#if RTS_PORT_LINK_IS_RTT
#define rts_port_send rts_rtt_send
#define rts_port_receive rts_rtt_receive
#define rts_port_link_bytes_per_second() UINT32_MAX
#else
#define rts_port_send(bytes, length) ((size_t)(RTS_PORT_SEND(bytes, length)))
#define rts_port_receive RTS_PORT_RECEIVE
#define rts_port_link_bytes_per_second() ((uint32_t)(RTS_PORT_BAUD) / 10)
#endif

/* These cores have no counters of events. */
#define rts_port_offered_events() 0U
#define rts_port_counter_start(counter, event) ((void)0)
#define rts_port_counter_read(counter) 0U

CM_INLINE void rts_port_relax(void)
{
    __asm__ volatile("yield" : : : "memory");
}

typedef uint32_t rts_port_mask_t;

CM_INLINE rts_port_mask_t rts_port_mask(void)
{
    rts_port_mask_t previous;
#if RTS_PORT_CEILING && defined __ARM_ARCH_7EM__
    /* On early M7 cores one more interrupt could come after the write. */
    uint32_t all;
    __asm__ volatile(
        "mrs %0, basepri\n\tmrs %1, primask\n\tcpsid i\n\tmsr basepri_max, %2\n\tmsr primask, %1"
        : "=&r"(previous), "=&r"(all)
        : "r"(RTS_PORT_CEILING)
        : "memory");
#elif RTS_PORT_CEILING
    __asm__ volatile("mrs %0, basepri\n\tmsr basepri_max, %1"
                     : "=&r"(previous)
                     : "r"(RTS_PORT_CEILING)
                     : "memory");
#else
    __asm__ volatile("mrs %0, primask\n\tcpsid i" : "=r"(previous) : : "memory");
#endif
    return previous;
}

CM_INLINE void rts_port_restore(rts_port_mask_t previous)
{
#if RTS_PORT_CEILING
    __asm__ volatile("msr basepri, %0" : : "r"(previous) : "memory");
#else
    __asm__ volatile("msr primask, %0" : : "r"(previous) : "memory");
#endif
}

#define rts_port_unmask() rts_port_restore(0)

/* Also by the register that the agent leaves alone, or by being in a handler that it does not know
 * of. */
CM_INLINE bool rts_port_was_masked(rts_port_mask_t previous)
{
    uint32_t other = 0;
#if RTS_PORT_CEILING
    __asm__ volatile("mrs %0, primask" : "=r"(other));
#elif __ARM_ARCH_ISA_THUMB == 2
    __asm__ volatile("mrs %0, basepri" : "=r"(other));
#endif
    return previous || other || cm_exception_number();
}

/* In a handler that can interrupt the agent. A fault's may, to end the recording. */
CM_INLINE bool rts_port_is_urgent(void)
{
    uint32_t exception = cm_exception_number();
#if RTS_PORT_CEILING
    return exception != 0 && (exception == CM_NMI || (exception >= CM_SVCALL &&
                                                      cm_priority(exception) < RTS_PORT_CEILING));
#else
    return exception == CM_NMI;
#endif
}

extern const struct rts_core rts_core_off;
extern void *rts_core_states[RTS_CORES];

CM_INLINE void *rts_port_core_state(void)
{
    return __builtin_expect(RTS_PORT_IS_RAM_READY() && !rts_port_is_urgent(), 1)
               ? rts_core_states[rts_port_core_number()]
               : (void *)&rts_core_off;
}

#define rts_port_set_core_state(state) (rts_core_states[rts_port_core_number()] = (state))

uint64_t rts_port_clock(void);
uint32_t rts_emulators_flags(void);

/* The section lists each such read, for the emulator's plugin. */
#ifdef RTS_PORT_CLOCK_REGISTER
#define RTS_LISTED_READING(section)                                                       \
    ({                                                                                    \
        uint32_t reading;                                                                 \
        __asm__ volatile(".Lrts_stamp%=: ldr %0, [%1]\n\t"                                \
                         ".pushsection " section ", \"o\", %%progbits, .Lrts_stamp%=\n\t" \
                         ".word .Lrts_stamp%=\n\t"                                        \
                         ".popsection"                                                    \
                         : "=l"(reading)                                                  \
                         : "l"(RTS_PORT_CLOCK_REGISTER)                                   \
                         : "memory");                                                     \
        reading;                                                                          \
    })
#else
#define RTS_LISTED_READING(section) RTS_PORT_READ_CLOCK()
#endif

#define RTS_LISTED_STAMP(section)                                                       \
    ({                                                                                  \
        const struct rts_anchor *anchor = rts_current_anchor();                         \
        rts_ticks_after(anchor, rts_counts_since(anchor, RTS_LISTED_READING(section))); \
    })
#define rts_port_stamp() RTS_LISTED_STAMP(".rts_stamps")
#define rts_port_sum_stamp() RTS_LISTED_STAMP(".rts_sum_stamps")

/* Fills in the first three members of a struct rts_place. */
#define rts_port_place_here(place)                                                           \
    __asm__ volatile("str r7, [%1, #8]\n\tmov %0, r11\n\tstr %0, [%1, #12]\n\t"              \
                     "mov %0, lr\n\tstr %0, [%1, #16]\n\tmov %0, sp\n\tstr %0, [%1, #4]\n\t" \
                     "mov %0, pc\n\tnop\n\tnop"                                              \
                     : "=&l"((place)->pc)                                                    \
                     : "l"(place)                                                            \
                     : "memory")

/* As for ARMv7-A, in pmu.h; but only time can be sampled on. */
void rts_port_sampler_start(enum rts_event event, uint32_t length);
void rts_port_sampler_postpone(enum rts_event event, uint32_t length);
uint32_t rts_port_sampler_lateness(enum rts_event event);
void rts_port_sampler_stop(enum rts_event event);

/* The handler of RTS_PORT_SAMPLER_IRQ. */
void rts_sampler_entry(void);

#endif
