#include <stdio.h>

#include "drone.h"

enum {
    FLIGHT_MS = 500,
    LOG_ENTRIES = 32,
};

reef_mutex spi_bus;
reef_queue log_queue;
uint64_t landing_ns;

/* The board has no such bus: this takes about as long as one would. */
void spi_transfer(uint8_t *bytes, size_t length)
{
    static volatile uint8_t shift_register = 0x5a;
    for (size_t i = 0; i < length; i++) {
        for (unsigned bit = 0; bit < 8; bit++)
            shift_register = (uint8_t)(shift_register * 5 + (bytes[i] >> bit & 1) + 1);
        bytes[i] = shift_register;
    }
}

static unsigned on_core(unsigned core)
{
    return 1U << core % reef_core_count();
}

int main(void)
{
    static struct log_entry entries[LOG_ENTRIES];
    reef_mutex_init(&spi_bus, "spi_bus", true);
    reef_queue_init(&log_queue, "log", entries, sizeof entries[0], LOG_ENTRIES);
    landing_ns = reef_now_ns() + FLIGHT_MS * NS_PER_MS;

    reef_thread *threads[] = {
        reef_thread_start("control", control_thread, NULL, 24, on_core(0)),
        reef_thread_start("sensor", sensor_thread, NULL, 28, on_core(1)),
        reef_thread_start("telemetry", telemetry_thread, NULL, 12, on_core(2)),
        reef_thread_start("logger", logger_thread, NULL, 4, on_core(3)),
    };
    for (size_t i = 0; i < sizeof threads / sizeof threads[0]; i++)
        reef_thread_join(threads[i]);
    printf("drone: landed after %d ms\n", FLIGHT_MS);
    return 0;
}
