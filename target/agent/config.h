/* The agent's build-time settings, and the port that it runs on (kernel-hooks/README.md). */
#ifndef RTS_CONFIG_H
#define RTS_CONFIG_H

#include "rts_port.h"

#ifndef RTS_CORES
#error "define RTS_CORES as the number of cores that record"
#endif

#ifndef RTS_RING_BYTES
#define RTS_RING_BYTES 16384
#endif
/* A smaller ring would be all reserve. */
#define RTS_LEAST_RING_BYTES 512

/* A quiet core sends what it has this often, so the host is never far behind. */
#define RTS_FLUSHES_PER_SECOND 128

/* The image and the names are described again after this time or this many bytes, for a host that
 * attaches late. */
#define RTS_ROUNDS_PER_SECOND 2
#define RTS_BYTES_PER_ROUND 131072

/* A masked section is recorded from about 8 us. */
#define RTS_SHORTEST_MASKED_PER_SECOND 131072

/* Compiler probes name a function by an address inside it, in units of 8 bytes: no function that
 * calls a probe is shorter. */
#define RTS_CODE_SHIFT 3

#define RTS_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define RTS_INLINE static inline __attribute__((always_inline))

/* From the linker script. */
extern const uint8_t rts_code_start[], rts_build_id_note[];

#endif
