#include "rtscope_hooks.h"
#include "subject.h"

static struct rts_thread thread;

RTS_NO_PROBE void recorder_start(void)
{
    rts_hook_thread_create(&thread, "measured", 0, 1, 0, NULL, 0, NULL, 0);
}

RTS_NO_PROBE void recorder_switch(void)
{
    rts_hook_switch(&thread, RTS_PREEMPTED);
}
