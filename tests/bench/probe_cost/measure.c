/* Prints the instructions that a recorder adds to a call, and that it takes for a context switch.
 * The shortest of many batches counts: that one had no interrupt and sent nothing. */
#include <stdio.h>

#include "reef.h"
#include "subject.h"

enum {
    BATCHES = 200,
    BATCH_CALLS = 20,
};

__attribute__((noipa)) RTS_NO_PROBE static void plain_subject(void)
{
    __asm__ volatile("nop");
}

__attribute__((noipa)) RTS_NO_PROBE static void nothing(void)
{
}

__attribute__((noipa)) RTS_NO_PROBE static double cost_of(void (*function)(void))
{
    uint64_t shortest_ns = UINT64_MAX;
    for (unsigned batch = 0; batch < BATCHES; batch++) {
        unsigned previous = reef_irq_mask();
        uint64_t start_ns = reef_now_ns();
        for (unsigned i = 0; i < BATCH_CALLS; i++)
            function();
        uint64_t taken_ns = reef_now_ns() - start_ns;
        reef_irq_restore(previous);
        shortest_ns = taken_ns < shortest_ns ? taken_ns : shortest_ns;
    }
    return (double)shortest_ns / BATCH_CALLS;
}

RTS_NO_PROBE int main(void)
{
    recorder_start();
    double call = cost_of(probed_subject) - cost_of(plain_subject);
    /* The hook's own return counts, which `nothing` takes off. */
    double context_switch = cost_of(recorder_switch) - cost_of(nothing) + 1;
    printf("%.1f %.1f\n", call, context_switch);
    return 0;
}
