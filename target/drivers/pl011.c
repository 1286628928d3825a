#include "pl011.h"

#include "cpu.h"

/* Word offsets. */
enum {
    DATA = 0x00 / 4,
    FLAGS = 0x18 / 4,
    INTEGER_DIVISOR = 0x24 / 4,
    FRACTIONAL_DIVISOR = 0x28 / 4,
    LINE_CONTROL = 0x2c / 4,
    CONTROL = 0x30 / 4,
};

enum {
    FLAG_BUSY = 1 << 3,
    FLAG_RECEIVE_EMPTY = 1 << 4,
    FLAG_TRANSMIT_FULL = 1 << 5,
    FLAG_TRANSMIT_EMPTY = 1 << 7,
    LINE_FIFOS = 1 << 4,
    LINE_EIGHT_BITS = 3 << 5,
    CONTROL_SENDS = 1 << 0 | 1 << 8,
    CONTROL_RECEIVES = 1 << 0 | 1 << 9,
    /* Half of the smallest FIFO. */
    BURST_BYTES = 8,
};

void pl011_start(const struct pl011 *uart, uint32_t baud)
{
    uint32_t sixty_fourths = (4 * uart->clock_hz + baud / 2) / baud;
    /* A loader's last words may be on their way. One that is off would stay busy. */
    if ((uart->registers[CONTROL] & CONTROL_SENDS) == CONTROL_SENDS)
        pl011_finish(uart);
    uart->registers[CONTROL] = 0;
    uart->registers[INTEGER_DIVISOR] = sixty_fourths / 64;
    uart->registers[FRACTIONAL_DIVISOR] = sixty_fourths % 64;
    /* This write also latches the divisor. */
    uart->registers[LINE_CONTROL] = LINE_FIFOS | LINE_EIGHT_BITS;
    uart->registers[CONTROL] = CONTROL_SENDS | CONTROL_RECEIVES;
}

size_t pl011_send(const struct pl011 *uart, const uint8_t *bytes, size_t length)
{
    volatile uint32_t *registers = uart->registers;
    uint32_t flags = registers[FLAGS];
    size_t room = flags & FLAG_TRANSMIT_EMPTY ? BURST_BYTES : !(flags & FLAG_TRANSMIT_FULL);
    size_t count = length < room ? length : room;
    for (size_t i = 0; i < count; i++)
        registers[DATA] = bytes[i];
    return count;
}

void pl011_write(const struct pl011 *uart, const char *text, size_t length)
{
    for (size_t sent = 0; sent < length;)
        sent += pl011_send(uart, (const uint8_t *)text + sent, length - sent);
}

bool pl011_receive(const struct pl011 *uart, uint8_t *byte)
{
    if (uart->registers[FLAGS] & FLAG_RECEIVE_EMPTY)
        return false;
    *byte = (uint8_t)uart->registers[DATA];
    return true;
}

void pl011_finish(const struct pl011 *uart)
{
    while (uart->registers[FLAGS] & FLAG_BUSY)
        arch_relax();
}
