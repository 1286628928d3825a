/* Compile this with the application's flags, so that its probes are the application's.
 * rtscope instrument always probes the functions whose names start with rts_subject_probed. */
#include "cost_subject.h"

#include "rtscope.h"

#define PROBED RTS_OPAQUE __attribute__((used))
#define PLAIN RTS_OPAQUE __attribute__((used, no_instrument_function))
#define BODY __asm__ volatile("nop\n\tnop")

PROBED void rts_subject_probed(void)
{
    BODY;
}

PLAIN void rts_subject_plain(void)
{
    BODY;
}

PROBED int rts_subject_probed_sum(int a, int b, int c, int d)
{
    BODY;
    return a + b + c + d;
}

PLAIN int rts_subject_plain_sum(int a, int b, int c, int d)
{
    BODY;
    return a + b + c + d;
}
