/* The rtscope agent, as firmware and board code see it. A kernel calls rtscope_hooks.h. */
#ifndef RTSCOPE_H
#define RTSCOPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Define as 0 to compile every call to the agent out. */
#ifndef RTS_ENABLED
#define RTS_ENABLED 1
#endif

/* Define as 0 to compile a mode out. Trace mode is always there. */
#ifndef RTS_WITH_TOTALS
#define RTS_WITH_TOTALS 1
#endif
#ifndef RTS_WITH_FLIGHT
#define RTS_WITH_FLIGHT 1
#endif

/* Keeps probes of either kind out of one function. Its time stays with its caller. */
#if RTS_ENABLED
#define RTS_NO_PROBE __attribute__((no_instrument_function, section("rts_no_probe")))
#else
#define RTS_NO_PROBE __attribute__((no_instrument_function))
#endif

/* Callers see nothing of its body, so it costs the same in all of them. */
#ifdef __clang__
#define RTS_OPAQUE __attribute__((noinline))
#else
#define RTS_OPAQUE __attribute__((noipa))
#endif

/* The number, for rts_hook_irq_enter, of the interrupt that calls rts_drain. */
#define RTS_DRAIN_IRQ 0xffffffffU

#if RTS_ENABLED
#define RTS_API(declaration) RTS_OPAQUE declaration;
#else
#define RTS_API(declaration)                                                                \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wunused-parameter\"") \
        RTS_NO_PROBE static inline declaration                                              \
    {                                                                                       \
    }                                                                                       \
    _Pragma("GCC diagnostic pop")
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Encodes and sends what this core has recorded.
 * Caller: the interrupt that rts_port_request_drain raises, at the lowest priority,
 * between the same hooks as any other. */
RTS_API(void rts_drain(void))

/* Writes console text between two frames, on a link that the console shares. Waits for the link. */
RTS_API(void rts_write_text(const char *text, size_t length))

/* With the kit, on Cortex-M. Each core calls this once, the first core first, when the clock and
 * the link work and before any call of the kernel. It takes interrupts meanwhile. */
RTS_API(void rts_start(void))

/* With the kit. A main loop calls this to wait, so that the time is idle and each round is a job.
 * NULL waits for an interrupt. The second is the body of a handler where the agent cannot catch
 * them itself; its own interrupt passes NULL. */
#if RTS_ENABLED
void rts_idle(void (*sleep)(void));
void rts_run_irq(void (*handler)(void));
#else
#define rts_idle(sleep) ((sleep) ? ((void (*)(void))(sleep))() : ({ __asm__ volatile("wfi"); }))
#define rts_run_irq(handler) ((handler) ? ((void (*)(void))(handler))() : (void)0)
#endif

/* The link for a debug probe; call one before the agent starts. The first makes an RTT control
 * block with one channel. The second takes that channel of the firmware's own, which must be set
 * up. */
RTS_API(void rts_rtt_start(void))
RTS_API(void rts_rtt_attach(void *control_block, unsigned channel))

/* On Cortex-M. The clock has stood still for that many ticks, as in a deep sleep; or, with
 * RTS_PORT_CLOCK_VARIES, its counter has just changed its rate. Caller: before interrupts are taken
 * again, while no other core runs. */
RTS_API(void rts_clock_has_stood(uint64_t ticks))
RTS_API(void rts_clock_runs_at(uint32_t hz))

/* Jobs (docs/jobs.md). A thread needs none of these: its jobs follow from its sleeps and waits.
 * Once it marks one itself, it has no others. The deadline is that of the calling thread's jobs; 0
 * is none. */
RTS_API(void rts_set_deadline_us(uint32_t deadline_us))
RTS_API(void rts_job_begin(void))
RTS_API(void rts_job_end(void))

/* Marks, from threads and handlers. A span ends where it began, and spans may nest. Only the first
 * 32 bytes of a name or a message are kept. */
RTS_API(void rts_span_begin(const char *name))
RTS_API(void rts_span_end(const char *name))
RTS_API(void rts_value(const char *name, int32_t value))
RTS_API(void rts_message(const char *text))

/* In flight mode: freezes the rings, sends them, and then records again. From any context. */
RTS_API(void rts_freeze(void))

/* In totals mode: leaves the interrupt of that name out of the scheduling events, so that more of
 * the others fit the link. Its sums stay. The tick's interrupt is always left out. Call it after
 * the interrupt has its name. */
RTS_API(void rts_quieten_irq(const char *name))

/* With flight as the mode at boot: the recording that was running when the board was reset, as
 * bytes for rtscope record --input. The size is 0 if there is none, or it is damaged or of another
 * build. */
#if RTS_ENABLED
size_t rts_previous_flight(const void **bytes);
#else
#define rts_previous_flight(bytes) (*(bytes) = NULL, (size_t)0)
#endif

/* Ends the recording on every core and sends the rest. Waits for the host, but gives up after a
 * second without progress. Caller: one core, with interrupts masked. */
RTS_API(void rts_stop(bool is_fault, int status))

#ifdef __cplusplus
}
#endif

#endif
