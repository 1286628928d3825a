/* Prints by how many instructions the agent can hold up the most urgent interrupt, while it records
 * calls and ticks and sends them. An instruction takes 64 ns, which the clock can resolve. */
#include <stdlib.h>
#include <string.h>

#include "board.h"

enum {
    INSTRUCTION_NS = 64,
    /* A prime, so that the timer meets every phase of the loop. */
    PERIOD_TICKS = 4999,
    INTERRUPTS = 50000,
};

static volatile uint32_t interrupts, earliest = UINT32_MAX, latest;

RTS_NO_PROBE void Timer_Handler(void)
{
    uint32_t late = PERIOD_TICKS - REGISTER(0x40000004);
    REGISTER(0x4000000c) = 1;
    earliest = late < earliest ? late : earliest;
    latest = late > latest ? late : latest;
    interrupts++;
}

WHOLE static void subject(void)
{
    SPIN(200);
}

RTS_NO_PROBE void scenario(void)
{
    rts_start();
    board_start_tick();
    board_start_timer(PERIOD_TICKS, 0);
    while (interrupts < INTERRUPTS)
        subject();
    board_set_timer(TIMER_IRQ, 0);
    char text[16];
    unsigned instructions = (latest - earliest) * (1000000000 / BOARD_HZ) / INSTRUCTION_NS;
    __utoa(instructions, text, 10);
    rts_write_text(text, strlen(text));
}
