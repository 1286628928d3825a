/* A drone's flight computer: a sensor filter, a 1 kHz control loop, a radio and a flash logger. */
#ifndef DRONE_H
#define DRONE_H

#include "reef.h"

/* The optimiser would melt these steps into their threads, and then no probe could tell them apart.
 */
#define STEP __attribute__((noinline))

#define NS_PER_MS UINT64_C(1000000)

enum {
    AXES = 3,
    MOTORS = 4,
};

struct log_entry {
    uint32_t cycle;
    float attitude[AXES];
    float thrust[MOTORS];
};

/* The gyro and the flash share one bus. */
extern reef_mutex spi_bus;
extern reef_queue log_queue;
extern uint64_t landing_ns;

void spi_transfer(uint8_t *bytes, size_t length);

void sensor_thread(void *unused);
void sensor_read_attitude(float attitude[AXES]);
void control_thread(void *unused);
void telemetry_thread(void *unused);
void logger_thread(void *unused);

#endif
