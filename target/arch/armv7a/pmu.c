/* The performance monitor. */
#include "arch.h"

enum {
    EVENT_INSTRUCTION_RETIRED = 8,
};

bool arch_counts_instructions(void)
{
    uint32_t count;
    __asm__ volatile("mcr p15, 0, %[zero], c9, c12, 5\n\tisb\n\t" /* PMSELR: counter 0 */
                     "mcr p15, 0, %[event], c9, c13, 1\n\t"       /* PMXEVTYPER */
                     "mcr p15, 0, %[zero], c9, c13, 2\n\t"        /* PMXEVCNTR */
                     "mcr p15, 0, %[one], c9, c12, 1\n\t"         /* PMCNTENSET */
                     "mcr p15, 0, %[one], c9, c12, 0\n\tisb\n\t"  /* PMCR: on */
                     "mrc p15, 0, %[count], c9, c13, 2\n\t"
                     "mcr p15, 0, %[zero], c9, c12, 0\n\t"
                     "mcr p15, 0, %[one], c9, c12, 2" /* PMCNTENCLR */
                     : [count] "=&r"(count)
                     : [zero] "r"(0), [one] "r"(1), [event] "r"(EVENT_INSTRUCTION_RETIRED));
    return count != 0;
}
