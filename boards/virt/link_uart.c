/* The trace and the console share the UART. */
#include "machine.h"
#include "pace.h"
#include "rts_port.h"
#include "rtscope.h"
#include "virt.h"

static struct pace pace;

void virt_start_link(void)
{
    pace_start(&pace, BOARD_BAUD);
}

size_t rts_port_send(const uint8_t *bytes, size_t length)
{
    return pace_spend(&pace, pl011_send(&virt_uart, bytes, pace_allow(&pace, length)));
}

bool rts_port_receive(uint8_t *byte)
{
    return pl011_receive(&virt_uart, byte);
}

uint32_t rts_port_link_bytes_per_second(void)
{
    return VIRT_BAUD / 10;
}

void rts_port_await_link(bool is_last_flush)
{
    if (is_last_flush)
        virt_doze_until(pace_ready_at(&pace));
    pace_wait(&pace);
}

void board_console_write(const char *text, size_t length)
{
    rts_write_text(text, length);
}
