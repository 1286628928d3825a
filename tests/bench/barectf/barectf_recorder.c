/* barectf as a firmware would use it: interrupts masked around each event, and the same clock as
 * rtscope's. Full packets are thrown away, so its figures leave out all transport. */
#include <stddef.h>

#include "barectf.h"
#include "subject.h"

#define NO_PROBE __attribute__((no_instrument_function))

#define MASKED(statement)                                                          \
    do {                                                                           \
        unsigned previous;                                                         \
        __asm__ volatile("mrs %0, cpsr\n\tcpsid i" : "=r"(previous) : : "memory"); \
        statement;                                                                 \
        __asm__ volatile("msr cpsr_c, %0" : : "r"(previous) : "memory");           \
    } while (0)

static struct barectf_default_ctx context;
static uint8_t packet[4096];

NO_PROBE static uint32_t read_clock(void *unused)
{
    (void)unused;
    uint64_t count;
    __asm__ volatile("mrrc p15, 1, %Q0, %R0, c14" : "=r"(count));
    return (uint32_t)count;
}

NO_PROBE static int is_full(void *unused)
{
    (void)unused;
    return 0;
}

NO_PROBE static void open_packet(void *unused)
{
    (void)unused;
    barectf_default_open_packet(&context);
}

NO_PROBE static void close_packet(void *unused)
{
    (void)unused;
    barectf_default_close_packet(&context);
}

NO_PROBE void recorder_start(void)
{
    const struct barectf_platform_callbacks callbacks = {read_clock, is_full, open_packet,
                                                         close_packet};
    barectf_init(&context, packet, sizeof packet, callbacks, NULL);
    open_packet(NULL);
}

NO_PROBE void recorder_switch(void)
{
    MASKED(barectf_default_trace_context_switch(&context, (uint32_t)packet));
}

__attribute__((used)) NO_PROBE void __cyg_profile_func_enter(void *function, void *call_site)
{
    (void)call_site;
    MASKED(barectf_default_trace_enter(&context, (uint32_t)function));
}

__attribute__((used)) NO_PROBE void __cyg_profile_func_exit(void *function, void *call_site)
{
    (void)call_site;
    MASKED(barectf_default_trace_leave(&context, (uint32_t)function));
}
