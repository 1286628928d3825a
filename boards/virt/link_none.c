/* With the agent off there is only the console. */
#include "machine.h"
#include "virt.h"

void virt_start_link(void)
{
}

void board_console_write(const char *text, size_t length)
{
    pl011_write(&virt_uart, text, length);
}
