/* The agent's port to QEMU's virt board. */
#ifndef RTS_PORT_H
#define RTS_PORT_H

#include "machine.h"
#include "protocol/records.h"
#include "rts_arch.h"

#define RTS_PORT_STUBS_ARE_WRITABLE 1

size_t rts_port_send(const uint8_t *bytes, size_t length);
bool rts_port_receive(uint8_t *byte);
void rts_port_await_link(bool is_last_flush);

static inline void rts_port_request_drain(void)
{
    board_irq_raise(REEF_IRQ_AGENT, 1U << arch_core_number());
}

static inline uint32_t rts_port_image_flags(void)
{
    return RTS_IMAGE_EMULATED | (arch_counts_instructions() ? RTS_IMAGE_TAKES_TURNS : 0);
}

#endif
