#include "pace.h"

#include "cpu.h"

enum {
    FRACTION_BITS = 8,
    /* With the start and the stop bit. */
    BITS_PER_BYTE = 10,
    FIFO_BYTES = 32,
    BURST_BYTES = 8,
};

void pace_start(struct pace *pace, uint32_t baud)
{
    uint64_t second = (uint64_t)arch_clock_hz() << FRACTION_BITS;
    *pace = (struct pace){baud ? (second * BITS_PER_BYTE + baud - 1) / baud : 0, 0};
}

uint64_t pace_ready_at(const struct pace *pace)
{
    uint64_t lead = (FIFO_BYTES - BURST_BYTES) * pace->byte_time;
    return pace->empty_at > lead ? ((pace->empty_at - lead) >> FRACTION_BITS) + 1 : 0;
}

size_t pace_allow(struct pace *pace, size_t wanted)
{
    if (pace->byte_time == 0)
        return wanted;
    uint64_t now = arch_clock();
    if (pace->empty_at < now << FRACTION_BITS)
        pace->empty_at = now << FRACTION_BITS;
    return now < pace_ready_at(pace) ? 0 : wanted < BURST_BYTES ? wanted : BURST_BYTES;
}

size_t pace_spend(struct pace *pace, size_t sent)
{
    pace->empty_at += sent * pace->byte_time;
    return sent;
}

void pace_wait(const struct pace *pace)
{
    /* Giving way and reading the clock are slow in an emulator, and a plain loop is not. */
    for (unsigned i = pace->byte_time && arch_clock() < pace_ready_at(pace) ? 2000 : 0; i > 0; i--)
        __asm__ volatile("nop");
    arch_relax();
}
