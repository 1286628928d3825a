/* The trace and the console share the UART. */
#include "an521.h"
#include "machine.h"
#include "pace.h"
#include "rtscope.h"

static struct pace pace;

void an521_start_link(void)
{
    pace_start(&pace, BOARD_BAUD);
}

size_t an521_send(const uint8_t *bytes, size_t length)
{
    return pace_spend(&pace, cmsdk_uart_send(AN521_UART, bytes, pace_allow(&pace, length)));
}

void an521_await_link(bool is_last_flush)
{
    if (is_last_flush)
        an521_doze_until(pace_ready_at(&pace));
    pace_wait(&pace);
}

void board_console_write(const char *text, size_t length)
{
    rts_write_text(text, length);
}
