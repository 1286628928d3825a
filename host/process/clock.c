#include "host/process/clock.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <time.h>

#include "host/elf/probes.h"

#ifdef __x86_64__
#define HAS_BASE_INSTRUCTIONS (getauxval(AT_HWCAP2) & 2)
#define read_ticks __builtin_ia32_rdtsc
#else
#define HAS_BASE_INSTRUCTIONS false
#define read_ticks() 0
#endif

enum {
    TRIES = 3,
    LONGEST_READING_NS = 20000,
};

/* The narrowest of a few, as an interrupt may come between the two clocks. */
static struct clock_reading read_both(void)
{
    struct clock_reading best = {0};
    uint64_t least_ticks = UINT64_MAX;
    for (unsigned i = 0; i < TRIES; i++) {
        struct timespec time;
        uint64_t before = read_ticks();
        clock_gettime(CLOCK_MONOTONIC_RAW, &time);
        uint64_t ticks = read_ticks() - before;
        if (ticks < least_ticks)
            best = (struct clock_reading){before + ticks / 2,
                                          (uint64_t)(time.tv_sec * 1000000000 + time.tv_nsec)};
        least_ticks = MIN(least_ticks, ticks);
    }
    return best;
}

uint64_t process_clock_read(struct process_clock *clock)
{
    clock->latest = read_both();
    clock->ns_per_tick = (int64_t)(((unsigned __int128)(clock->latest.ns - clock->first.ns)
                                    << RTS_TICK_FRACTION_BITS) /
                                   MAX(clock->latest.ticks - clock->first.ticks, 1));
    return clock->latest.ns;
}

uint32_t process_clock_ticks(const struct process_clock *clock, int64_t ns)
{
    return (uint32_t)(((__int128)ns << RTS_TICK_FRACTION_BITS) / MAX(clock->ns_per_tick, 1));
}

struct cpu_reading process_clock_cpu(const struct process_clock *clock,
                                     const uint32_t fields[RTS_CLOCK_FIELDS])
{
    uint64_t took_ns = (uint64_t)process_clock_span(clock, fields[RTS_CLOCK_OWN_TICKS]);
    uint64_t cpu_ns = (uint64_t)fields[RTS_CLOCK_CPU_NS_HIGH] << 32 | fields[RTS_CLOCK_CPU_NS_LOW];
    took_ns = took_ns < LONGEST_READING_NS ? took_ns : 0;
    /* The kernel takes its reading late in the call. And the program may have spoilt its ring. */
    cpu_ns -= MIN(cpu_ns, took_ns * 3 / 4);
    return (struct cpu_reading){MIN(cpu_ns, clock->latest.ns - clock->first.ns), took_ns};
}

static bool measure_call(struct rts_call_cost *cost, GError **error)
{
    size_t size = RTS_PAGE_BYTES + linux_agent_bytes();
    uint8_t *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint8_t *code = copy + RTS_PAGE_BYTES;
    bool is_ready =
        copy != MAP_FAILED && mprotect(memcpy(code, linux_agent_start, linux_agent_bytes()),
                                       linux_agent_bytes(), PROT_READ | PROT_EXEC) == 0;
    if (is_ready) {
        uint8_t *measure = code + read_word(code + STUBS_MEASURE_CALL * sizeof(uint32_t));
        ((void (*)(struct rts_call_cost *))measure)(cost);
    } else {
        (void)FAIL(error, "cannot time the probes: %s; let rtscope map executable memory",
                   g_strerror(errno));
    }
    if (copy != MAP_FAILED)
        munmap(copy, size);
    return is_ready;
}

bool process_clock_start(struct process_clock *clock, struct rts_call_cost *cost, GError **error)
{
    if (!HAS_BASE_INSTRUCTIONS)
        return FAIL(error, "--exec needs Linux 5.9 or later on an x86-64 processor with FSGSBASE; "
                           "use rtscope emulate here");
    clock->first = read_both();
    if (!measure_call(cost, error))
        return false;
    process_clock_read(clock);
    return true;
}
