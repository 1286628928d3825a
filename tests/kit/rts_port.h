/* The port for board.h, with a switch for each fault that selftest should find. */
#ifndef RTS_PORT_H
#define RTS_PORT_H

#include "board.h"

#ifndef RTS_PORT_CLOCK_HZ
#define RTS_PORT_CLOCK_HZ BOARD_HZ
#endif
#ifndef RTS_PORT_DRAIN_IRQ
#define RTS_PORT_DRAIN_IRQ SPARE_IRQ
#endif
#define RTS_PORT_BAUD 115200
#define RTS_PORT_IS_EMULATED 1
#define RTS_PORT_SAMPLER_IRQ() SAMPLER_IRQ
#define RTS_PORT_SET_SAMPLER(ticks) board_set_timer(SAMPLER_IRQ, ticks)

#ifdef AN521
#define RTS_PORT_CORE_NUMBER() REGISTER(0x5001f000)
#endif

#if defined SKEW
#define RTS_PORT_READ_CLOCK() (board_count() + RTS_PORT_CORE_NUMBER() * (SKEW))
#elif defined MICROBIT
#define RTS_PORT_READ_CLOCK() board_count()
#elif defined OWN_CLOCK
uint32_t own_count(void);
#define RTS_PORT_READ_CLOCK() own_count()
#elif !RTS_PORT_CLOCK_IS_DWT
#define RTS_PORT_CLOCK_REGISTER BOARD_COUNTER
#endif

#if defined DROPS_BYTES
static unsigned offered;
#define RTS_PORT_SEND(bytes, length) (++offered % 1500 == 0 ? 1 : board_send(bytes))
#elif defined IS_SILENT
#define RTS_PORT_SEND(bytes, length) (length)
#elif defined IS_SLOW
static uint32_t sent_at;
#define RTS_PORT_SEND(bytes, length) \
    (board_count() - sent_at < BOARD_HZ / 20000 ? 0 : (sent_at = board_count(), board_send(bytes)))
#else
#define RTS_PORT_SEND(bytes, length) board_send(bytes)
#endif

#ifdef SHARES_RTT
extern uint32_t own_rtt_block[];
#define RTS_PORT_RTT_BLOCK own_rtt_block
#define RTS_PORT_RTT_CHANNEL 1
#endif
/* This is the RAM that QEMU can share with a poller. */
#define RTS_RTT_PLACE __attribute__((section(".shared")))

#endif
