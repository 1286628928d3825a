#include "rtt.h"

#include <stdatomic.h>

#include "config.h"

enum {
    RTT_ID_BYTES = 16,
    /* The agent has interrupts masked meanwhile. */
    RTT_BYTES_AT_ONCE = 8,
};

/* Each side writes only its own position. A full ring has one byte free. */
struct rtt_ring {
    const char *name;
    volatile uint8_t *bytes;
    uint32_t size, written, read, flags;
};

/* The rings to the host follow it, and then those from the host. */
struct rtt_header {
    char id[RTT_ID_BYTES];
    uint32_t up_count, down_count;
};

static volatile struct rtt_ring *rtt_up, *rtt_down;

static void open_rtt_ring(volatile struct rtt_ring *ring, uint8_t *bytes, uint32_t size)
{
    ring->size = ring->written = ring->read = ring->flags = 0;
    ring->name = "rtscope";
    ring->bytes = bytes;
    atomic_thread_fence(memory_order_release);
    ring->size = size;
}

void rts_rtt_attach(void *control_block, unsigned channel)
{
    RTS_RTT_PLACE static uint8_t up_bytes[RTS_RTT_BYTES], down_bytes[64];
    struct rtt_header *header = control_block;
    struct rtt_ring *rings = (struct rtt_ring *)(header + 1);
    if (channel < header->up_count)
        open_rtt_ring(rtt_up = &rings[channel], up_bytes, sizeof up_bytes);
    if (channel < header->down_count)
        open_rtt_ring(rtt_down = &rings[header->up_count + channel], down_bytes, sizeof down_bytes);
}

void rts_rtt_start(void)
{
    RTS_RTT_PLACE static struct {
        struct rtt_header header;
        struct rtt_ring rings[2];
    } block;
    block.header.up_count = block.header.down_count = 1;
    rts_rtt_attach(&block, 0);
    /* A probe searches for this, so it comes last, and is nowhere else in memory. */
    static const volatile char backwards[RTT_ID_BYTES] = "\0\0\0\0\0\0TTR REGGES";
    atomic_thread_fence(memory_order_release);
    for (unsigned i = 0; i < RTT_ID_BYTES; i++)
        ((volatile char *)block.header.id)[RTT_ID_BYTES - 1 - i] = backwards[i];
}

size_t rts_rtt_send(const uint8_t *bytes, size_t length)
{
    volatile struct rtt_ring *ring = rtt_up;
    if (!ring)
        return 0;
    uint32_t written = ring->written;
    uint32_t read = ring->read;
    size_t room = read > written ? read - written - 1 : RTS_RTT_BYTES - written - (read == 0);
    length = length < room ? length : room;
    length = length < RTT_BYTES_AT_ONCE ? length : RTT_BYTES_AT_ONCE;
    volatile uint8_t *out = ring->bytes + written;
    for (size_t i = 0; i < length; i++)
        out[i] = bytes[i];
    atomic_thread_fence(memory_order_release);
    ring->written = written + length < RTS_RTT_BYTES ? written + length : 0;
    return length;
}

bool rts_rtt_receive(uint8_t *byte)
{
    volatile struct rtt_ring *ring = rtt_down;
    if (!ring || ring->read == ring->written || ring->read >= ring->size)
        return false;
    atomic_thread_fence(memory_order_acquire);
    *byte = ring->bytes[ring->read];
    ring->read = ring->read + 1 < ring->size ? ring->read + 1 : 0;
    return true;
}
