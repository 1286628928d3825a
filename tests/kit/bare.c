/* Main loops with no kernel. -DSCENARIO=name picks one. It is also C++. */
#include "board.h"

#define SCENARIO_FUNCTION(name) \
    __attribute__((unused, no_instrument_function)) static void name(void)

static volatile unsigned ticks, timer_calls;
static volatile float product = 1;

WHOLE static void leaf(void)
{
    SPIN(1000);
}

WHOLE static void middle(void)
{
    leaf();
    leaf();
    __asm__ volatile("nop");
}

void on_tick(void)
{
    ticks = ticks + 1;
}

WHOLE static void sample_adc(void)
{
    product = product * 1.0001F;
    SPIN(4000);
}

void Timer_Handler(void)
{
    REGISTER(0x4000000c) = 1;
    sample_adc();
    timer_calls = timer_calls + 1;
    if (timer_calls == 50)
        board_set_timer(TIMER_IRQ, 0);
}

WHOLE static void work(void)
{
    for (unsigned i = 0; i < 3000; i++)
        middle();
}

SCENARIO_FUNCTION(counts)
{
    rts_start();
    board_start_tick();
    work();
}

/* As a tickless kernel may, it comes upon the reload value of the agent's own tick. */
SCENARIO_FUNCTION(tickless)
{
    rts_start();
    board_start_tick();
    while (ticks == 0)
        rts_idle(NULL);
    REGISTER(0xe000e014) = 65521;
    for (unsigned i = 0; i < 100 && ticks < 5; i++)
        rts_idle(NULL);
}

WHOLE static float mix(float value)
{
    for (unsigned i = 0; i < 100; i++)
        value = value * 0.99F + 1;
    return value;
}

/* The handler changes the registers in which the loop keeps its values. */
SCENARIO_FUNCTION(interrupted)
{
    float expected = mix(mix(3));
    rts_start();
    board_start_timer(BOARD_HZ / 10000, 0x80);
    while (timer_calls < 50)
        if (mix(mix(3)) != expected)
            rts_stop(true, 1);
}

SCENARIO_FUNCTION(urgent)
{
    rts_start();
    board_start_timer(BOARD_HZ / 10000, 0);
    work();
}

WHOLE __attribute__((section(".ramfunc"))) static void from_ram(void)
{
    SPIN(100);
}

SCENARIO_FUNCTION(in_ram)
{
    rts_start();
    for (unsigned i = 0; i < 10; i++)
        from_ram();
    work();
}

static uint32_t own_base, own_since, own_divisor = 1;

#ifdef __cplusplus
extern "C"
#endif
    uint32_t
    own_count(void);

/* It wraps after 3 ms. */
RTS_NO_PROBE uint32_t own_count(void)
{
    return own_base + (own_divisor ? (board_count() - own_since) / own_divisor : 0) -
           BOARD_HZ / 333;
}

RTS_NO_PROBE static void divide_clock(uint32_t divisor)
{
    own_base = own_count() + BOARD_HZ / 333;
    own_since = board_count();
    own_divisor = divisor;
}

WHOLE static void sleep_deeply(void)
{
    __asm__ volatile("cpsid i");
    divide_clock(0);
    SPIN(2000000);
    divide_clock(1);
    rts_clock_has_stood(BOARD_HZ / 500);
    __asm__ volatile("cpsie i");
}

#ifdef OWN_CLOCK
SCENARIO_FUNCTION(changing_clock)
{
    rts_start();
    work();
    rts_idle(sleep_deeply);
    __asm__ volatile("cpsid i");
    divide_clock(4);
    rts_clock_runs_at(BOARD_HZ / 4);
    __asm__ volatile("cpsie i");
    work();
}
#endif

#ifdef SHARES_RTT
/* Its name, two channels each way, and nothing in them yet. */
__attribute__((section(".shared"))) uint32_t own_rtt_block[6 + 4 * 6];

SCENARIO_FUNCTION(shared_rtt)
{
    own_rtt_block[4] = own_rtt_block[5] = 2;
    __builtin_memcpy(own_rtt_block, "SEGGER RTT", sizeof "SEGGER RTT");
    rts_start();
    for (unsigned i = 0; i < 20; i++)
        middle();
}
#endif

static void idle_for_ever(void)
{
    for (;;)
        rts_idle(NULL);
}

static void start_and_idle(void)
{
    rts_start();
    idle_for_ever();
}

SCENARIO_FUNCTION(two_cores)
{
    rts_start();
    board_start_second_core(start_and_idle);
    idle_for_ever();
}

/* The faults that a port's macros cannot plant. */
SCENARIO_FUNCTION(endless)
{
#ifdef NEVER_SWITCHES
    /* Only what rts_start does first. */
    REGISTER(0xe000e100) = 1U << SPARE_IRQ;
    rts_hook_core_start(NULL, 0, NULL, 0);
    for (;;) {
        rts_hook_irq_enter(RTS_DRAIN_IRQ, NULL);
        rts_drain();
        rts_hook_irq_exit();
        SPIN(100000);
    }
#endif
    rts_start();
#if defined STOPS_TICK
    REGISTER(0xe000e010) = 0;
#elif defined ONLY_ENTERS
    rts_hook_irq_enter(1, NULL);
#elif defined ONLY_EXITS
    rts_hook_irq_exit();
#elif defined DRAINS_ITSELF
    rts_drain();
#endif
    for (;;) {
        for (unsigned i = 0; i < 5; i++)
            middle();
        rts_idle(NULL);
    }
}

__attribute__((no_instrument_function)) void scenario(void)
{
    SCENARIO();
}
