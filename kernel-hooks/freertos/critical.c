/* FreeRTOS's critical sections, which the linker's --wrap sends here: it has no macros for them on
 * one core. */
#include "adapter.h"

static unsigned critical_depths[RTS_CORES];

/* The kernel has one pair or the other. */
#define WRAP_CRITICAL(enter, leave)                     \
    __attribute__((weak)) void __real_##enter(void);    \
    __attribute__((weak)) void __real_##leave(void);    \
    void __wrap_##enter(void);                          \
    void __wrap_##leave(void);                          \
                                                        \
    void __wrap_##enter(void)                           \
    {                                                   \
        __real_##enter();                               \
        if (critical_depths[rts_running_core()]++ == 0) \
            rts_hook_mask(RTS_CALLER);                  \
    }                                                   \
                                                        \
    void __wrap_##leave(void)                           \
    {                                                   \
        if (--critical_depths[rts_running_core()] == 0) \
            rts_hook_unmask();                          \
        __real_##leave();                               \
    }

WRAP_CRITICAL(vPortEnterCritical, vPortExitCritical)
WRAP_CRITICAL(vTaskEnterCritical, vTaskExitCritical)
