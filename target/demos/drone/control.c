/* Holds the drone level, a thousand times a second. */
#include <math.h>

#include "drone.h"

enum {
    HORIZON_STEPS = 40,
};

struct pid {
    float integral, last_error;
};

/* Where the angle will be when the motors have answered. */
STEP static float predict(float angle, float rate)
{
    for (unsigned step = 0; step < HORIZON_STEPS; step++) {
        rate -= 0.01F * sinf(angle);
        angle += 0.001F * rate;
    }
    return angle;
}

STEP static float pid_update(struct pid *pid, float angle)
{
    float error = -predict(angle, -angle - pid->last_error);
    float change = error - pid->last_error;
    pid->integral += error;
    pid->last_error = error;
    return 4.0F * error + 0.01F * pid->integral + 0.8F * change;
}

STEP static void mix_motors(const float torque[AXES], float thrust[MOTORS])
{
    static const float geometry[MOTORS][AXES] = {{1, 1, -1}, {-1, 1, 1}, {-1, -1, -1}, {1, -1, 1}};
    for (unsigned motor = 0; motor < MOTORS; motor++) {
        float demand = 0.5F;
        for (unsigned axis = 0; axis < AXES; axis++)
            demand += geometry[motor][axis] * torque[axis];
        thrust[motor] = sqrtf(fminf(fmaxf(demand, 0), 1));
    }
}

STEP static void control_cycle(uint32_t cycle)
{
    static struct pid pids[AXES];
    struct log_entry entry = {.cycle = cycle};
    float torque[AXES];
    sensor_read_attitude(entry.attitude);
    for (unsigned axis = 0; axis < AXES; axis++)
        torque[axis] = pid_update(&pids[axis], entry.attitude[axis]);
    mix_motors(torque, entry.thrust);
    /* Flying comes before logging: a full queue loses the entry. */
    reef_queue_send_until(&log_queue, &entry, 0);
}

void control_thread(void *unused)
{
    (void)unused;
    uint32_t cycle = 0;
    for (uint64_t due = reef_now_ns() + 5 * NS_PER_MS / 4; due < landing_ns; due += NS_PER_MS) {
        reef_sleep_until(due);
        control_cycle(cycle++);
    }
}
