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

    DEVICE_WRITES = 2,
    CONTROL_RECEIVE_QUEUE = 2,
    CONTROL_TRANSMIT_QUEUE = 3,
    PORT = 1,
    PORT_RECEIVE_QUEUE = 4,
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
    uint16_t used_before;
};

static volatile uint32_t *device;
static struct queue control_queue, port_queue, control_in_queue, port_in_queue;
/* QEMU never gives back the buffer that it was waiting to send when its peer went. */
static atomic_bool has_hung_up;

struct control_message {
    uint32_t port;
    uint16_t event, value;
};

static void start_queue(struct queue *queue, unsigned number)
{
    queue->number = number;
    queue->available.flags = NO_INTERRUPT;
    device[QUEUE_SELECT] = number;
    device[QUEUE_SIZE] = DESCRIPTORS;
    device[QUEUE_ALIGNMENT] = USED_ALIGNMENT;
    device[QUEUE_PAGE] = (uintptr_t)queue / PAGE_BYTES;
}

/* Offers the buffer unless it is in flight. True once the device is done with it. */
static inline bool exchange(struct queue *queue, const void *bytes, size_t length)
{
    if (!queue->is_in_flight) {
        queue->used_before = atomic_load_explicit(&queue->used.index, memory_order_relaxed);
        queue->descriptors[0].address = (uintptr_t)bytes;
        queue->descriptors[0].length = length;
        uint16_t offered = atomic_load_explicit(&queue->available.index, memory_order_relaxed);
        atomic_store_explicit(&queue->available.index, offered + 1, memory_order_release);
        arch_complete_accesses();
        device[QUEUE_NOTIFY] = queue->number;
    }
    queue->is_in_flight =
        atomic_load_explicit(&queue->used.index, memory_order_acquire) == queue->used_before;
    return !queue->is_in_flight;
}

static void send_control(uint16_t event)
{
    static struct control_message message = {PORT, 0, 1};
    message.event = event;
    while (!exchange(&control_queue, &message, sizeof message))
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
    start_queue(&control_in_queue, CONTROL_RECEIVE_QUEUE);
    start_queue(&port_in_queue, PORT_RECEIVE_QUEUE);
    control_in_queue.descriptors[0].flags = port_in_queue.descriptors[0].flags = DEVICE_WRITES;
    device[STATUS] = STATUS_ACKNOWLEDGED | STATUS_DRIVER | STATUS_DRIVER_OK;
    send_control(EVENT_DEVICE_READY);
    send_control(EVENT_PORT_READY);
    send_control(EVENT_PORT_OPEN);
}

size_t virtio_serial_send(const uint8_t *bytes, size_t length)
{
    if (!device || exchange(&port_queue, bytes, length))
        return length;
    port_queue.is_in_flight = !atomic_exchange(&has_hung_up, false);
    return port_queue.is_in_flight ? 0 : length;
}

bool virtio_serial_receive(uint8_t *byte)
{
    static struct control_message message;
    static uint8_t bytes[64];
    static uint32_t taken, count;
    while (device && exchange(&control_in_queue, &message, sizeof message))
        if (message.event == EVENT_PORT_OPEN && !message.value && port_queue.is_in_flight)
            has_hung_up = true;
    if (device && taken == count && exchange(&port_in_queue, bytes, sizeof bytes)) {
        taken = 0;
        count = port_in_queue.used.ring[port_in_queue.used_before % DESCRIPTORS][1];
    }
    if (taken == count)
        return false;
    *byte = bytes[taken++ % sizeof bytes];
    return true;
}
