#include "board.h"

#include <string.h>

enum {
    VECTORS = 48,
    STACK_BYTES = 4096,
};

extern char data_start[], data_end[], data_image[], bss_end[], stack_top[];
void Reset_Handler(void);

#ifdef MICROBIT
size_t board_send(const uint8_t *bytes)
{
    REGISTER(0x4000211c) = 0;
    REGISTER(0x4000251c) = *bytes;
    return 1;
}

uint32_t board_count(void)
{
    REGISTER(0x40008040) = 1;
    return REGISTER(0x40008540);
}

static void start_devices(void)
{
    REGISTER(0x40002500) = 4;
    REGISTER(0x40002008) = 1;
    REGISTER(0x40008508) = 3;
    REGISTER(0x40008510) = 0;
    REGISTER(0x40008000) = 1;
}

static void run_tick(void)
{
    rts_run_irq(on_tick);
}

static void run_agent(void)
{
    rts_run_irq(NULL);
}

#define HANDLERS [15] = run_tick, [16 + SPARE_IRQ] = run_agent
#else
size_t board_send(const uint8_t *bytes)
{
    if (REGISTER(BOARD_UART + 4) & 1)
        return 0;
    REGISTER(BOARD_UART) = *bytes;
    return 1;
}

uint32_t board_count(void)
{
    return REGISTER(BOARD_COUNTER);
}

static void start_devices(void)
{
    REGISTER(BOARD_UART + 16) = BOARD_HZ / 115200;
    REGISTER(BOARD_UART + 8) = 3;
}

#define HANDLERS [15] = on_tick, [16 + TIMER_IRQ] = Timer_Handler, [16 + SPARE_IRQ] = on_tick
#endif

void board_set_timer(unsigned irq, uint32_t ticks)
{
    uintptr_t timer = 0x40000000 + 0x1000 * (irq - TIMER_IRQ);
    REGISTER(timer) = 0;
    REGISTER(timer + 12) = 1;
    REGISTER(0xe000e280) = 1U << irq;
    REGISTER(timer + 8) = ticks;
    REGISTER(timer) = ticks ? 9 : 0;
}

void board_start_timer(uint32_t ticks, uint8_t priority)
{
    ((volatile uint8_t *)0xe000e400)[TIMER_IRQ] = priority;
    REGISTER(0xe000e100) = 1U << TIMER_IRQ;
    board_set_timer(TIMER_IRQ, ticks);
}

void board_start_tick(void)
{
    REGISTER(0xe000e010) = 4;
    REGISTER(0xe000e014) = BOARD_HZ / 1000 - 1;
    REGISTER(0xe000e018) = 0;
    REGISTER(0xe000e010) = 7;
}

void board_start_second_core(void (*entry)(void))
{
    static uint64_t stack[STACK_BYTES / sizeof(uint64_t)];
    __attribute__((aligned(256))) static uintptr_t table[VECTORS];
    table[0] = (uintptr_t)stack + sizeof stack;
    table[1] = (uintptr_t)entry;
    REGISTER(0x50021114) = (uintptr_t)table;
    REGISTER(0x50021118) = 0;
}

void board_end(void)
{
    rts_stop(false, 0);
    register uint32_t request __asm__("r0") = 0x18;
    register uint32_t reason __asm__("r1") = 0x20026;
    __asm__ volatile("bkpt 0xab" : : "r"(request), "r"(reason));
}

__attribute__((weak)) void on_tick(void)
{
}

__attribute__((weak)) void Timer_Handler(void)
{
}

/* With probes, these two have theirs before RAM is ready. */
void Reset_Handler(void)
{
#ifdef __ARM_FP
    REGISTER(0xe000ed88) = 0xf << 20;
#endif
    memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(data_end, 0, (uintptr_t)bss_end - (uintptr_t)data_end);
    start_devices();
    scenario();
    board_end();
}

__attribute__((used, section(".vectors"))) static void (*const vectors[VECTORS])(void) = {
    (void (*)(void))stack_top, Reset_Handler, HANDLERS};

/* For freertos_script.c: the linker wraps only calls from one file to another. */
void vPortEnterCritical(void);
void vPortExitCritical(void);

void vPortEnterCritical(void)
{
    __asm__ volatile("cpsid i");
}

void vPortExitCritical(void)
{
    __asm__ volatile("cpsie i");
}
