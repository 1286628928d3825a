/* The link for a debug probe: two rings in RAM, laid out as RTT, which OpenOCD, J-Link and probe-rs
 * poll. As rts_port_send and rts_port_receive. */
#ifndef RTS_RTT_H
#define RTS_RTT_H

#include "rtscope.h"

size_t rts_rtt_send(const uint8_t *bytes, size_t length);
bool rts_rtt_receive(uint8_t *byte);

#endif
