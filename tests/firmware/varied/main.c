#include <stdlib.h>

#include "../scenario.h"
#include "varied.h"

static char outputs[4][16384];
static FILE *files[4];

/* Floating point and a library call, in the middle of whatever runs. */
static void disturb(void *unused)
{
    static volatile double value = 1;
    static volatile int64_t divisor = 7;
    int64_t quotient = ((int64_t)(intptr_t)unused + INT64_MAX / 2) / divisor;
    value = value * 1.0001 + (double)quotient;
}

static void run_part(void *number)
{
    static void (*const parts[])(FILE *) = {try_mathematics, try_c_library, try_control_flow,
                                            try_cxx};
    reef_timer_start("disturb", 23 * NS_PER_US, disturb, NULL);
    parts[(unsigned)number](files[(unsigned)number]);
}

int main(void)
{
    for (unsigned i = 0; i < 4; i++)
        files[i] = fmemopen(outputs[i], sizeof outputs[i], "w");
    run_threads(run_part, 4, false);
    for (unsigned i = 0; i < 4; i++) {
        fclose(files[i]);
        fputs(outputs[i], stdout);
    }
    return 0;
}
