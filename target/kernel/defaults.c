/* The short forms of calls. */
#include "reef.h"

reef_thread *reef_thread_start(const char *name, void (*entry)(void *), void *arg, int priority,
                               unsigned core_mask)
{
    return reef_thread_start_with_stack(name, entry, arg, priority, core_mask,
                                        REEF_DEFAULT_STACK_BYTES);
}

void reef_timer_start(const char *name, uint64_t period_ns, void (*handler)(void *), void *arg)
{
    reef_timer_start_with_urgency(name, period_ns, handler, arg, REEF_URGENCY_NORMAL);
}
