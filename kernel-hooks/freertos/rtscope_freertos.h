/* FreeRTOS's trace macros, for rtscope. Include this at the end of FreeRTOSConfig.h.
 * They expand inside the kernel's own files, and use names that are in scope there. */
#ifndef RTSCOPE_FREERTOS_H
#define RTSCOPE_FREERTOS_H
#ifndef __ASSEMBLER__

#include "rtscope_hooks.h"

#if RTS_ENABLED
#if !RTS_WITH_FREERTOS
#error "rts_config.h: #define RTS_WITH_FREERTOS 1"
#endif

/* For the numbers that the kernel keeps for a tracer, and both ends of each stack. */
#undef configUSE_TRACE_FACILITY
#define configUSE_TRACE_FACILITY 1
#undef configRECORD_STACK_HIGH_ADDRESS
#define configRECORD_STACK_HIGH_ADDRESS 1

#ifdef __cplusplus
extern "C" {
#endif

/* A task or a queue is known by the number that its creation gives; 0 is one that is not followed.
 */
uintptr_t rts_freertos_create_task(const char *name, const char *idle_name, unsigned priority,
                                   uint32_t core_mask, const void *stack, const void *stack_end);
void rts_freertos_delete_task(uintptr_t task);
void rts_freertos_set_priority(uintptr_t task, unsigned base, unsigned effective);
void rts_freertos_set_cores(uintptr_t task, uint32_t core_mask);
void rts_freertos_make_ready(uintptr_t task);
void rts_freertos_suspend(uintptr_t task);
void rts_freertos_switch_out(uintptr_t task, bool is_ready);
void rts_freertos_switch_in(uintptr_t task);

/* The kernel's tick of that number begins now. A sleep is due `delay` ticks after `tick` began. */
void rts_freertos_tick(uint32_t tick, uint32_t tick_hz);
void rts_freertos_sleep(uint32_t tick, int64_t delay, const void *caller);

uintptr_t rts_freertos_create_queue(unsigned type);
void rts_freertos_name_queue(uintptr_t queue, const char *name);
void rts_freertos_delete_queue(uintptr_t queue);
void rts_freertos_wait(uintptr_t queue, const void *caller);
void rts_freertos_take(uintptr_t queue, const void *caller);
void rts_freertos_give(uintptr_t queue);
void rts_freertos_give_up(void);

void rts_freertos_await_notice(const void *caller);
void rts_freertos_take_notice(const void *caller);
void rts_freertos_notify(uintptr_t task);

#ifdef __cplusplus
}
#endif

#define RTS_CALLER __builtin_return_address(0)

#if defined configUSE_CORE_AFFINITY && configUSE_CORE_AFFINITY
#define RTS_CORES_OF(tcb) ((uint32_t)(tcb)->uxCoreAffinityMask)
#else
#define RTS_CORES_OF(tcb) 0
#endif

#define traceTASK_CREATE(tcb)                                                                     \
    ((tcb)->uxTaskNumber = rts_freertos_create_task(                                              \
         (tcb)->pcTaskName, configIDLE_TASK_NAME, (unsigned)(tcb)->uxPriority, RTS_CORES_OF(tcb), \
         (tcb)->pxStack, (tcb)->pxEndOfStack))
#define traceTASK_DELETE(tcb) rts_freertos_delete_task((tcb)->uxTaskNumber)
#define traceTASK_SUSPEND(tcb) rts_freertos_suspend((tcb)->uxTaskNumber)
#define traceMOVED_TASK_TO_READY_STATE(tcb) rts_freertos_make_ready((tcb)->uxTaskNumber)
#define traceRETURN_vTaskCoreAffinitySet() \
    rts_freertos_set_cores(pxTCB->uxTaskNumber, RTS_CORES_OF(pxTCB))

/* A task that runs stays on the ready list unless it has blocked. */
#define traceTASK_SWITCHED_OUT()                                                                  \
    rts_freertos_switch_out(pxCurrentTCB->uxTaskNumber,                                           \
                            listIS_CONTAINED_WITHIN(&pxReadyTasksLists[pxCurrentTCB->uxPriority], \
                                                    &pxCurrentTCB->xStateListItem))
#define traceTASK_SWITCHED_IN() rts_freertos_switch_in(pxCurrentTCB->uxTaskNumber)

#if defined configUSE_MUTEXES && configUSE_MUTEXES
/* A task that has inherited more keeps that. */
#define traceTASK_PRIORITY_SET(tcb, priority)                                                   \
    rts_freertos_set_priority(                                                                  \
        (tcb)->uxTaskNumber, (unsigned)(priority),                                              \
        (unsigned)((tcb)->uxPriority == (tcb)->uxBasePriority || (priority) > (tcb)->uxPriority \
                       ? (priority)                                                             \
                       : (tcb)->uxPriority))
#define traceTASK_PRIORITY_INHERIT(tcb, priority)                                   \
    rts_freertos_set_priority((tcb)->uxTaskNumber, (unsigned)(tcb)->uxBasePriority, \
                              (unsigned)(priority))
#define traceTASK_PRIORITY_DISINHERIT traceTASK_PRIORITY_INHERIT
#else
#define traceTASK_PRIORITY_SET(tcb, priority) \
    rts_freertos_set_priority((tcb)->uxTaskNumber, (unsigned)(priority), (unsigned)(priority))
#endif

/* Ticks that come while the scheduler is suspended are counted later, and then tell nothing of
 * time. */
#define traceTASK_INCREMENT_TICK(count)                                               \
    do {                                                                              \
        if (uxSchedulerSuspended == 0 && xPendedTicks == 0)                           \
            rts_freertos_tick((uint32_t)(count) + 1, (uint32_t)(configTICK_RATE_HZ)); \
    } while (0)
#define traceTASK_DELAY() \
    rts_freertos_sleep((uint32_t)xTickCount, (int64_t)xTicksToDelay, RTS_CALLER)
#define traceTASK_DELAY_UNTIL(due) \
    rts_freertos_sleep((uint32_t)xTickCount, (int64_t)(TickType_t)((due)-xTickCount), RTS_CALLER)
/* The next job of a task that has overrun was due already. */
#define traceRETURN_xTaskDelayUntil(has_slept)                                \
    do {                                                                      \
        if (!(has_slept))                                                     \
            rts_freertos_sleep((uint32_t)*pxPreviousWakeTime, 0, RTS_CALLER); \
    } while (0)

#define traceQUEUE_CREATE(queue) \
    ((queue)->uxQueueNumber = rts_freertos_create_queue((queue)->ucQueueType))
#define traceQUEUE_REGISTRY_ADD(queue, name) rts_freertos_name_queue((queue)->uxQueueNumber, name)
#define traceQUEUE_DELETE(queue) rts_freertos_delete_queue((queue)->uxQueueNumber)
#define traceBLOCKING_ON_QUEUE_RECEIVE(queue) rts_freertos_wait((queue)->uxQueueNumber, RTS_CALLER)
#define traceBLOCKING_ON_QUEUE_PEEK traceBLOCKING_ON_QUEUE_RECEIVE
#define traceBLOCKING_ON_QUEUE_SEND traceBLOCKING_ON_QUEUE_RECEIVE
#define traceQUEUE_RECEIVE(queue) rts_freertos_take((queue)->uxQueueNumber, RTS_CALLER)
#define traceQUEUE_RECEIVE_FROM_ISR traceQUEUE_RECEIVE
#define traceQUEUE_SEND(queue) rts_freertos_give((queue)->uxQueueNumber)
#define traceQUEUE_SEND_FROM_ISR traceQUEUE_SEND
#define traceQUEUE_RECEIVE_FAILED(queue) rts_freertos_give_up()
#define traceQUEUE_PEEK_FAILED traceQUEUE_RECEIVE_FAILED
#define traceQUEUE_SEND_FAILED traceQUEUE_RECEIVE_FAILED

#define traceTASK_NOTIFY_TAKE_BLOCK(...) rts_freertos_await_notice(RTS_CALLER)
#define traceTASK_NOTIFY_WAIT_BLOCK traceTASK_NOTIFY_TAKE_BLOCK
#define traceTASK_NOTIFY_TAKE(...) rts_freertos_take_notice(RTS_CALLER)
#define traceTASK_NOTIFY_WAIT traceTASK_NOTIFY_TAKE
#define traceTASK_NOTIFY(...) rts_freertos_notify(pxTCB->uxTaskNumber)
#define traceTASK_NOTIFY_FROM_ISR traceTASK_NOTIFY
#define traceTASK_NOTIFY_GIVE_FROM_ISR traceTASK_NOTIFY

#define traceMALLOC(block, bytes) rts_hook_allocate(block, bytes)
#define traceFREE(block, bytes) rts_hook_free(block)

#endif
#endif
#endif
