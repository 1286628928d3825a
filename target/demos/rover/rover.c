/* A rover whose steering is late now and then. docs/late.md finds out why. */
#include <stdio.h>

#include "reef.h"

#define STEP __attribute__((noinline))

#ifndef BUS_INHERITS_PRIORITY
#define BUS_INHERITS_PRIORITY false
#endif

enum {
    DRIVE_MS = 1000,
    STEERING_DEADLINE_US = 1000,
    PAGE_BYTES = 4096,
    PICTURE_BYTES = 36000,
    ONLY_CORE_0 = 1,
};

/* The encoders and the flash share one bus. */
static reef_mutex spi_bus;
static volatile uint32_t shift_register, radio_register;
static uint64_t start_ns;

STEP static void spi_transfer(unsigned bytes)
{
    for (unsigned bit = 0; bit < 8 * bytes; bit++)
        shift_register = shift_register * 5 + 1;
}

STEP static void read_encoders(void)
{
    reef_mutex_lock(&spi_bus);
    spi_transfer(64);
    reef_mutex_unlock(&spi_bus);
    rts_value("wheel ticks", (int32_t)(shift_register % 1000));
}

STEP static void write_log_page(void)
{
    rts_span_begin("log page");
    reef_mutex_lock(&spi_bus);
    spi_transfer(PAGE_BYTES);
    reef_mutex_unlock(&spi_bus);
    rts_span_end("log page");
}

STEP static uint32_t crc32(const uint8_t *bytes, size_t length)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < length; i++) {
        crc ^= bytes[i];
        for (unsigned bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320U : 0);
    }
    return ~crc;
}

STEP static void send_picture(void)
{
    static uint8_t picture[PICTURE_BYTES];
    picture[shift_register % PICTURE_BYTES]++;
    radio_register = crc32(picture, sizeof picture);
}

struct task {
    const char *name;
    void (*step)(void);
    int priority;
    uint32_t first_us, period_us, deadline_us;
};

static void run_task(void *argument)
{
    const struct task *task = argument;
    rts_set_deadline_us(task->deadline_us);
    for (uint64_t due_us = task->first_us; due_us < DRIVE_MS * 1000; due_us += task->period_us) {
        reef_sleep_until(start_ns + due_us * 1000);
        task->step();
    }
}

int main(void)
{
    static const struct task tasks[] = {
        {"control", read_encoders, 24, 1000, 5000, STEERING_DEADLINE_US},
        {"telemetry", send_picture, 12, 3700, 47000, 0},
        {"logger", write_log_page, 4, 3600, 23500, 0},
    };
    reef_thread *threads[sizeof tasks / sizeof tasks[0]];
    reef_mutex_init(&spi_bus, "spi_bus", BUS_INHERITS_PRIORITY);
    start_ns = reef_now_ns();
    for (size_t i = 0; i < sizeof tasks / sizeof tasks[0]; i++)
        threads[i] = reef_thread_start(tasks[i].name, run_task, (void *)&tasks[i],
                                       tasks[i].priority, ONLY_CORE_0);
    for (size_t i = 0; i < sizeof tasks / sizeof tasks[0]; i++)
        reef_thread_join(threads[i]);
    printf("rover: parked after %d ms\n", DRIVE_MS);
    return 0;
}
