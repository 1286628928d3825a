/* A PL011 UART, without interrupts. The caller keeps other cores out of each direction. */
#ifndef DRIVERS_PL011_H
#define DRIVERS_PL011_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct pl011 {
    volatile uint32_t *registers;
    uint32_t clock_hz;
};

/* Eight data bits, no parity, one stop bit. */
void pl011_start(const struct pl011 *uart, uint32_t baud);

/* Never waits. Returns how many bytes the FIFO took, a few at most, so that the call is short. */
size_t pl011_send(const struct pl011 *uart, const uint8_t *bytes, size_t length);

void pl011_write(const struct pl011 *uart, const char *text, size_t length);

/* Never waits. False if nothing has come. */
bool pl011_receive(const struct pl011 *uart, uint8_t *byte);

/* Waits until the last bit has left. */
void pl011_finish(const struct pl011 *uart);

#endif
