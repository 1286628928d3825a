/* The agent's port to QEMU's virt board. */
#ifndef RTS_PORT_H
#define RTS_PORT_H

#include "machine.h"
#include "protocol/records.h"
#include "rts_arch.h"

#define RTS_PORT_IS_EMULATED 1
#define RTS_PORT_STUBS_ARE_WRITABLE 1
#define RTS_PORT_OVERFLOW_NEEDS_NUDGE 1

size_t rts_port_send(const uint8_t *bytes, size_t length);
bool rts_port_receive(uint8_t *byte);
void rts_port_await_link(bool is_last_flush);
uint32_t rts_port_link_bytes_per_second(void);

static inline void rts_port_request_drain(void)
{
    board_irq_raise(REEF_IRQ_AGENT, 1U << arch_core_number());
}

/* QEMU counts instructions only when they drive its clock. */
static inline uint32_t rts_port_image_flags(uint32_t offered_events)
{
    return RTS_IMAGE_EMULATED |
           (offered_events >> RTS_EVENT_instructions & 1 ? RTS_IMAGE_TAKES_TURNS : 0);
}

#endif
