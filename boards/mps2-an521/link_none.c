/* With the agent off there is only the console. */
#include "an521.h"
#include "machine.h"

void an521_start_link(void)
{
}

void board_console_write(const char *text, size_t length)
{
    cmsdk_uart_write(AN521_UART, text, length);
}
