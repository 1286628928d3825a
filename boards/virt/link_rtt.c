/* A debug probe polls the trace from RAM, and the console has the UART. */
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
