/* A sensor that is read every millisecond, and a thread that smooths its readings. reef.h, below
 * build/, describes the kernel's calls. */
#include <stdio.h>

#include "reef.h"

/* An inlined function has no probe, and its time is its caller's. */
#define PROBED __attribute__((noinline))

enum {
    READINGS = 100,
    PERIOD_US = 1000,
    WINDOW = 32,
    SENSOR_PRIORITY = 24,
    ANY_CORE = 0,
};

static reef_queue readings;

PROBED static int read_sensor(void)
{
    static volatile unsigned noise = 1;
    noise = noise * 1103515245 + 12345;
    return (int)(noise >> 22);
}

PROBED static int smooth(int reading)
{
    static volatile int window[WINDOW];
    static unsigned next;
    int sum = 0;
    window[next++ % WINDOW] = reading;
    for (int i = 0; i < WINDOW; i++)
        sum += window[i];
    return sum / WINDOW;
}

static void sensor_thread(void *unused)
{
    (void)unused;
    rts_set_deadline_us(PERIOD_US / 2);
    uint64_t due_ns = reef_now_ns();
    for (int i = 0; i < READINGS; i++) {
        reef_sleep_until(due_ns += UINT64_C(1000) * PERIOD_US);
        int reading = read_sensor();
        reef_queue_send(&readings, &reading);
    }
}

int main(void)
{
    static int storage[8];
    reef_queue_init(&readings, "readings", storage, sizeof storage[0],
                    sizeof storage / sizeof storage[0]);
    reef_thread *sensor =
        reef_thread_start("sensor", sensor_thread, NULL, SENSOR_PRIORITY, ANY_CORE);
    int level = 0;
    for (int i = 0; i < READINGS; i++) {
        int reading;
        reef_queue_receive(&readings, &reading);
        level = smooth(reading);
    }
    reef_thread_join(sensor);
    printf("level: %d\n", level);
    return 0;
}
