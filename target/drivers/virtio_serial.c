#include "virtio_serial.h"

#include <stdatomic.h>
#include <stdbool.h>

#include "cpu.h"

/* Word offsets. */
enum {
    MAGIC = 0x000 / 4,
    VERSION = 0x004 / 4,
    DEVICE_ID = 0x008 / 4,
    HOST_FEATURES = 0x010 / 4,
    GUEST_FEATURES = 0x020 / 4,
    GUEST_PAGE_SIZE = 0x028 / 4,
    QUEUE_SELECT = 0x030 / 4,
    QUEUE_SIZE = 0x038 / 4,
    QUEUE_ALIGNMENT = 0x03c / 4,
    QUEUE_PAGE = 0x040 / 4,
    QUEUE_NOTIFY = 0x050 / 4,
    STATUS = 0x070 / 4,
};

enum {
    MAGIC_VALUE = 0x74726976,
    LEGACY_VERSION = 1,
    CONSOLE_DEVICE = 3,
    FEATURE_MULTIPORT = 1 << 1,
    STATUS_ACKNOWLEDGED = 1,
    STATUS_DRIVER = 2,
    STATUS_DRIVER_OK = 4,
    NO_INTERRUPT = 1,

    CONTROL_TRANSMIT_QUEUE = 3,
    PORT = 1,
    PORT_TRANSMIT_QUEUE = 5,
    EVENT_DEVICE_READY = 0,
    EVENT_PORT_READY = 3,
    EVENT_PORT_OPEN = 6,

    PAGE_BYTES = 4096,
    USED_ALIGNMENT = 64,
    DESCRIPTORS = 2,
};

/* One buffer is in flight at a time, always in descriptor 0. */
struct queue {
    _Alignas(PAGE_BYTES) struct {
        uint64_t address;
        uint32_t length;
        uint16_t flags, next;
    } descriptors[DESCRIPTORS];
    struct {
        uint16_t flags;
        _Atomic uint16_t index;
        uint16_t ring[DESCRIPTORS], used_event;
    } available;
    _Alignas(USED_ALIGNMENT) struct {
        uint16_t flags;
        _Atomic uint16_t index;
        uint32_t ring[DESCRIPTORS][2];
    } used;
    unsigned number;
    bool is_in_flight;
};

static volatile uint32_t *device;
static struct queue control_queue, port_queue;

static void start_queue(struct queue *queue, unsigned number)
{
    queue->number = number;
    queue->available.flags = NO_INTERRUPT;
    device[QUEUE_SELECT] = number;
    device[QUEUE_SIZE] = DESCRIPTORS;
    device[QUEUE_ALIGNMENT] = USED_ALIGNMENT;
    device[QUEUE_PAGE] = (uintptr_t)queue / PAGE_BYTES;
}

static inline bool send(struct queue *queue, const void *bytes, size_t length)
{
    uint16_t offered = atomic_load_explicit(&queue->available.index, memory_order_relaxed);
    if (!queue->is_in_flight) {
        queue->descriptors[0].address = (uintptr_t)bytes;
        queue->descriptors[0].length = length;
        atomic_store_explicit(&queue->available.index, ++offered, memory_order_release);
        arch_complete_accesses();
        device[QUEUE_NOTIFY] = queue->number;
    }
    queue->is_in_flight = atomic_load_explicit(&queue->used.index, memory_order_acquire) != offered;
    return !queue->is_in_flight;
}

static void send_control(uint16_t event)
{
    static struct {
        uint32_t port;
        uint16_t event, value;
    } message = {PORT, 0, 1};
    message.event = event;
    while (!send(&control_queue, &message, sizeof message))
        arch_relax();
}

void virtio_serial_start(uintptr_t first_transport, size_t stride, unsigned count)
{
    for (unsigned i = 0; i < count && !device; i++) {
        volatile uint32_t *transport = (volatile uint32_t *)(first_transport + i * stride);
        if (transport[MAGIC] == MAGIC_VALUE && transport[VERSION] == LEGACY_VERSION &&
            transport[DEVICE_ID] == CONSOLE_DEVICE && transport[HOST_FEATURES] & FEATURE_MULTIPORT)
            device = transport;
    }
    if (!device)
        return;
    device[STATUS] = 0;
    device[STATUS] = STATUS_ACKNOWLEDGED | STATUS_DRIVER;
    device[GUEST_FEATURES] = FEATURE_MULTIPORT;
    device[GUEST_PAGE_SIZE] = PAGE_BYTES;
    start_queue(&control_queue, CONTROL_TRANSMIT_QUEUE);
    start_queue(&port_queue, PORT_TRANSMIT_QUEUE);
    device[STATUS] = STATUS_ACKNOWLEDGED | STATUS_DRIVER | STATUS_DRIVER_OK;
    send_control(EVENT_DEVICE_READY);
    send_control(EVENT_PORT_READY);
    send_control(EVENT_PORT_OPEN);
}

size_t virtio_serial_send(const uint8_t *bytes, size_t length)
{
    return !device || send(&port_queue, bytes, length) ? length : 0;
}
