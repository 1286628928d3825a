/* FreeRTOS's tasks, as threads. The kernel holds its own lock around all of these. */
#include "adapter.h"

#ifndef RTS_FREERTOS_TASKS
#define RTS_FREERTOS_TASKS 16
#endif

enum {
    /* The exception in which the kernel switches. */
    SWITCH_EXCEPTION = 14,
    /* Where a new task's first address lies below the end of its stack, in words. */
    ENTRY_BELOW_END = 2,
    /* So small a part of a tick's lateness is put down to drift. */
    DRIFT_PARTS = 64,
};

static struct rts_task task_pool[RTS_FREERTOS_TASKS];

static struct switching {
    bool has_begun, has_started_kernel;
    enum rts_switch_reason reason;
    /* NULL for an idle task. */
    struct rts_thread *running;
    /* For all the tasks that found the pool empty. */
    struct rts_thread stand_in;
    bool has_stand_in;
} switchings[RTS_CORES];

/* The clock's lower half when the kernel's tick 0 began, or would have. */
static uint32_t tick_origin, tick_period;

/* Numbers that are no task's address. */
enum {
    UNFOLLOWED_TASK,
    IDLE_TASK,
};

struct rts_task *rts_freertos_task(uintptr_t number)
{
    return number - (uintptr_t)task_pool < sizeof task_pool ? (struct rts_task *)number : NULL;
}

static bool starts_with(const char *text, const char *start)
{
    while (*start && *start == *text)
        start++, text++;
    return !*start;
}

static uint32_t mask_for_agent(uint32_t core_mask)
{
    return core_mask == UINT32_MAX ? 0 : core_mask;
}

uintptr_t rts_freertos_create_task(const char *name, const char *idle_name, unsigned priority,
                                   uint32_t core_mask, const void *stack, const void *stack_end)
{
    if (priority == 0 && starts_with(name, idle_name))
        return IDLE_TASK;
    struct rts_task *task = task_pool;
    while (task->is_alive || task->is_running)
        if (++task == task_pool + RTS_FREERTOS_TASKS)
            return UNFOLLOWED_TASK;
    task->name = name;
    task->awaited = NULL;
    task->is_alive = task->is_blocked = task->is_new = true;
    task->is_asleep = task->has_notices = task->is_notified = false;
    rts_hook_thread_create(&task->thread, name, ((const uintptr_t *)stack_end)[-ENTRY_BELOW_END],
                           priority, mask_for_agent(core_mask), stack,
                           (uintptr_t)stack_end - (uintptr_t)stack, task->returns,
                           sizeof task->returns / sizeof task->returns[0]);
    return (uintptr_t)task;
}

void rts_freertos_delete_task(uintptr_t number)
{
    struct rts_task *task = rts_freertos_task(number);
    if (!task)
        return;
    rts_hook_stack_release(&task->thread);
    rts_hook_thread_exit(&task->thread);
    task->is_alive = false;
}

void rts_freertos_set_priority(uintptr_t number, unsigned base, unsigned effective)
{
    struct rts_task *task = rts_freertos_task(number);
    if (task)
        rts_hook_thread_priority(&task->thread, base, effective);
}

void rts_freertos_set_cores(uintptr_t number, uint32_t core_mask)
{
    struct rts_task *task = rts_freertos_task(number);
    if (task)
        rts_hook_thread_cores(&task->thread, mask_for_agent(core_mask));
}

/* The kernel also says this when it moves a ready task to the list of another priority. */
void rts_freertos_make_ready(uintptr_t number)
{
    struct rts_task *task = rts_freertos_task(number);
    if (!task || !task->is_blocked)
        return;
    rts_hook_wake(&task->thread, task->is_new      ? RTS_WAKE_STARTED
                                 : task->is_asleep ? RTS_WAKE_TIME
                                                   : RTS_WAKE_EVENT);
    task->is_blocked = task->is_asleep = task->is_new = false;
}

void rts_freertos_suspend(uintptr_t number)
{
    struct rts_task *task = rts_freertos_task(number);
    if (task)
        task->is_blocked = true;
}

/* The scheduler counts as an interrupt, so that its time is no task's. */
void rts_freertos_switch_out(uintptr_t number, bool is_ready)
{
    rts_hook_irq_enter(SWITCH_EXCEPTION, NULL);
    struct switching *switching = &switchings[rts_running_core()];
    struct rts_task *task = rts_freertos_task(number);
    switching->has_begun = true;
    switching->reason = RTS_PREEMPTED;
    if (!task)
        return;
    task->is_running = false;
    task->is_blocked = !is_ready;
    if (!is_ready)
        switching->reason = !task->is_alive ? RTS_EXITED : task->is_asleep ? RTS_SLEEPS : RTS_WAITS;
}

static struct rts_thread *stand_in(struct switching *switching)
{
    if (!switching->has_stand_in)
        rts_hook_thread_create(&switching->stand_in, "RTS_FREERTOS_TASKS is too low", 0, 0, 0, NULL,
                               0, NULL, 0);
    switching->has_stand_in = true;
    return &switching->stand_in;
}

void rts_freertos_switch_in(uintptr_t number)
{
    struct switching *switching = &switchings[rts_running_core()];
    struct rts_task *task = rts_freertos_task(number);
    struct rts_thread *running =
        switching->has_started_kernel ? switching->running : rts_running_thread();
    struct rts_thread *next = task                  ? &task->thread
                              : number == IDLE_TASK ? NULL
                                                    : stand_in(switching);
    if (task)
        task->is_running = true;
    /* What has started the kernel never runs again. */
    if (!switching->has_started_kernel && running) {
        rts_hook_thread_exit(running);
        switching->reason = RTS_EXITED;
    }
    switching->has_started_kernel = true;
    switching->running = next;
    if (next && next != running)
        rts_hook_switch(next, switching->reason);
    else if (next != running)
        rts_hook_idle(switching->reason);
    if (switching->has_begun)
        rts_hook_irq_exit();
    switching->has_begun = false;
}

/* A tick is never early, so the earliest shows best when they are due. One that is whole periods
 * late follows ticks that the kernel has missed. */
void rts_freertos_tick(uint32_t tick, uint32_t tick_hz)
{
    uint32_t now = (uint32_t)rts_clock();
    bool is_first = tick_period == 0;
    tick_period = rts_clock_hz() / tick_hz;
    uint32_t lateness = now - tick * tick_period - tick_origin;
    uint32_t part = is_first || (int32_t)lateness < 0 ? 0 : lateness % tick_period;
    tick_origin += lateness - part + part / DRIFT_PARTS;
}

void rts_freertos_sleep(uint32_t tick, int64_t delay, const void *caller)
{
    struct rts_task *task = rts_freertos_task((uintptr_t)rts_running_thread());
    if (!task)
        return;
    task->is_blocked = task->is_asleep = delay > 0;
    /* Before the first tick the time is not known, and the wake-up tells it. */
    if (tick_period == 0)
        return;
    uint64_t now = rts_clock();
    int64_t began = (int32_t)(tick_origin + tick * tick_period - (uint32_t)now);
    rts_hook_sleep(now + (uint64_t)(began + delay * tick_period), caller);
}
