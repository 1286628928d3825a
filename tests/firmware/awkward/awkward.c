#include <setjmp.h>

#include "../scenario.h"

#define IN_BOTH(F, name) F(name##_arm) F(name##_thumb)
/* clang-format off */
#define FUNCTIONS(F) \
    IN_BOTH(F, literal) IN_BOTH(F, literal_pair) IN_BOTH(F, literal_float) IN_BOTH(F, address) \
    IN_BOTH(F, condition) IN_BOTH(F, branch) IN_BOTH(F, loop) IN_BOTH(F, call_first) \
    IN_BOTH(F, runs_on) IN_BOTH(F, jumps_inside) IN_BOTH(F, flags) IN_BOTH(F, reads_link) \
    IN_BOTH(F, jumps_to_reader) IN_BOTH(F, reads_pc) IN_BOTH(F, lends_frame) \
    F(zero_test_thumb) F(entered_early_thumb) F(enters_early_thumb) F(crowded_thumb) \
    F(changes_set_thumb) F(has_data_arm)
/* clang-format on */

#define DECLARE(name) unsigned name(unsigned);
FUNCTIONS(DECLARE)

WHOLE static void try_entries(unsigned input)
{
#define TRY(name) printf(#name " %x\n", name(input));
    FUNCTIONS(TRY)
}

SCENARIO_FUNCTION(entries)
{
    for (unsigned input = 0; input < 4; input++)
        try_entries(input);
}

WHOLE static void after(void)
{
    __asm__ volatile("nop\n\tnop");
}

static unsigned pong(unsigned count);

WHOLE static unsigned ping(unsigned count)
{
    return count == 0 ? 7 : pong(count - 1);
}

WHOLE static unsigned pong(unsigned count)
{
    return count == 0 ? 9 : ping(count - 1);
}

WHOLE static void rally(unsigned count)
{
    printf("%u\n", ping(count));
    after();
    __asm__ volatile("nop");
}

SCENARIO_FUNCTION(tail_calls)
{
    rally(9);
}

/* More than the 2,049 that the shadow stack of a 16 KiB stack holds. */
SCENARIO_FUNCTION(endless_tail_calls)
{
    rally(9999);
}

static void *quiet_landing[5];

/* Nothing tells the agent of this jump. */
WHOLE static void jump_quietly(unsigned depth)
{
    if (depth == 0)
        __builtin_longjmp(quiet_landing, 1);
    if (depth < 9)
        jump_quietly(depth - 1);
    __asm__ volatile("nop");
}

WHOLE static void go_down(void)
{
    jump_quietly(3);
    __asm__ volatile("nop");
}

WHOLE static void land_quietly(bool calls_after)
{
    if (__builtin_setjmp(quiet_landing) == 0)
        go_down();
    if (calls_after)
        after();
    __asm__ volatile("nop");
}

WHOLE static void jump_twice(void)
{
    land_quietly(true);
    land_quietly(false);
    after();
    __asm__ volatile("nop");
}

SCENARIO_FUNCTION(unreported_jumps)
{
    jump_twice();
}

WHOLE static void large_leaf(void)
{
    volatile char buffer[1000];
    buffer[0] = 1;
    buffer[0]++;
}

WHOLE static void large_caller(void)
{
    volatile char buffer[4000];
    buffer[0] = 1;
    large_leaf();
    after();
    buffer[0]++;
}

WHOLE static void never_runs(void)
{
    after();
    __asm__ volatile("nop");
}

WHOLE static void decide(void (*action)(void))
{
    if (!action)
        never_runs();
    else
        action();
    __asm__ volatile("nop");
}

SCENARIO_FUNCTION(stacks)
{
    decide(large_caller);
    ping(1);
}

SCENARIO_MAIN
