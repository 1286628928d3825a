/* The trace goes through virtio, and the console has the UART. */
#include "rts_port.h"
#include "virt.h"
#include "virtio_serial.h"

void virt_start_link(void)
{
    virtio_serial_start(0x0a000000, 0x200, 32);
}

size_t rts_port_send(const uint8_t *bytes, size_t length)
{
    return virtio_serial_send(bytes, length);
}

bool rts_port_receive(uint8_t *byte)
{
    return virtio_serial_receive(byte);
}
