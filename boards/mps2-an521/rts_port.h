/* The agent's port to the AN521 board under reef. */
#ifndef RTS_PORT_H
#define RTS_PORT_H

#include "an521.h"
#include "machine.h"

#define RTS_PORT_CLOCK_HZ BOARD_CLOCK_HZ
#define RTS_PORT_CLOCK_REGISTER AN521_COUNTER_ADDRESS
#define RTS_PORT_CORE_NUMBER() arch_core_number()
#define RTS_PORT_CEILING ARCH_AGENT_CEILING
#define RTS_PORT_DRAIN_IRQ (AN521_FIRST_SPARE_IRQ + REEF_IRQ_AGENT)
/* reef runs no probe before. */
#define RTS_PORT_IS_RAM_READY() true

#define RTS_PORT_BAUD AN521_BAUD
#define RTS_PORT_SEND(bytes, length) an521_send(bytes, length)
#define RTS_PORT_RECEIVE(byte) cmsdk_uart_receive(AN521_UART, byte)
#if !RTS_PORT_LINK_IS_RTT
#define RTS_PORT_AWAIT_LINK(is_last_flush) an521_await_link(is_last_flush)
#endif

#define RTS_PORT_SAMPLER_IRQ() (CM_SYSTICK - CM_FIRST_IRQ)
#define RTS_PORT_SET_SAMPLER(ticks) an521_set_systick(ticks)

#define RTS_PORT_IS_EMULATED 1

#endif
