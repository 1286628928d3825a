/* A debug probe polls the trace from RAM, and the console has the UART. */
#include "an521.h"
#include "machine.h"
#include "rtscope.h"

void an521_start_link(void)
{
    rts_rtt_start();
}

void board_console_write(const char *text, size_t length)
{
    cmsdk_uart_write(AN521_UART, text, length);
}
