/* Starts the agent in a firmware that was not written for it, and catches its interrupts. */
#include "target/agent/shadow.h"

#ifndef RTS_CALL_DEPTH
#define RTS_CALL_DEPTH 32
#endif
#ifndef RTS_PORT_CATCHES_IRQS
#define RTS_PORT_CATCHES_IRQS (__ARM_ARCH > 6)
#endif
#ifndef RTS_PORT_IRQS
#define RTS_PORT_IRQS 240
#endif
#ifndef RTS_PORT_IS_CAUGHT
#define RTS_PORT_IS_CAUGHT(irq) true
#endif

_Static_assert(RTS_PORT_DRAIN_IRQ < RTS_PORT_IRQS,
               "RTS_PORT_DRAIN_IRQ must be below RTS_PORT_IRQS");

#define CM_CCR CM_REGISTER(0xe000ed14U)
#define CM_DCCMVAC CM_REGISTER(0xe000ef68U)
#define CM_DEMCR CM_REGISTER(0xe000edfcU)
#define CM_DWT_CTRL CM_REGISTER(0xe0001000U)
#define CM_DWT_LAR CM_REGISTER(0xe0001fb0U)

enum {
    VECTORS = CM_FIRST_IRQ + RTS_PORT_IRQS,
    VECTOR_TABLE_BYTES = VECTORS <= 64 ? 256 : VECTORS <= 128 ? 512 : VECTORS <= 256 ? 1024 : 2048,
    /* Cycles. No firmware would start with this prime, so a change shows that it has taken over. */
    OWN_TICK_RELOAD = 65521,
    SHADOW_PLACES = RTS_WITH_ELF_PROBES || RTS_WITH_TOTALS ? RTS_CALL_DEPTH + 2 : 0,
    MAIN_PRIORITY = 0,
    DATA_CACHE_IS_ON = 1 << 16,
    CACHE_LINE_BYTES = 32,
};

typedef void rts_handler(void);

static rts_handler *const *firmwares_vectors[RTS_CORES];
static struct rts_thread main_threads[RTS_CORES];
static bool owns_systick[RTS_CORES];

RTS_INLINE bool is_own_tick(void)
{
    bool *owns = &owns_systick[rts_port_core_number()];
    return *owns && (*owns = CM_SYST_RVR == OWN_TICK_RELOAD);
}

RTS_INLINE void run_handler(const uint32_t *frame, rts_handler *handler)
{
    uint32_t exception = cm_exception_number();
    bool is_drain = exception == CM_FIRST_IRQ + RTS_PORT_DRAIN_IRQ;
    bool is_own = is_drain || (exception == CM_SYSTICK && is_own_tick());
    rts_hook_irq_enter(is_own ? RTS_DRAIN_IRQ : exception, frame);
    if (exception == CM_SYSTICK)
        rts_hook_tick();
    if (is_drain)
        rts_drain();
    else if (handler && !is_own)
        handler();
    rts_hook_irq_exit();
}

void rts_run_irq(rts_handler *handler)
{
    run_handler(NULL, handler);
}

#if RTS_PORT_CATCHES_IRQS
__attribute__((used)) static void rts_run_caught(const uint32_t *frame)
{
    run_handler(frame, firmwares_vectors[rts_port_core_number()][cm_exception_number()]);
}

__attribute__((naked)) static void rts_irq_entry(void)
{
    __asm__(CM_FIND_FRAME "push {r4, lr}\n\t"
                          "bl rts_run_caught\n\t"
                          "pop {r4, pc}");
}

/* The handlers before SysTick's look at the registers that they find, so they stay as they are. */
static void catch_irqs(unsigned core)
{
    __attribute__((aligned(VECTOR_TABLE_BYTES))) static rts_handler
        *tables[RTS_CORES][VECTOR_TABLE_BYTES / sizeof(rts_handler *)];
    for (int i = 0; i < VECTORS; i++) {
        int irq = i - CM_FIRST_IRQ;
        bool is_caught =
            i == CM_SYSTICK || irq == RTS_PORT_DRAIN_IRQ || (irq >= 0 && (RTS_PORT_IS_CAUGHT(irq)));
        tables[core][i] = is_caught ? rts_irq_entry : firmwares_vectors[core][i];
    }
#if RTS_WITH_SAMPLES
    tables[core][CM_FIRST_IRQ + RTS_PORT_SAMPLER_IRQ()] = rts_sampler_entry;
#endif
    /* The core fetches vectors past its data cache. */
    __asm__ volatile("dsb" : : : "memory");
    if (CM_CCR & DATA_CACHE_IS_ON)
        for (uintptr_t line = 0; line < VECTOR_TABLE_BYTES; line += CACHE_LINE_BYTES)
            CM_DCCMVAC = (uintptr_t)tables[core] + line;
    rts_port_take_interrupts();
    CM_VTOR = (uintptr_t)tables[core];
    rts_port_take_interrupts();
}
#else
#define catch_irqs(core) ((void)0)
#endif

static void start_clock_and_link(void)
{
#if RTS_PORT_CLOCK_IS_DWT
    CM_DEMCR |= 1U << 24;
    CM_DWT_LAR = 0xc5acce55U;
    CM_DWT_CTRL |= 1U;
#endif
    rts_wide_clock_set(0, 0);
#if RTS_PORT_LINK_IS_RTT && defined RTS_PORT_RTT_BLOCK
    rts_rtt_attach(RTS_PORT_RTT_BLOCK, RTS_PORT_RTT_CHANNEL);
#elif RTS_PORT_LINK_IS_RTT
    rts_rtt_start();
#endif
}

#define UNKNOWN_TOP (UINTPTR_MAX - 7)

/* At most the top of the main stack is known, so it gets no high-water mark. Without that, memory
 * may end anywhere above this frame, and samples must not look there. */
static void reach_down_from(struct rts_stack *stack, uintptr_t top)
{
    stack->size = stack->top = top == UNKNOWN_TOP ? (uintptr_t)__builtin_frame_address(0) : top;
}

static void start_main_thread(struct rts_thread *thread, struct rts_return *returns, uintptr_t top)
{
    rts_hook_thread_create(thread, "main", 0, MAIN_PRIORITY, 1U << rts_port_core_number(), NULL, 0,
                           NULL, 0);
    rts_shadow_init(&thread->shadow, returns, SHADOW_PLACES, 0, top + 1);
    reach_down_from(&thread->stack, top);
    rts_hook_wake(thread, RTS_WAKE_STARTED);
    rts_hook_switch(thread, RTS_YIELDED);
}

void rts_start(void)
{
    __extension__ static struct rts_return returns[RTS_CORES][2][SHADOW_PLACES];
    unsigned core = rts_port_core_number();
    rts_port_mask_t unmasked = rts_port_mask();
    /* A core that has no such register reads 0, where its table is. */
    firmwares_vectors[core] = (rts_handler *const *)CM_VTOR;
    uintptr_t top = (uintptr_t)firmwares_vectors[core][0];
    top = top > (uintptr_t)&core ? top : UNKNOWN_TOP;
    if (core == 0)
        start_clock_and_link();
    catch_irqs(core);
    cm_enable_irq(RTS_PORT_DRAIN_IRQ, CM_LOWEST_PRIORITY);
    rts_hook_core_start(NULL, 0, returns[core][0], SHADOW_PLACES);
    reach_down_from(&rts_cores[core].irq_stack, top);
    /* FreeRTOS starts its other cores on their idle tasks, and does not tell of it. */
    if (core == 0 || !RTS_WITH_FREERTOS)
        start_main_thread(&main_threads[core], returns[core][1], top);
    if (!(CM_SYST_CSR & CM_SYSTICK_IS_ON)) {
        cm_set_priority(CM_SYSTICK, CM_LOWEST_PRIORITY);
        owns_systick[core] = true;
        CM_SYST_RVR = OWN_TICK_RELOAD;
        CM_SYST_CVR = 0;
        CM_SYST_CSR = CM_SYSTICK_RUNS;
    }
    rts_port_restore(unmasked);
}

void rts_idle(void (*sleep)(void))
{
    struct rts_thread *thread = rts_running_thread();
    if (thread)
        rts_hook_idle(RTS_WAITS);
    if (sleep)
        sleep();
    else
        __asm__ volatile("dsb\n\twfi" : : : "memory");
    if (thread) {
        rts_hook_wake(thread, RTS_WAKE_EVENT);
        rts_hook_switch(thread, RTS_PREEMPTED);
    }
}
