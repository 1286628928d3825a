/* The MPS2+ board with the AN521 image: what its files share. */
#ifndef BOARD_AN521_H
#define BOARD_AN521_H

#include "cmsdk_uart.h"

#define AN521_UART ((volatile struct cmsdk_uart *)0x50200000)
#define AN521_BAUD (BOARD_BAUD ? BOARD_BAUD : 115200)
#define AN521_COUNTER_ADDRESS 0x50302018U

enum {
    /* The interrupts that a core raises for itself borrow the lines of unused pins. */
    AN521_FIRST_SPARE_IRQ = 72,
};

/* As RTS_PORT_SET_SAMPLER. SysTick counts at the clock's rate. */
void an521_set_systick(uint32_t ticks);

/* Sleeps until then or until an interrupt is pending, and takes none. The kernel's timer is lost.
 */
void an521_doze_until(uint64_t due);

/* From the link_*.c that the build chooses. */
void an521_start_link(void);
size_t an521_send(const uint8_t *bytes, size_t length);
void an521_await_link(bool is_last_flush);

#endif
