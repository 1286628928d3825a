/* A debug probe polls the trace from RAM, and the console has the UART. */
#include "machine.h"
#include "rts_port.h"
#include "target/agent/rtt.h"
#include "virt.h"

void virt_start_link(void)
{
    rts_rtt_start();
}

size_t rts_port_send(const uint8_t *bytes, size_t length)
{
    return rts_rtt_send(bytes, length);
}

bool rts_port_receive(uint8_t *byte)
{
    return rts_rtt_receive(byte);
}

uint32_t rts_port_link_bytes_per_second(void)
{
    return UINT32_MAX;
}

void rts_port_await_link(bool is_last_flush)
{
    (void)is_last_flush;
    arch_relax();
}

void board_console_write(const char *text, size_t length)
{
    pl011_write(&virt_uart, text, length);
}
