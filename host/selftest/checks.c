#include "host/selftest/checks.h"

#include <math.h>

#include "host/instrument/stubs.h"
#include "host/text/text.h"

enum {
    /* Every core has had a tick by then. */
    SETTLED_NS = 200000000,
    LEAST_RATE_SPAN_US = G_USEC_PER_SEC,
    RATE_TOLERANCE_PERCENT = 5,
    /* How late a frame can be that had no others before it. */
    DELIVERY_JITTER_US = 40000,
};

#define FINDING(finding, ...) (append_phrase(words, __VA_ARGS__), FINDING_##finding)

static const struct event *port_check_of(const struct examination *examination)
{
    const struct event *check = &examination->evidence->description.port_check;
    return check->type == RTS_PORT_CHECK ? check : NULL;
}

static int64_t elapsed_ns(const struct evidence *evidence)
{
    return evidence_ns(evidence, evidence->last_ticks - evidence->first_ticks);
}

/* Before and after its stamp. -1 if it was not measured. */
static double cost_ns(const struct evidence *evidence, unsigned kind)
{
    const GArray *costs = evidence->description.costs;
    for (guint i = 0; i < costs->len; i++) {
        const struct event *event = &g_array_index(costs, struct event, i);
        if (event->cost.kind == kind)
            return (double)evidence_ns(evidence, event->cost.before + event->cost.after) /
                   (1 << RTS_COST_FRACTION_BITS);
    }
    return -1;
}

static enum finding check_build(const struct examination *examination, GString *words)
{
    struct image *image = examination->image;
    if (image_function_named(image, "vTaskStartScheduler") && image_has_kit(image) &&
        !image_function_named(image, "rts_freertos_switch_in"))
        return FINDING(FAILED, "FreeRTOS tells the agent nothing; include rtscope_freertos.h at "
                               "the end of FreeRTOSConfig.h");
    g_autoptr(Program) program = program_read(image, NULL);
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    if (!program)
        return FINDING(UNCHECKED, "its code cannot be read");
    g_autofree bool *is_probed = find_probed_routines(program);
    struct verdict *verdicts = choose_probes(program, &(struct choice){none, none}, NULL);
    enum finding finding = FINDING_PASSED;
    for (uint32_t i = 0; finding == FINDING_PASSED && i < program->routine_count; i++)
        if (is_probed[i] && verdicts[i].is_run_by_agent && !program_is_kernel(program, i))
            finding = FINDING(FAILED, "the agent calls %n, which has probes; mark it RTS_NO_PROBE",
                              verdicts[i].name);
    verdicts_free(verdicts, program->routine_count);
    return finding == FINDING_PASSED ? FINDING(PASSED, "nothing that the agent calls has probes")
                                     : finding;
}

static enum finding check_link(const struct examination *examination, GString *words)
{
    const struct evidence *evidence = examination->evidence;
    if (evidence->bytes == 0)
        return FINDING(FAILED, "nothing has come; check that the firmware reaches rts_start, "
                               "RTS_PORT_SEND, and the wiring");
    if (evidence->descriptions == 0)
        return FINDING(
            FAILED,
            "%c bytes have come, but no description of the firmware; check the baud rate, "
            "that the link carries all eight bits and adds none to line ends, and that the tick "
            "runs",
            evidence->bytes);
    if (evidence->damaged_bytes > 0 || evidence->missing_frames > 0)
        return FINDING(
            FAILED,
            "it damages bytes: %c of %c were in broken frames, and frames were missing %c times; "
            "check that RTS_PORT_SEND gives what it really took, that other text goes through "
            "rts_write_text, "
            "and the cable",
            evidence->damaged_bytes, evidence->bytes, evidence->missing_frames);
    return FINDING(PASSED, "%c frames, all whole", evidence->frames);
}

static enum finding check_clock(const struct examination *examination, GString *words)
{
    const struct event *check = port_check_of(examination);
    if (!check)
        return FINDING(UNCHECKED, "the agent is built without RTS_WITH_PORT_CHECK");
    if (check->port_check.clock == RTS_CLOCK_STANDS)
        return FINDING(FAILED, "it stands still; start the counter before rts_start, and check its "
                               "address. QEMU has no DWT");
    if (check->port_check.clock == RTS_CLOCK_GOES_BACK)
        return FINDING(
            FAILED,
            "it runs backwards; RTS_PORT_CLOCK_COUNTS_DOWN must say which way the counter goes");
    if (check->port_check.skew > 0)
        return FINDING(FAILED,
                       "it differs between the cores, by %t or more; all must read one counter",
                       evidence_ns(examination->evidence, check->port_check.skew));
    return FINDING(PASSED, "it runs forwards, the same for all cores");
}

/* The frame of that stretch which had waited least. */
static const struct arrival *promptest(const GArray *arrivals, guint from, guint to,
                                       double ticks_per_us)
{
    const struct arrival *all = (const void *)arrivals->data;
    const struct arrival *best = &all[from];
    for (const struct arrival *arrival = best; arrival < &all[to]; arrival++)
        if ((double)(int64_t)(arrival->ticks - best->ticks) >
            (double)(arrival->host_us - best->host_us) * ticks_per_us)
            best = arrival;
    return best;
}

static enum finding check_rate(const struct examination *examination, GString *words)
{
    const struct evidence *evidence = examination->evidence;
    const struct event *image = &evidence->description.image;
    const GArray *arrivals = evidence->arrivals;
    if (!examination->link->outlives_firmware || image->image.flags & RTS_IMAGE_TAKES_TURNS)
        return FINDING(UNCHECKED,
                       "only a target that runs in real time can be held against the host's clock");
    /* The first may have waited for the host. */
    guint first = arrivals->len / 8;
    guint third = (arrivals->len - first) / 3;
    const struct arrival *early = &g_array_index(arrivals, struct arrival, first);
    const struct arrival *late = &g_array_index(arrivals, struct arrival, arrivals->len - 1);
    double ticks_per_us = 0;
    for (unsigned round = 0; third > 0 && round < 3; round++) {
        ticks_per_us = (double)(int64_t)(late->ticks - early->ticks) /
                       (double)(late->host_us - early->host_us);
        early = promptest(arrivals, first, first + third, ticks_per_us);
        late = promptest(arrivals, arrivals->len - third, arrivals->len, ticks_per_us);
    }
    int64_t span_us = late->host_us - early->host_us;
    if (third == 0 || span_us < LEAST_RATE_SPAN_US / 2)
        return FINDING(UNCHECKED, "too few frames have come; give a longer --duration");
    double hz = ticks_per_us * G_USEC_PER_SEC;
    if (fabs(hz / (double)image->image.clock_hz - 1) >
        RATE_TOLERANCE_PERCENT / 100.0 + DELIVERY_JITTER_US / (double)span_us)
        return FINDING(
            FAILED,
            "the clock has the wrong rate: it runs at about %c Hz, and RTS_PORT_CLOCK_HZ says %c",
            (int64_t)hz, (int64_t)image->image.clock_hz);
    return FINDING(PASSED, "about %c Hz by the host's clock", (int64_t)hz);
}

static enum finding check_ticks(const struct examination *examination, GString *words)
{
    const struct evidence *evidence = examination->evidence;
    const struct event *check = port_check_of(examination);
    if (cost_ns(evidence, RTS_COST_EXCEPTION) == 0 && cost_ns(evidence, RTS_SWITCH) > 0)
        return FINDING(FAILED, "the agent's own interrupt is not taken; RTS_PORT_DRAIN_IRQ must be "
                               "a line that the chip has, "
                               "and interrupts must be open at rts_start");
    if (evidence->descriptions == 1 && !evidence->has_ended)
        return FINDING(
            FAILED,
            "the agent fell silent after its start; rts_hook_tick must be called on every core, "
            "from an interrupt that RTS_PORT_CEILING lets the agent mask");
    if (!check || elapsed_ns(evidence) < SETTLED_NS)
        return FINDING(UNCHECKED, check ? "the firmware has ended too soon"
                                        : "the agent is built without RTS_WITH_PORT_CHECK");
    for (int64_t core = 0; core < (int64_t)evidence->description.image.image.cores; core++)
        if (!(check->port_check.ticking >> core & 1))
            return FINDING(FAILED,
                           "core %c has no tick; it must call rts_start, and then rts_hook_tick "
                           "from its timer's interrupt",
                           core);
    return FINDING(PASSED, "every core has one");
}

static enum finding check_hooks(const struct examination *examination, GString *words)
{
    const struct evidence *evidence = examination->evidence;
    const struct event *check = port_check_of(examination);
    uint64_t faults = check ? check->port_check.hook_faults : 0;
    if (faults & RTS_HOOKS_LACK_EXIT)
        return FINDING(FAILED,
                       "they are unbalanced: an rts_hook_irq_enter has no rts_hook_irq_exit, "
                       "or the agent's interrupt is not the least urgent");
    if (faults & RTS_HOOKS_LACK_ENTRY)
        return FINDING(FAILED,
                       "they are unbalanced: an rts_hook_irq_exit has no rts_hook_irq_enter");
    if (faults & RTS_HOOKS_SKIP_DRAIN)
        return FINDING(FAILED, "rts_drain runs outside them; call it only from the agent's "
                               "interrupt, between its hooks");
    if (!check || !evidence->heard_cores)
        return FINDING(UNCHECKED, check ? "no events have come"
                                        : "the agent is built without RTS_WITH_PORT_CHECK");
    if (evidence->switches == 0)
        return FINDING(
            FAILED, "no thread has ever run; rts_hook_switch is missing from the context switch");
    return FINDING(PASSED, "threads switch, and every interrupt that begins also ends");
}

static enum finding check_room(const struct examination *examination, GString *words)
{
    const struct evidence *evidence = examination->evidence;
    bool is_trace = description_mode(&evidence->description) == RTS_MODE_TRACE;
    if (*evidence->complaint)
        return FINDING(FAILED, "%n; raise it in rts_config.h", evidence->complaint);
    if (is_trace && evidence->dropped_events > 0)
        return FINDING(
            FAILED,
            "the rings are too small for the load: %c events were dropped while the link took %c "
            "bytes a second; "
            "if it can take more, raise RTS_RING_BYTES, and otherwise use totals or fewer probes",
            evidence->dropped_events,
            (int64_t)(1e9 * (double)evidence->bytes / (double)MAX(elapsed_ns(evidence), 1)));
    if (evidence->untabled_calls > 0)
        return FINDING(FAILED, "%c calls found the table full; raise RTS_TABLE_ROWS",
                       evidence->untabled_calls);
    if (evidence->skipped_calls > 0)
        return FINDING(
            FAILED,
            "%c calls ran without their probes; raise RTS_CALL_DEPTH, or leave the probes out of "
            "handlers that are not caught or are above RTS_PORT_CEILING",
            evidence->skipped_calls);
    return evidence->heard_cores ? FINDING(PASSED, "no call was lost")
                                 : FINDING(UNCHECKED, "no events have come");
}

static enum finding tell_cost(const struct examination *examination, GString *words)
{
    const struct evidence *evidence = examination->evidence;
    const struct event *check = port_check_of(examination);
    if (cost_ns(evidence, RTS_SWITCH) <= 0 || (check && check->port_check.clock != RTS_CLOCK_RUNS))
        return FINDING(UNCHECKED, "it needs RTS_WITH_COSTS, and a clock that runs");
    int64_t call_ns =
        (int64_t)(cost_ns(evidence, RTS_COST_ENTRY) + cost_ns(evidence, RTS_COST_RETURN) + 0.5);
    append_phrase(words, call_ns > 0 ? "%t a call, " : "no probes; ", call_ns);
    return FINDING(
        PASSED, "%t a switch, %t an interrupt", (int64_t)(cost_ns(evidence, RTS_SWITCH) + 0.5),
        (int64_t)(cost_ns(evidence, RTS_IRQ_ENTER) + cost_ns(evidence, RTS_IRQ_EXIT) + 0.5));
}

const struct port_check port_checks[] = {
    {"build", check_build, false}, {"link", check_link, false}, {"clock", check_clock, true},
    {"rate", check_rate, true},    {"tick", check_ticks, true}, {"hooks", check_hooks, true},
    {"room", check_room, true},    {"cost", tell_cost, true},
};
const size_t port_check_count = G_N_ELEMENTS(port_checks);
