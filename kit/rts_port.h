/* The rtscope agent's port to your board. This file is yours: rtscope kit never replaces it.
 * Fill in the first three parts. Nothing that they call may be built with -finstrument-functions.
 */
#ifndef RTS_PORT_H
#define RTS_PORT_H

/* 1. The clock: its rate, and one of the next three. All cores must read the same one. */
// #define RTS_PORT_CLOCK_HZ SystemCoreClock
/* The core's cycle counter: for one core, from the M3 up. On many chips it stands during sleep. */
// #define RTS_PORT_CLOCK_IS_DWT 1
/* A timer's count of 32 bits, which runs freely before rts_start. */
// #define RTS_PORT_CLOCK_REGISTER 0x40000024
/* Or any expression that gives such a count. */
// #define RTS_PORT_READ_CLOCK() read_timer()
// #define RTS_PORT_CLOCK_COUNTS_DOWN 1
/* For rts_clock_runs_at. RTS_PORT_CLOCK_HZ must then be a constant. */
// #define RTS_PORT_CLOCK_VARIES 1

/* 2. An interrupt that the firmware does not use, numbered as for NVIC_EnableIRQ. */
// #define RTS_PORT_DRAIN_IRQ 31

/* 3. The link. Either a debug probe, which may share a control block of the firmware's... */
#define RTS_PORT_LINK_IS_RTT 0
// #define RTS_PORT_RTT_BLOCK &_SEGGER_RTT
// #define RTS_PORT_RTT_CHANNEL 1
/* ...or a UART. The first never waits, and gives how many bytes it took; it is called again with
 * the rest. For DMA, start the transfer, and give 0 until it is over and then the whole length. */
// #define RTS_PORT_SEND(bytes, length) uart_send(bytes, length)
// #define RTS_PORT_BAUD 115200
/* For the host's commands: stores a byte and is true, or is false. */
// #define RTS_PORT_RECEIVE(byte) uart_receive(byte)

/* With several cores. The two locks are only for ARMv6-M. */
// #define RTS_PORT_CORE_NUMBER() (*(volatile uint32_t *)0xd0000000)
// #define RTS_PORT_LOCK_CORES() take_spinlock()
// #define RTS_PORT_UNLOCK_CORES() give_spinlock()

/* Masking. The agent masks all interrupts for a moment, unless this gives a value for BASEPRI:
 * priority << (8 - __NVIC_PRIO_BITS). More urgent ones are then neither held up nor recorded. */
// #define RTS_PORT_CEILING 0x40

/* Interrupts are caught through a vector table in RAM, except on ARMv6-M, where not every core can
 * move it. RTS_PORT_IRQS (240) sizes that table, and must exceed every number in use. Leave out an
 * interrupt that only serves the link, or whose handler looks at the interrupted registers. */
// #define RTS_PORT_CATCHES_IRQS 1
// #define RTS_PORT_IRQS 48
// #define RTS_PORT_IS_CAUGHT(irq) ((irq) != 37)

/* For samples: this core's timer, which clears its request and interrupts once after that many
 * ticks of the clock; 0 stops it. */
// #define RTS_PORT_SAMPLER_IRQ() 28
// #define RTS_PORT_SET_SAMPLER(ticks) set_timer(ticks)

/* If the linker script puts the agent's code into RAM. */
// #define RTS_PORT_RUNS_FROM_RAM 1

/* Under QEMU, so that its runs say so and the cores' turns can be taken out. */
// #define RTS_PORT_IS_EMULATED 1

#endif
