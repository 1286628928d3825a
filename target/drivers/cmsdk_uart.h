/* The UART of ARM's Cortex-M System Design Kit, without interrupts. It holds one byte each way.
 * The caller keeps other cores out of each direction. */
#ifndef DRIVERS_CMSDK_UART_H
#define DRIVERS_CMSDK_UART_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cmsdk_uart {
    uint32_t data, state, control, interrupts, divisor;
};

void cmsdk_uart_start(volatile struct cmsdk_uart *uart, uint32_t clock_hz, uint32_t baud);

/* Never waits. Returns how many bytes it took, a few at most, so that the call is short. */
size_t cmsdk_uart_send(volatile struct cmsdk_uart *uart, const uint8_t *bytes, size_t length);

/* Waits until it has taken all. */
void cmsdk_uart_write(volatile struct cmsdk_uart *uart, const char *text, size_t length);

/* Never waits. False if nothing has come. */
bool cmsdk_uart_receive(volatile struct cmsdk_uart *uart, uint8_t *byte);

#endif
