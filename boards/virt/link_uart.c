/* The trace and the console share the UART. */
#include "machine.h"
#include "rts_port.h"
#include "rtscope.h"
#include "virt.h"

void virt_start_link(void)
{
}

size_t rts_port_send(const uint8_t *bytes, size_t length)
{
    return pl011_send(&virt_uart, bytes, length);
}

void board_console_write(const char *text, size_t length)
{
    rts_write_text(text, length);
}
