/* The only function of this program that has probes. */
#include "subject.h"

__attribute__((noipa)) void probed_subject(void)
{
    __asm__ volatile("nop");
}
