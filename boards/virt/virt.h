/* QEMU's virt board: what its files share. */
#ifndef BOARD_VIRT_H
#define BOARD_VIRT_H

#include "pl011.h"

extern const struct pl011 virt_uart;

/* From the link_*.c that the build chooses. */
void virt_start_link(void);

#endif
