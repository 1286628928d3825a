/* Port 1 of a virtio console device with the legacy MMIO transport. Port 0 is no use:
 * QEMU drops a console's bytes under load. The caller keeps other cores out of each direction. */
#ifndef DRIVERS_VIRTIO_SERIAL_H
#define DRIVERS_VIRTIO_SERIAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Looks through `count` transports that lie `stride` bytes apart. Without a device, bytes are
 * thrown away. */
void virtio_serial_start(uintptr_t first_transport, size_t stride, unsigned count);

/* Never waits. Returns `length` once the device has read the bytes, and until then 0: call again
 * with the same bytes, which must be at their physical address. */
size_t virtio_serial_send(const uint8_t *bytes, size_t length);

/* Never waits. False if nothing has come. Call it often: it also notices that the host has hung up.
 */
bool virtio_serial_receive(uint8_t *byte);

#endif
