/* Holds an emulated UART, which ignores its baud rate, to that of a real one with a 32-byte FIFO.
 * The caller keeps other cores out. */
#ifndef DRIVERS_PACE_H
#define DRIVERS_PACE_H

#include <stddef.h>
#include <stdint.h>

/* Times are in 256ths of a tick. */
struct pace {
    uint64_t byte_time, empty_at;
};

/* A rate of 0 holds nothing back. */
void pace_start(struct pace *pace, uint32_t baud);

/* How many of the bytes may go now; and then, how many did. */
size_t pace_allow(struct pace *pace, size_t wanted);
size_t pace_spend(struct pace *pace, size_t sent);

/* The clock at which there is room again, and a wait for that. These two need no turn. */
uint64_t pace_ready_at(const struct pace *pace);
void pace_wait(const struct pace *pace);

#endif
