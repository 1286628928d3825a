/* QEMU's virt board: what its files share. */
#ifndef BOARD_VIRT_H
#define BOARD_VIRT_H

#include "pl011.h"

#define VIRT_BAUD (BOARD_BAUD ? BOARD_BAUD : 115200)

extern const struct pl011 virt_uart;

/* Sleeps without taking interrupts, if the clock's can wake the core. The kernel's timer is lost.
 */
void virt_doze_until(uint64_t due);

/* From the link_*.c that the build chooses. */
void virt_start_link(void);

#endif
