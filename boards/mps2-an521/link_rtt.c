/* A debug probe polls the trace from RAM, and the console has the UART. */
#include "an521.h"
#include "rtscope.h"

void an521_start_link(void)
{
    rts_rtt_start();
}
