/* The FreeRTOS adapter's macros, in the order in which that kernel runs them, among variables that
 * have the names which they expect. One flow of control plays every task. */
#define configUSE_MUTEXES 1
#define configIDLE_TASK_NAME "IDLE"
#define configTICK_RATE_HZ 1000

#include "board.h"
#include "rtscope_freertos.h"

typedef uint32_t TickType_t;

struct task {
    char pcTaskName[16];
    unsigned uxPriority, uxBasePriority;
    uintptr_t uxTaskNumber;
    uint32_t *pxStack, *pxEndOfStack;
    bool xStateListItem;
    uint32_t stack[64];
};

struct queue {
    uint8_t ucQueueType;
    uintptr_t uxQueueNumber;
};

/* Here a task's list item only says whether it is ready. */
#define listIS_CONTAINED_WITHIN(list, item) (*(item))

static struct task control = {"control", 4, 4, .stack = {0}},
                   telemetry = {"telemetry", 2, 2, .stack = {0}},
                   logger = {"logger", 1, 1, .stack = {0}}, idle = {"IDLE", 0, 0, .stack = {0}};
static struct queue bus = {BUS_TYPE, 0}, samples = {0, 0};
static struct task *pxCurrentTCB;
static TickType_t xTickCount;
static const unsigned uxSchedulerSuspended, xPendedTicks;
static uint32_t first_tick;

void vPortEnterCritical(void);
void vPortExitCritical(void);

WHOLE static void crunch(void)
{
    SPIN(2000000);
}

WHOLE static void hold(void)
{
    SPIN(300000);
}

WHOLE static void steer(void)
{
    SPIN(100000);
}

#define KERNEL RTS_NO_PROBE __attribute__((noinline)) static

KERNEL void make_ready(struct task *task)
{
    traceMOVED_TASK_TO_READY_STATE(task);
    task->xStateListItem = true;
}

KERNEL void create(struct task *task)
{
    task->pxStack = task->stack;
    task->pxEndOfStack = task->stack + 62;
    for (unsigned i = 0; i < 50; i++)
        task->stack[i] = 0xa5a5a5a5;
    traceTASK_CREATE(task);
    make_ready(task);
}

KERNEL void switch_to(struct task *next)
{
    traceTASK_SWITCHED_OUT();
    pxCurrentTCB = next;
    traceTASK_SWITCHED_IN();
}

KERNEL void block_for(struct task *next)
{
    pxCurrentTCB->xStateListItem = false;
    switch_to(next);
}

KERNEL void tick(struct task *woken)
{
    while ((int32_t)(board_count() - first_tick - xTickCount * (BOARD_HZ / 1000)) < 0)
        SPIN(100);
    rts_hook_irq_enter(15, NULL);
    traceTASK_INCREMENT_TICK(xTickCount);
    xTickCount++;
    if (woken)
        make_ready(woken);
    rts_hook_irq_exit();
}

KERNEL void set_up(void)
{
    traceQUEUE_CREATE(&bus);
    traceQUEUE_SEND(&bus);
    traceQUEUE_REGISTRY_ADD(&bus, "spi_bus");
    traceQUEUE_CREATE(&samples);
    traceMALLOC(control.stack, 256);
    create(&control);
    create(&telemetry);
    create(&logger);
    create(&idle);
    pxCurrentTCB = &control;
    traceTASK_SWITCHED_IN();
    first_tick = board_count();
    tick(NULL);
}

/* The logger holds the bus when control wakes, and telemetry is ready. */
KERNEL void contend(void)
{
    bool inherits = bus.ucQueueType == 1;
    traceQUEUE_RECEIVE(&bus);
    traceQUEUE_SEND(&bus);
    traceTASK_DELAY_UNTIL(xTickCount + 1);
    block_for(&telemetry);
    traceTASK_NOTIFY_TAKE_BLOCK(0);
    block_for(&logger);
    traceQUEUE_RECEIVE(&bus);
    tick(&control);
    switch_to(&control);
    struct task *pxTCB = &telemetry;
    traceTASK_NOTIFY(0);
    make_ready(&telemetry);
    traceBLOCKING_ON_QUEUE_RECEIVE(&bus);
    if (inherits) {
        traceTASK_PRIORITY_INHERIT(&logger, 4);
    } else {
        block_for(&telemetry);
        traceTASK_NOTIFY_TAKE(0);
        crunch();
        traceTASK_DELETE(&telemetry);
    }
    block_for(&logger);
    hold();
    traceQUEUE_SEND(&bus);
    if (inherits)
        traceTASK_PRIORITY_DISINHERIT(&logger, logger.uxBasePriority);
    make_ready(&control);
    switch_to(&control);
    traceQUEUE_RECEIVE(&bus);
    steer();
    traceQUEUE_SEND(&bus);
}

KERNEL void time_out(void)
{
    traceBLOCKING_ON_QUEUE_RECEIVE(&samples);
    block_for(&logger);
    traceTASK_SUSPEND(&logger);
    block_for(&idle);
    SPIN(500000);
    make_ready(&control);
    switch_to(&control);
    traceQUEUE_RECEIVE_FAILED(&samples);
    vPortEnterCritical();
    SPIN(50000);
    vPortExitCritical();
    traceFREE(control.stack, 256);
}

RTS_NO_PROBE void scenario(void)
{
    rts_start();
    set_up();
    contend();
    time_out();
}
