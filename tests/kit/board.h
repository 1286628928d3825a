/* QEMU's Cortex-M boards, for firmware that is built with the kit. The build defines MICROBIT,
 * AN521 or neither, which is any of the other MPS2 images. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

#include "rtscope.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define WHOLE RTS_OPAQUE __attribute__((used))

#define SPIN(instructions)                                                                     \
    do {                                                                                       \
        unsigned rounds = (instructions) / 2;                                                  \
        __asm__ volatile(".syntax unified\n1: subs %0, #1\n\tbne 1b" : "+l"(rounds) : : "cc"); \
    } while (0)

#if defined MICROBIT
#define BOARD_HZ 16000000
#elif defined AN521
#define BOARD_HZ 20000000
#define BOARD_COUNTER 0x50302018
#define BOARD_UART 0x50200000
#else
#define BOARD_HZ 25000000
#define BOARD_COUNTER 0x40028018
#define BOARD_UART 0x40004000
#endif

enum {
    /* Of the MPS2 images with one core. */
    TIMER_IRQ = 8,
    SAMPLER_IRQ = 9,
    SPARE_IRQ = 20,
};

#ifdef __cplusplus
extern "C" {
#endif

size_t board_send(const uint8_t *bytes);
uint32_t board_count(void);
/* It repeats, until that is 0. */
void board_set_timer(unsigned irq, uint32_t ticks);
void board_start_timer(uint32_t ticks, uint8_t priority);
void board_start_tick(void);
void board_start_second_core(void (*entry)(void));
void board_end(void);

/* The scenario has any of these. */
void scenario(void);
void on_tick(void);
void Timer_Handler(void);

#ifdef __cplusplus
}
#endif

#endif
