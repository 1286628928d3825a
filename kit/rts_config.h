/* The rtscope agent's settings. This file is yours: rtscope kit never replaces it.
 * Each RTS_WITH_ is 1 or 0, and what is 0 takes no memory. */
#ifndef RTS_USERS_CONFIG_H
#define RTS_USERS_CONFIG_H

/* How many cores record. */
#define RTS_CORES 1

/* With it, also include rtscope_freertos.h at the end of FreeRTOSConfig.h. The other two are the
 * most tasks, and the most queues, semaphores and mutexes, that exist at once. */
#define RTS_WITH_FREERTOS 0
#define RTS_FREERTOS_TASKS 12
#define RTS_FREERTOS_QUEUES 32

/* RTS_MODE_TRACE sends every event, and needs a fast link. RTS_MODE_TOTALS adds up on the target,
 * so its counts are exact on any link. RTS_MODE_FLIGHT keeps the last moments. */
#define RTS_BOOT_MODE (RTS_PORT_LINK_IS_RTT || !RTS_WITH_TOTALS ? RTS_MODE_TRACE : RTS_MODE_TOTALS)

/* Each core's events wait in a ring of this size; a call takes 16 bytes. */
#define RTS_RING_BYTES 2048

/* Totals. A row takes 64 bytes: one for each task, and in each task for each function and each of
 * its callers. Without them, each step of RTS_CALL_DEPTH takes 8 bytes of a task, and not 40. */
#define RTS_WITH_TOTALS 1
#define RTS_TABLE_ROWS 256

/* Deeper calls run without their probes, and are counted as lost. */
#define RTS_CALL_DEPTH 16

/* For rtscope instrument, which needs an M3 or better. Without them, use -finstrument-functions. */
#define RTS_WITH_ELF_PROBES (__ARM_ARCH_ISA_THUMB == 2)

/* The linker script must keep a section .noinit out of the start-up code's way. */
#define RTS_WITH_FLIGHT 0

/* The names that totals and flight keep: tasks, and mutexes that have been waited for. */
#define RTS_CATALOG_ENTRIES 16

/* They need a timer in rts_port.h. The rate is in Hz. */
#define RTS_WITH_SAMPLES 0
#define RTS_SAMPLE_RATE 0

/* FreeRTOS's heap, or else newlib's. */
#define RTS_WITH_HEAP 0

/* The high-water marks of tasks' stacks. */
#define RTS_WITH_STACK_MARKS 1

/* The host's commands: start, stop and change the mode. */
#define RTS_WITH_COMMANDS 1

/* Measures the probes at the start, so that their cost can be taken out of all times. */
#define RTS_WITH_COSTS 1

/* For rtscope selftest. */
#define RTS_WITH_PORT_CHECK 1

#endif
