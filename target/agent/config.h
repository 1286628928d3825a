/* The agent's build-time settings, and the port that it runs on (kernel-hooks/README.md). */
#ifndef RTS_CONFIG_H
#define RTS_CONFIG_H

#include "rtscope.h"

#ifndef RTS_CORES
#error "define RTS_CORES as the number of cores that record"
#endif

#ifndef RTS_RING_BYTES
#define RTS_RING_BYTES 16384
#endif
#ifndef RTS_BOOT_MODE
#define RTS_BOOT_MODE RTS_MODE_TRACE
#endif

#ifndef RTS_WITH_HEAP
#define RTS_WITH_HEAP 1
#endif
#ifndef RTS_WITH_SAMPLES
#define RTS_WITH_SAMPLES 1
#endif

#ifndef RTS_WITH_STACK_MARKS
#define RTS_WITH_STACK_MARKS 1
#endif
#ifndef RTS_WITH_COMMANDS
#define RTS_WITH_COMMANDS 1
#endif
#ifndef RTS_WITH_ELF_PROBES
#define RTS_WITH_ELF_PROBES 1
#endif
/* Without, the host cannot take the probes' cost out of the times. */
#ifndef RTS_WITH_COSTS
#define RTS_WITH_COSTS 1
#endif
#ifndef RTS_WITH_PORT_CHECK
#define RTS_WITH_PORT_CHECK 1
#endif
#define RTS_WITH_NOTES (RTS_WITH_HEAP || RTS_WITH_SAMPLES || RTS_WITH_STACK_MARKS)

/* At boot, as in SETUP; UINT32_MAX is one that suits the link. */
#ifndef RTS_SAMPLE_RATE
#define RTS_SAMPLE_RATE 0
#endif
#ifndef RTS_SAMPLE_ON
#define RTS_SAMPLE_ON RTS_EVENT_time
#endif
/* How far a sample or an allocation looks up its stack. */
#ifndef RTS_STACK_DEPTH_BYTES
#define RTS_STACK_DEPTH_BYTES 2048
#endif

/* A list of enum rts_event, and its length. */
#ifndef RTS_COUNTER_COUNT
#define RTS_COUNTED_EVENTS
#define RTS_COUNTER_COUNT 0
#endif

/* Of totals mode: one for each thread, and in each thread for each function and edge. */
#ifndef RTS_TABLE_ROWS
#define RTS_TABLE_ROWS 16384
#endif

/* The threads and interrupts whose names and last states are kept apart from the rings. */
#ifndef RTS_CATALOG_ENTRIES
#define RTS_CATALOG_ENTRIES 256
#endif

/* Of the ring that a debug probe polls. */
#ifndef RTS_RTT_BYTES
#define RTS_RTT_BYTES 4096
#endif

#include "rts_arch.h"
#include "rts_port.h"

#ifndef RTS_RTT_PLACE
#define RTS_RTT_PLACE
#endif

/* A smaller ring would be all reserve. */
#define RTS_LEAST_RING_BYTES 512

/* A quiet core sends what it has this often, so the host is never far behind. A build for
 * sampling must cost less. */
#define RTS_FLUSHES_PER_SECOND (RTS_SAMPLE_RATE == 0 ? 128 : 32)
/* Totals are for slow links: less often, and in frames that keep the console waiting only briefly.
 */
#define RTS_SLOW_FLUSHES_PER_SECOND 8
#define RTS_SLOW_FRAME_BYTES 320
#define RTS_LAPS_PER_SECOND 2

/* The image and the names are described again after this time or this many bytes, for a host that
 * attaches late. */
#define RTS_ROUNDS_PER_SECOND 2
#define RTS_BYTES_PER_ROUND 131072

/* A masked section is recorded from about 8 us. */
#define RTS_SHORTEST_MASKED_PER_SECOND 131072

/* The start-up code leaves it alone, so a flight recording survives a reset. */
#if RTS_WITH_FLIGHT
#define RTS_SURVIVING __attribute__((section(".noinit")))
#else
#define RTS_SURVIVING
#endif

#define RTS_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define RTS_INLINE static inline __attribute__((always_inline))

/* From the linker script. */
extern const uint8_t rts_code_start[], rts_code_end[], rts_build_id_note[];

static inline const uint8_t *rts_build_id(void)
{
    return rts_build_id_note + 16;
}

/* As much of it as the wire carries. */
static inline unsigned rts_build_id_bytes(void)
{
    return rts_build_id_note[4] < 32 ? rts_build_id_note[4] : 32;
}

#endif
