/* Times the probes on an empty function. rtscope runs this itself, before it starts a program. */
#include <linux/mman.h>

#include "shadow.h"

enum {
    ROUNDS = 31,
    CALLS = 256,
};

void rts_subject_probed(void), rts_subject_plain(void);

static uint64_t time_calls(void (*subject)(void))
{
    uint64_t start = rts_ticks();
    for (unsigned i = 0; i < CALLS; i++)
        subject();
    return rts_ticks() - start;
}

static struct rts_call_cost measure_round(struct rts_linux_thread *thread)
{
    const struct rts_slot *slots = &thread->ring.slots[rts_position_of(thread->place)];
    uint64_t added = time_calls(rts_subject_probed) - time_calls(rts_subject_plain);
    uint64_t inner = 0;
    for (unsigned i = 0; i < CALLS; i++)
        inner += slots[2 * i + 1].stamp - slots[2 * i].stamp;
    inner = inner < added ? inner : added;
    return (struct rts_call_cost){(uint32_t)((inner << RTS_COST_FRACTION_BITS) / CALLS),
                                  (uint32_t)(((added - inner) << RTS_COST_FRACTION_BITS) / CALLS)};
}

/* The median round: an interrupt or a page fault may spoil any. */
static struct rts_call_cost measure(struct rts_linux_thread *thread)
{
    struct rts_call_cost rounds[ROUNDS];
    for (unsigned count = 0; count < ROUNDS; count++) {
        struct rts_call_cost round = measure_round(thread);
        unsigned at = count;
        for (; at > 0 && rounds[at - 1].inner + rounds[at - 1].outer > round.inner + round.outer;
             at--)
            rounds[at] = rounds[at - 1];
        rounds[at] = round;
    }
    return rounds[ROUNDS / 2];
}

void rts_measure_call(struct rts_call_cost *cost)
{
    struct scratch {
        struct rts_process process;
        struct rts_linux_thread thread;
    } *scratch = (void *)RTS_SYSTEM(mmap, 0, sizeof *scratch, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if ((long)scratch < 0)
        return;
    RTS_SYSTEM(madvise, (long)scratch->thread.ring.slots,
               (long)sizeof(struct rts_slot) * 2 * CALLS * (ROUNDS + 1), MADV_POPULATE_WRITE);
    scratch->process.restless_gap_ticks = scratch->process.calm_gap_ticks = INT32_MAX;
    rts_module.state = RTS_MODULE_ON;
    rts_module.process = &scratch->process;
    rts_thread_start(&scratch->thread, &scratch->process, 0);
    scratch->thread.limit = RTS_THREAD_SLOTS;
    scratch->thread.closing_checks = UINT16_MAX;
    *cost = measure(&scratch->thread);
    __builtin_ia32_wrgsbase64(0);
    RTS_SYSTEM(munmap, (long)scratch, sizeof *scratch);
}
