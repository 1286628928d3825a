/* Reads the gyro when its interrupt says so, and filters the rates into an attitude. */
#include <string.h>

#include "drone.h"

enum {
    SAMPLES_PER_READ = 8,
    TAPS = 48,
};

static reef_sem samples_ready;
static float history[AXES][TAPS];
static _Atomic float estimate[AXES];

static void gyro_interrupt(void *unused)
{
    (void)unused;
    reef_sem_post(&samples_ready);
}

STEP static void gyro_read(int8_t samples[SAMPLES_PER_READ][AXES])
{
    memset(samples, 0, SAMPLES_PER_READ * sizeof samples[0]);
    reef_mutex_lock(&spi_bus);
    spi_transfer((uint8_t *)samples, SAMPLES_PER_READ * sizeof samples[0]);
    reef_mutex_unlock(&spi_bus);
}

STEP static float low_pass(float *taps, float sample)
{
    float sum = 0;
    for (unsigned i = TAPS - 1; i > 0; i--) {
        taps[i] = taps[i - 1];
        sum += taps[i] * (float)(i < TAPS / 2 ? i : TAPS - i);
    }
    taps[0] = sample;
    return sum * 4 / (TAPS * TAPS);
}

STEP static void update_attitude(const int8_t rates[AXES])
{
    for (unsigned axis = 0; axis < AXES; axis++)
        estimate[axis] = 0.98F * estimate[axis] + 0.0002F * low_pass(history[axis], rates[axis]);
}

void sensor_read_attitude(float attitude[AXES])
{
    for (unsigned axis = 0; axis < AXES; axis++)
        attitude[axis] = estimate[axis];
}

void sensor_thread(void *unused)
{
    (void)unused;
    reef_sem_init(&samples_ready, "samples_ready", 0);
    reef_timer_start("gyro", NS_PER_MS / 2, gyro_interrupt, NULL);
    while (reef_now_ns() < landing_ns) {
        int8_t samples[SAMPLES_PER_READ][AXES];
        reef_sem_wait(&samples_ready);
        gyro_read(samples);
        for (unsigned i = 0; i < SAMPLES_PER_READ; i++)
            update_attitude(samples[i]);
    }
}
