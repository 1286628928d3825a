#include "cmsdk_uart.h"

enum {
    IS_SENDING = 1 << 0,
    HAS_RECEIVED = 1 << 1,
    SEND_AND_RECEIVE = 3,
    MOST_AT_ONCE = 4,
};

void cmsdk_uart_start(volatile struct cmsdk_uart *uart, uint32_t clock_hz, uint32_t baud)
{
    uart->divisor = (clock_hz + baud / 2) / baud;
    uart->control = SEND_AND_RECEIVE;
}

size_t cmsdk_uart_send(volatile struct cmsdk_uart *uart, const uint8_t *bytes, size_t length)
{
    size_t sent = 0;
    while (sent < length && sent < MOST_AT_ONCE && !(uart->state & IS_SENDING))
        uart->data = bytes[sent++];
    return sent;
}

void cmsdk_uart_write(volatile struct cmsdk_uart *uart, const char *text, size_t length)
{
    for (size_t sent = 0; sent < length;)
        sent += cmsdk_uart_send(uart, (const uint8_t *)text + sent, length - sent);
}

bool cmsdk_uart_receive(volatile struct cmsdk_uart *uart, uint8_t *byte)
{
    if (!(uart->state & HAS_RECEIVED))
        return false;
    *byte = (uint8_t)uart->data;
    return true;
}
